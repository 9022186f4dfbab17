package validate

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-oam/flotilla/internal/fleet/schemas"
)

func parse(t testing.TB, fields string) *unstructured.Unstructured {
	t.Helper()
	var object unstructured.Unstructured
	if err := yaml.Unmarshal([]byte("{"+fields+"}"), &object); err != nil {
		t.Fatal(err)
	}
	return &object
}

type checkCase struct{ object, want string }

func run(t *testing.T, options Options, cases map[string]checkCase) {
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			var lines []string
			for _, problem := range Check(parse(t, tc.object), options) {
				lines = append(lines, problem.String())
			}
			if got := strings.Join(lines, "\n"); got != tc.want {
				t.Errorf("\nwant %s\n got %s", tc.want, got)
			}
		})
	}
}

func pod(spec string) string {
	return "apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {" + spec + "}"
}

func container(fields string) string {
	return pod("containers: [{name: a, image: i, " + fields + "}]")
}

func named(apiVersion, kind string, length int, spec string) string {
	return fmt.Sprintf("apiVersion: %s, kind: %s, metadata: {name: %s}, spec: {%s}", apiVersion, kind, strings.Repeat("w", length), spec)
}

const (
	jobSpec      = "template: {spec: {restartPolicy: Never, containers: [{name: a, image: i}]}}"
	cronSpec     = "schedule: '@daily', jobTemplate: {spec: {" + jobSpec + "}}"
	workloadSpec = "selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: a, image: i}]}}"
)

func TestBuiltInKinds(t *testing.T) {
	const knative = "serving.knative.dev/v1"
	run(t, Options{}, map[string]checkCase{
		"NoSpec":     {"apiVersion: apps/v1, kind: Deployment, metadata: {name: a}", "spec: is required; set it"},
		"NoSelector": {named("apps/v1", "Deployment", 1, jobSpec), "spec.selector: is required; set it"},
		"NoImage":    {pod("containers: [{name: app}]"), `spec.containers[0].image: container "app" has no image; set one, or use the name of a container that is there`},
		"Defaulted":  {"apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: a}, roleRef: {kind: Role, name: a}", ""},
		"Status":     {container("") + ", status: {hostIPs: [{}]}", ""},

		"KeyTwice":      {container("env: [{name: A}, {name: A}]"), `spec.containers[0].env[1]: an earlier item has the name "A" too; keep one, or give each its own`},
		"DefaultedKey":  {container("ports: [{containerPort: 53}, {containerPort: 53, protocol: TCP}]"), `spec.containers[0].ports[1]: an earlier item has the containerPort 53 and the protocol "TCP" too; keep one, or give each its own`},
		"OtherProtocol": {container("ports: [{containerPort: 53}, {containerPort: 53, protocol: UDP}]"), ""},
		"PortNameTwice": {named("v1", "Service", 1, "ports: [{name: web, port: 1}, {name: web, port: 2}]"), `spec.ports[1].name: an earlier item has the name "web" too; give each its own`},

		"ValueAndValueFrom": {container("env: [{name: A, value: a, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]"), "spec.containers[0].env[0]: has both value and valueFrom, which are alternatives; remove one"},
		"NewerAlternative":  {container("env: [{name: A, valueFrom: {fileKeyRef: {volumeName: v, path: p, key: k}}}]"), ""},
		"TwoSources":        {pod("containers: [{name: a, image: i}], volumes: [{name: v, emptyDir: {}, persistentVolumeClaim: {claimName: c}}]"), "spec.volumes[0]: has both emptyDir and persistentVolumeClaim, which are alternatives; remove one"},
		"NoVolume":          {container("volumeMounts: [{name: v, mountPath: /v}]"), `spec.containers[0].volumeMounts[0].name: the pod has no volume "v"; add it to volumes`},

		"Job":             {named("batch/v1", "Job", 63, jobSpec), ""},
		"LongJob":         {named("batch/v1", "Job", 64, jobSpec), "metadata.name: too long, since its pods get it as the label batch.kubernetes.io/job-name; use at most 63 characters"},
		"CronJob":         {named("batch/v1", "CronJob", 52, cronSpec), ""},
		"LongCronJob":     {named("batch/v1", "CronJob", 53, cronSpec), "metadata.name: too long, since its Jobs get it and a time as their name; use at most 52 characters"},
		"StatefulSet":     {named("apps/v1", "StatefulSet", 52, workloadSpec), ""},
		"LongStatefulSet": {named("apps/v1", "StatefulSet", 53, workloadSpec), "metadata.name: too long, since its pods get it and a hash as the label controller-revision-hash; use at most 52 characters"},
		"LongDeployment":  {named("apps/v1", "Deployment", 253, workloadSpec), ""},
		"LongKnative":     {named(knative, "Service", 64, "template: {spec: {containers: [{image: web}]}}"), "metadata.name: not a valid name for a Service; use at most 63 lower-case letters, digits and '-', with a letter first and no '-' last"},
		"Aggregated":      {"apiVersion: o11y.prism.oam.dev/v1alpha1, kind: GrafanaDashboard, metadata: {name: sales@default}", ""},
		"NoKindHasSlash":  {"apiVersion: a.io/v1, kind: A, metadata: {name: a/b}", "metadata.name: not a valid name for a A; use no '/' or '%'"},

		"KnativeDefaults": {named(knative, "Service", 1, "template: {spec: {containers: [{image: web, ports: [{name: h2c}], readinessProbe: {}, livenessProbe: {httpGet: {path: /}}}, {image: proxy}]}}"), ""},
		"KnativeNoImage":  {named(knative, "Service", 1, "template: {spec: {containers: [{}]}}"), "spec.template.spec.containers[0].image: is required; set it"},
	})
}

