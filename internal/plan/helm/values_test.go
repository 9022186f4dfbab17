package helm

import (
	"context"
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
)

func hubConfigMap(name, text string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name}, Data: map[string]string{"values.yaml": text}}
}

func fetchValues(t *testing.T, hub client.Reader, u Use) (*Sources, error) {
	return (&Fetcher{Local: map[string]*Archive{"front": {}}}).Fetch(t.Context(), hub, []Use{u}, nil)
}

func TestValuesAreMergedInOrder(t *testing.T) {
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes([]byte("town: Zürich\r\n"))
	hub := hubWith(hubConfigMap("windows", "\ufeffmarked: true\r\n"), hubSecret("wide", "", "values.yaml", string(wide)), hubConfigMap("empty", "# nothing\n"),
		hubConfigMap("base", "db: {host: a, user: a, port: 1}\nports: [1, 2]\nprobe: {path: /}"),
		hubSecret("private", "", "prod.yaml", "db: {user: b, port: 2}\nports: [3]"))
	u := fetchUse(t, someChart+`, values: {db: {port: 3}, probe: null}, valuesFrom: [
		{kind: ConfigMap, name: base}, {kind: Secret, name: private, key: prod.yaml}, {kind: ConfigMap, name: empty},
		{kind: ConfigMap, name: windows}, {kind: Secret, name: wide},
		{kind: Secret, name: private, optional: true}, {kind: Secret, name: absent, optional: true}]`)
	u.TargetNamespace = "shop-prod"
	sources, err := fetchValues(t, hub, u)
	if err != nil {
		t.Fatal(err)
	}
	want := map[string]any{
		"db": map[string]any{"host": "a", "user": "b", "port": 3.0}, "ports": []any{3.0}, "probe": nil, "marked": true, "town": "Zürich",
	}
	for range 2 {
		got, problems := sources.Values(u)
		if diff := cmp.Diff(want, got); len(problems) > 0 || diff != "" {
			t.Fatalf("%v\n%s", problems, diff)
		}
		got["db"].(map[string]any)["port"] = "changed by the caller"
	}
}

func TestValuesThatCannotBeRead(t *testing.T) {
	binary := hubConfigMap("binary", "")
	binary.Data, binary.BinaryData = nil, map[string][]byte{"values.yaml": {0xff}}
	hub := interceptor.NewClient(hubWith(binary,
		hubConfigMap("base", "a: 1"), hubSecret("broken", "", "values.yaml", "a: 1\nb: c: "+testPassword),
		hubSecret("alias", "", "values.yaml", "a: *"+testPassword), hubSecret("bare", "", "values.yaml", testPassword),
		hubConfigMap("fenced", "```yaml\na: 1\n```"),
	), interceptor.Funcs{Get: func(ctx context.Context, c client.WithWatch, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
		switch key.Name {
		case "forbidden":
			return apierrors.NewForbidden(corev1.Resource("secrets"), key.Name, errors.New("no right"))
		case "busy":
			return apierrors.NewServiceUnavailable("starting")
		}
		return c.Get(ctx, key, into)
	}})
	for from, c := range map[string]struct {
		release, want string
		temporary     bool
	}{
		"kind: ConfigMap, name: absent":                 {want: "no key values.yaml of ConfigMap shop/absent; create it, or set optional: true (at properties.valuesFrom[0])"},
		"kind: ConfigMap, name: base":                   {release: "prod", want: "ConfigMap prod/base; create it, or set optional: true, or add namespace: shop"},
		"kind: ConfigMap, name: base, namespace: other": {want: "namespace other is neither"},
		"kind: Secret, name: broken, optional: true":    {want: "Secret shop/broken is not valid YAML: line 2: "},
		"kind: ConfigMap, name: fenced":                 {want: "is not valid YAML: line 1: found character"},
		"kind: ConfigMap, name: binary, optional: true": {want: "is in binaryData"},
		"kind: Secret, name: alias":                     {want: "is not a map of values"},
		"kind: Secret, name: bare":                      {want: "is not a map of values"},
		"kind: Secret, name: forbidden, optional: true": {want: "the right to get it"},
		"kind: ConfigMap, name: busy, optional: true":   {want: "cannot read ConfigMap shop/busy", temporary: true},
	} {
		u := fetchUse(t, someChart+", valuesFrom: [{"+from+"}]")
		u.Properties.Release.Namespace = c.release
		_, err := fetchValues(t, hub, u)
		wantFetchError(t, err, c.temporary, c.want)
	}
	_, err := fetchValues(t, nil, fetchUse(t, someChart+", valuesFrom: [{kind: ConfigMap, name: base, optional: true}]"))
	wantFetchError(t, err, false, "there is no hub")
}

func TestValuesAreReadAgainUnlessTheyArePinned(t *testing.T) {
	hub := hubWith(hubConfigMap("base", "a: 1"))
	u := fetchUse(t, someChart+", valuesFrom: [{kind: ConfigMap, name: base}, {kind: Secret, name: later, optional: true}]")
	sources, err := fetchValues(t, hub, u)
	if err != nil {
		t.Fatal(err)
	}
	for _, step := range []struct {
		change func() error
		want   float64
	}{
		{func() error { return hub.Update(t.Context(), hubConfigMap("base", "a: 2")) }, 2},
		{func() error { return hub.Create(t.Context(), hubSecret("later", "", "values.yaml", "a: 3")) }, 3},
	} {
		if err := step.change(); err != nil {
			t.Fatal(err)
		}
		pinned, errPinned := (&Fetcher{}).Fetch(t.Context(), hub, []Use{u}, sources)
		current, err := (&Fetcher{}).Fetch(t.Context(), hub, []Use{u}, &Sources{Archives: sources.Archives})
		if err = errors.Join(errPinned, err); err != nil {
			t.Fatal(err)
		}
		if values, _ := current.Values(u); values["a"] != step.want {
			t.Errorf("got %v, want %v", values, step.want)
		}
		if !cmp.Equal(pinned.Texts, sources.Texts) {
			t.Error("pinned values were read again")
		}
		sources = current
	}
}

func TestValuesFromASecretAreMasked(t *testing.T) {
	hub := hubWith(hubConfigMap("base", "host: db.example.com"), hubSecret("private", "", "values.yaml", "db: {passwords: ["+testPassword+"], pin: 12345678}"))
	sources, err := fetchValues(t, hub, fetchUse(t, someChart+", valuesFrom: [{kind: ConfigMap, name: base}, {kind: Secret, name: private}]"))
	if err != nil {
		t.Fatal(err)
	}
	got := sources.Masker().Mask("db.example.com open-sesame b3Blbi1zZXNhbWU= 12345678 1.2345678e+07")
	if want := "db.example.com (masked) (masked) (masked) (masked)"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
