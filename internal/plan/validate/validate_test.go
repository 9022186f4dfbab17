package validate

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

func TestCheck(t *testing.T) {
	const (
		deployment = "apiVersion: apps/v1, kind: Deployment, metadata: {name: a}, "
		knative    = "apiVersion: serving.knative.dev/v1, kind: Service, metadata: {name: a}, "
	)
	cases := map[string]struct{ reason, object, want string }{
		"Type":     {"A count is a number.", deployment + "spec: {replicas: five}", `spec.replicas: expected a whole number of 32 bits, found the string "five"`},
		"Typo":     {"The nearest field is named.", deployment + "spec: {replcas: 1}", `spec.replcas: unknown field "replcas"; did you mean "replicas"?`},
		"Newer":    {"Clusters are newer than our libraries.", deployment + "spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: a, image: i}], resources: {limits: {cpu: 1}}}}}", ""},
		"InNewer":  {"Newer fields are checked too.", deployment + "spec: {template: {spec: {resources: {limits: {cpu: lots}}}}}", `spec.template.spec.resources.limits.cpu: expected a quantity such as 500m or 128Mi, found the string "lots"`},
		"Selector": {"Pods must match.", deployment + "spec: {selector: {matchLabels: {a: b}}, template: {spec: {containers: [{name: a, image: i}]}}}", "spec.selector.matchLabels.a: the pod template is missing this label, or gives it another value; make the two agree"},
		"Knative":  {"A revision has a pod's fields and its own.", knative + "spec: {template: {spec: {timeoutSeconds: 1, containers: [{imge: i}]}}}", `spec.template.spec.containers[0].imge: unknown field "imge"; did you mean "image"?`},
		"Word":     {"The nearest allowed value is named.", "apiVersion: v1, kind: Service, metadata: {name: a}, spec: {type: Nodeport}", `spec.type: "Nodeport" is not valid here; did you mean "NodePort"?`},
		"Kind":     {"The nearest kind is named.", "apiVersion: apps/v1, kind: Deploymnt, metadata: {name: a}", `kind: apps/v1 has no kind "Deploymnt"; did you mean "Deployment"?`},
		"Role":     {"Names differ by kind.", "apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: 'a:B'}", ""},
		"Custom":   {"Of other kinds, only the metadata is known.", "apiVersion: a.io/v1, kind: A, metadata: {name: a, namespace: A}, any: 1", "metadata.namespace: not a valid namespace; use " + "at most 63 lower-case letters, digits and '-', with a letter or digit at each end"},
		"Secret":   {"Its value is never shown.", "apiVersion: v1, kind: Secret, metadata: {name: a}, data: {k: hidden!}", "data.k: expected text in base64; encode it, or use a Secret's stringData"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			var object unstructured.Unstructured
			if err := yaml.Unmarshal([]byte("{"+tc.object+"}"), &object); err != nil {
				t.Fatal(err)
			}
			var lines []string
			for _, problem := range Check(&object, Options{}) {
				lines = append(lines, problem.Path.String()+": "+problem.Message)
			}
			if got := strings.Join(lines, "\n"); got != tc.want {
				t.Errorf("%s\nwant %s\n got %s", tc.reason, tc.want, got)
			}
		})
	}
}
