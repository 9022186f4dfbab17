package helmchart

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const findLogin = `{{ $old := lookup "v1" "Secret" .Release.Namespace "login" }}`

func TestWhatAChartKeepsWithLookupStays(t *testing.T) {
	f, chart := newFleet(t), files{
		"templates/login.yaml": findLogin + secret("login",
			`password: {{ if $old }}{{ $old.data.password | b64dec }}{{ else }}{{ randAlpha 16 }}{{ end }}`,
			`firstUser: {{ if $old }}{{ $old.data.firstUser | b64dec }}{{ else }}{{ .Values.user }}{{ end }}`),
		"templates/web.yaml": configMap("web", `checksum: {{ include "shop/templates/login.yaml" . | sha256sum | quote }}`),
	}
	first := f.deploy("a", chart, "user: ann")
	if diff := cmp.Diff(first, f.deploy("a", chart, "user: bob")); diff != "" || first["login.firstUser"] != "ann" {
		t.Errorf("the second revision differs from the first, %v:\n%s", first, diff)
	}
	if other := f.deploy("b", chart, "user: bob"); other["login.password"] == first["login.password"] || other["login.firstUser"] != "bob" {
		t.Errorf("another cluster got %v, and the first %v", other, first)
	}
}

func TestAnObjectThatAChartMakesOnlyOnceStaysInThePlan(t *testing.T) {
	chart := files{"templates/login.yaml": findLogin + `{{ if not $old }}` + secret("login", "password: {{ randAlpha 16 | sha256sum | quote }}") + configMap("setup", "a: b") + `{{ end }}`}
	f := newFleet(t)
	first := f.deploy("a", chart, "")
	if len(first) != 2 {
		t.Fatalf("a first install is missing objects: %v", first)
	}
	delete(f.generated, "a")
	if diff := cmp.Diff(map[string]string{"login.password": first["login.password"]}, f.deploy("a", chart, "")); diff != "" {
		t.Errorf("the next revision differs (-want +got):\n%s", diff)
	}
	f.has("b", "", "{apiVersion: v1, kind: Secret, metadata: {name: login, namespace: team}, stringData: {password: theirs}}")
	if got := f.deploy("b", chart, ""); len(got) > 0 {
		t.Errorf("the chart writes over a Secret that it meant to leave alone: %v", got)
	}
}

func TestLookupsOfOtherObjects(t *testing.T) {
	chart := files{"templates/a.yaml": `{{ $pointer := lookup "v1" "ConfigMap" "infra" "pointer" | required "no pointer" }}` +
		`{{ $target := lookup "v1" "Secret" "infra" (dig "data" "to" "nothing" $pointer) }}{{ $token := dig "data" "token" "" $target | b64dec }}` +
		`{{ if .Values.strict }}{{ fail (print "bad token " $token) }}{{ end }}` +
		configMap("web", "token: {{ $token | quote }}", `nodes: {{ (lookup "v1" "Node" "" "").items | default list | len | quote }}`)}
	f := newFleet(t)
	f.has("a", "", "{apiVersion: v1, kind: ConfigMap, metadata: {name: pointer, namespace: infra}, data: {to: vault}}")
	f.has("a", "", "{apiVersion: v1, kind: Secret, metadata: {name: vault, namespace: infra}, stringData: {token: opensesame}}")
	f.has("a", "", "{apiVersion: v1, kind: Node, items: [{metadata: {name: one}}, {metadata: {name: two}}]}")
	if diff := cmp.Diff(map[string]string{"web.token": "opensesame", "web.nodes": "2"}, f.deploy("a", chart, "")); diff != "" {
		t.Errorf("one lookup may lead to another (-want +got):\n%s", diff)
	}
	if err := f.render(f.release(chart, "strict: true"), "a").Err; err == nil || !strings.Contains(err.Error(), "bad token (masked)") {
		t.Errorf("want an error without the Secret's value, got %v", err)
	}
	if _, err := f.release(chart, "").Render(t.Context(), target("unreachable", "31")); !IsPending(err) {
		t.Errorf("an unreachable cluster must not be treated as an empty one; got %v", err)
	}

	planned := target("b", "31")
	planned.Earlier = func() []map[string]any { return []map[string]any{f.objects["a"][0].Object, f.objects["a"][1].Object} }
	rendering, err := f.release(chart, "").Render(t.Context(), planned)
	if must(t, err); dataOf(rendering)["web.token"] != "opensesame" {
		t.Errorf("the chart does not find what earlier components are about to make: %v", rendering)
	}
}

