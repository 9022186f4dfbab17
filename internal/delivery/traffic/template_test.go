package traffic

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

func parse(t *testing.T, text string) *unstructured.Unstructured {
	t.Helper()
	object := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(text), &object.Object); err != nil {
		t.Fatal(err)
	}
	return object
}

func TestATwinReadsTheCopiesAndRunsTheSameImage(t *testing.T) {
	const spec = `
spec:
  newerField: kept
  initContainers: [{name: init, image: init, envFrom: [{secretRef: {name: SECRET}}]}]
  containers:
  - name: main
    image: IMAGE
    env: [{name: a, valueFrom: {configMapKeyRef: {name: CONFIG, key: a}}}, {name: b, valueFrom: {secretKeyRef: {name: SECRET, key: b}}}]
    envFrom: [{configMapRef: {name: CONFIG}}, {configMapRef: {name: unchanged}}]
  volumes:
  - {name: app, configMap: {name: CONFIG}}
  - {name: b, secret: {secretName: SECRET}}
  - {name: c, projected: {sources: [{configMap: {name: CONFIG}}, {secret: {name: SECRET}}]}}
`
	stable := parse(t, strings.NewReplacer("CONFIG", "app", "SECRET", "app", "IMAGE", "web:latest").Replace(spec)+`
metadata: {name: web-1, labels: {team: a, serving.knative.dev/routingState: active}, annotations: {serving.knative.dev/creator: someone}}
status: {containerStatuses: [{name: main, imageDigest: web@sha256:1}]}`)
	want := parse(t, strings.NewReplacer("CONFIG", "c", "SECRET", "s", "IMAGE", "web@sha256:1").Replace(spec)+`
metadata: {labels: {team: a}, annotations: {flotilla.oam.dev/twin-of: "web-1,c,s"}}`)
	if diff := cmp.Diff(want.Object, Twin(stable, []Copy{{"ConfigMap", "c", "app"}, {"Secret", "s", "app"}})); diff != "" {
		t.Errorf("-want, +got:\n%s", diff)
	}
}

func TestMatches(t *testing.T) {
	service := parse(t, `{apiVersion: serving.knative.dev/v1, kind: Service, spec: {template: {metadata: {annotations: {digest: a}}, spec: {timeoutSeconds: 1}}}}`)
	for revision, want := range map[string]bool{
		`{metadata: {name: r, annotations: {digest: a, serving.knative.dev/routes: web}}, spec: {timeoutSeconds: 1}}`: true,
		`{metadata: {annotations: {digest: b}}, spec: {timeoutSeconds: 1}}`:                                           false,
		`{metadata: {annotations: {digest: a}, labels: {team: a}}, spec: {timeoutSeconds: 1}}`:                        false,
		`{metadata: {annotations: {digest: a}}, spec: {timeoutSeconds: 1, newerField: true}}`:                         false,
	} {
		if got := Matches(service, parse(t, revision)); got != want {
			t.Errorf("it is %t for %s", got, revision)
		}
	}
}

func TestWithoutReuseRemovesOnlyTheNameOfARollback(t *testing.T) {
	const service = `{apiVersion: serving.knative.dev/v1, kind: Service, metadata: {annotations: {flotilla.oam.dev/reused-revision: web-1}}, spec: {template: {metadata: {name: NAME}}}}`
	for name, want := range map[string]string{"web-1": "", "web-mine": "web-mine"} {
		plain := WithoutReuse(parse(t, strings.Replace(service, "NAME", name, 1)))
		if got := templateOf(plain).GetName(); got != want || len(plain.GetAnnotations()) > 0 {
			t.Errorf("%s became %v", name, plain)
		}
	}
}