func TestAPartOfAnObjectIsCheckedAsFarAsItGoes(t *testing.T) {
	run(t, Options{Partial: true}, map[string]checkCase{
		"NoSpec":  {"apiVersion: apps/v1, kind: Deployment, metadata: {name: a}", ""},
		"NoImage": {pod("containers: [{name: a, volumeMounts: [{name: v, mountPath: /v}]}]"), ""},
		"Word":    {pod("restartPolicy: never"), `spec.restartPolicy: "never" is not valid here; did you mean "Never"?`},
	})
}

const widgets = `apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.a.io},
spec: {group: a.io, scope: Namespaced, names: {kind: Widget, plural: widgets}, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {
  type: object, properties: {spec: {type: object, required: [colour, size],
    x-kubernetes-validations: [
      {rule: "self.size < 5 || self.colour == 'red'", message: only red ones are large},
      {rule: "self.colour.fromTheFuture()"},
      {rule: "oldSelf.hasValue()", optionalOldSelf: true}],
    properties: {
      colour: {type: string, enum: [red, blue]}, size: {type: integer, default: 1, maximum: 9}, description: {type: string},
      notes: {type: object, additionalProperties: {type: object, properties: {text: {type: string}}}},
      free: {type: object, x-kubernetes-preserve-unknown-fields: true},
      parts: {type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name], items: {type: object, required: [name], properties: {name: {type: string}}}}}}}}}}]}`

func TestCustomResources(t *testing.T) {
	widget := func(spec string) string { return named("a.io/v1", "Widget", 1, spec) }
	crd := schemas.FromObject(parse(t, widgets).Object)
	run(t, Options{CRD: crd}, map[string]checkCase{
		"Valid":     {widget("colour: red, description: d, parts: null, free: {any: 1}") + ", status: {any: 1}", ""},
		"Required":  {widget(""), "spec.colour: is required by the CRD; set it"},
		"Unknown":   {widget("colour: red, sise: 2"), `spec.sise: unknown field "sise"; did you mean "size"?`},
		"DottedKey": {widget("colour: red, notes: {a.b: {txt: t}}"), `spec.notes.a.b.txt: unknown field "txt"; did you mean "text"?`},
		"Range":     {widget("colour: red, size: 10"), "spec.size: the CRD refuses it: should be less than or equal to 9"},
		"Word":      {widget("colour: green"), `spec.colour: the CRD refuses it: supported values: "red", "blue"`},
		"KeyTwice":  {widget("colour: red, parts: [{name: a}, {name: a}]"), "spec.parts[1]: an earlier item has the same key; keep one, or give each its own"},
		"Rule":      {widget("colour: blue, size: 7"), "spec: the CRD refuses it: only red ones are large"},
		"Version":   {named("a.io/v2", "Widget", 1, ""), "apiVersion: the CRD of Widget does not serve v2; use v1"},
		"Name":      {"apiVersion: a.io/v1, kind: Widget, metadata: {name: a@b}", "metadata.name: not a valid name for a Widget; use at most 253 lower-case letters, digits, '-' and '.', with a letter or digit at each end"},
	})
	run(t, Options{CRD: crd, Partial: true}, map[string]checkCase{"Partial": {widget("size: 7"), ""}})
	run(t, Options{}, map[string]checkCase{"TheCRD": {widgets, ""}})
}

func BenchmarkCheck(b *testing.B) {
	object := parse(b, `apiVersion: apps/v1, kind: Deployment, metadata: {name: a, namespace: b, labels: {app.oam.dev/component: a}}, spec: {replicas: 2, selector: {matchLabels: {a: b}},
template: {metadata: {labels: {a: b}}, spec: {containers: [{name: a, image: i, ports: [{name: http, containerPort: 80}], env: [{name: A, value: a}, {name: B, value: b}],
resources: {requests: {cpu: 100m}, limits: {cpu: 1}}, readinessProbe: {httpGet: {port: 80}}}]}}}`)
	for b.Loop() {
		Check(object, Options{})
	}
}