func TestAChartTellsItsOwnObjectsFromOthers(t *testing.T) {
	const (
		login  = "{apiVersion: v1, kind: Secret, metadata: {name: login, namespace: team}, stringData: {password: old}}"
		issuer = "{apiVersion: example.com/v1, kind: ClusterIssuer, metadata: {name: main}}"
	)
	once := findLogin + `{{ if not $old }}` + secret("login", "password: new") + `{{ end }}`
	for name, tc := range map[string]struct{ reason, component, has, template, want string }{
		"Renamed": {"What a component made under its earlier name must not be deleted.", "earlier-name", login, once, "Secret team/login old"},
		"Another": {"What another component has is not the chart's to make.", "other", login, once, ""},
		"NoNamespace": {
			"The manifest of a custom kind has a namespace, and the lookup has none.", "shop", issuer,
			`{{ if not (lookup "example.com/v1" "ClusterIssuer" "" "main") }}` + issuer + `{{ end }}`, "ClusterIssuer team/main",
		},
		"ByRelease": {
			"A chart that goes by Helm's annotations must go on updating its own object.", "shop", login,
			findLogin + `{{ if or (not $old) (eq (index $old.metadata.annotations "meta.helm.sh/release-name") .Release.Name) }}` + secret("login", "password: new") + `{{ end }}`,
			"Secret team/login new",
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t)
			f.has("a", tc.component, tc.has)
			rendering, got := f.render(f.release(files{"templates/a.yaml": tc.template}, ""), "a"), ""
			must(t, rendering.Err)
			for _, o := range rendering.Objects {
				got += referenceTo(o.Fields).String() + " " + dataOf(rendering)["login.password"]
			}
			if strings.TrimSpace(got) != tc.want {
				t.Errorf("%s\ngot %q, want %q", tc.reason, got, tc.want)
			}
		})
	}
}

func TestAPreviewOfAFirstInstallNeedsNoRealCertificate(t *testing.T) {
	f := newFleet(t)
	r := f.release(files{"templates/a.yaml": findLogin + `{{ $ca := genCA "ca" 1 }}{{ if $old }}{{ $ca = buildCustomCert $old.data.cert $old.data.key }}{{ end }}` +
		secret("login", "cert: {{ quote $ca.Cert }}", "key: {{ quote $ca.Key }}")}, "")
	r.Memory = nil
	if rendering := f.render(r, "a"); rendering.Err != nil || !strings.HasPrefix(dataOf(rendering)["login.cert"], placeholderPrefix) {
		t.Errorf("want a placeholder, got %v", rendering)
	}
}

func TestARenderingMasksItsSecretValues(t *testing.T) {
	f := newFleet(t)
	f.has("a", "", "{apiVersion: v1, kind: Secret, metadata: {name: vault, namespace: infra}, stringData: {token: opensesame}}")
	rendering := f.render(f.release(files{"templates/a.yaml": findLogin + secret("login", "user: postgres") +
		configMap("web", `all: postgres {{ (lookup "v1" "Secret" "infra" "vault").data.token | b64dec }} {{ randAlpha 16 }}`)}, ""), "a")
	if got, want := rendering.Secrets.Mask(dataOf(rendering)["web.all"]), "postgres (masked) (masked)"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
