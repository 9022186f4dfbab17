package child_test

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/oam-dev/kubevela/pkg/oam"
	"golang.org/x/text/unicode/norm"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"pgregory.net/rapid"

	"github.com/flotilla-oam/flotilla/internal/child"
	"github.com/flotilla-oam/flotilla/internal/override"
	"github.com/flotilla-oam/flotilla/internal/plan"
	"github.com/flotilla-oam/flotilla/internal/render"
	"github.com/flotilla-oam/flotilla/internal/source/sourcetest"
)

// failer is what tests and properties have in common.
type failer interface {
	Helper()
	Fatal(...any)
	Errorf(string, ...any)
}

const deployment = `
  - name: where
    type: clusterset-topology
    properties: {clusters: [a]}
workflow: {steps: [{name: ship, type: clusterset-deploy, properties: {policies: [where, changes]}}]}`

func place(t *testing.T, components, manifestOverrides string, definitions ...string) (*v1beta1.ApplicationRevision, plan.Placement) {
	t.Helper()
	revision := sourcetest.Revision(t, "components: "+components+`
policies:
  - name: changes
    type: clusterset-override
    properties: {clusterSetOverrides: [{clusterSelector: {}, manifestOverrides: [`+manifestOverrides+`]}]}`+deployment, definitions...)
	planned := plan.Planners(revision)[0].Plan(t.Context(), sourcetest.Fleet(t, "clusters: [{name: a}]"))
	if len(planned.Problems) > 0 {
		t.Fatal(planned.Problems)
	}
	return revision, planned.Placements[0]
}

// roundTrip returns a value as the API server would store and return it.
func roundTrip[T any](t failer, in T) (out T) {
	t.Helper()
	var generic any
	data, err := json.Marshal(in)
	if err == nil {
		err = kjson.Unmarshal(data, &generic)
	}
	if err == nil {
		data, err = json.Marshal(generic)
	}
	if err == nil {
		err = kjson.Unmarshal(data, &out)
	}
	if err != nil {
		t.Fatal(err)
	}
	return out
}

func newChild(t failer, parent *v1beta1.ApplicationRevision, placement plan.Placement) *v1beta1.Application {
	t.Helper()
	var parts []child.Part
	for _, planned := range placement.Parts {
		part, err := child.NewPart(planned)
		if err != nil {
			t.Fatal(err)
		}
		parts = append(parts, part)
	}
	return child.New(&parent.Spec.Application, &parent.Spec.Application, placement.Cluster.Name, parts)
}

// asApplied is an object as Kubernetes understands it, to which a null at the
// top and an empty map of annotations are the same as nothing.
func asApplied(t failer, object map[string]any) map[string]any {
	u := unstructured.Unstructured{Object: roundTrip(t, object)}
	maps.DeleteFunc(u.Object, func(_ string, value any) bool { return value == nil })
	if len(u.GetAnnotations()) == 0 {
		u.SetAnnotations(nil)
	}
	return u.Object
}

// diffChild compares what was planned, and then any more objects, with what KubeVela renders from the child.
func diffChild(t failer, parent *v1beta1.ApplicationRevision, placement plan.Placement, more ...map[string]any) string {
	t.Helper()
	revision := *parent
	revision.Spec.Application = *roundTrip(t, newChild(t, parent, placement))
	revision.Name = revision.Spec.Application.Name + "-v1"

	var want, got []map[string]any
	for i, part := range child.Parts(&revision.Spec.Application) {
		for _, object := range placement.Parts[i].Objects {
			want = append(want, asApplied(t, object.Final.Object))
		}
		component, err := render.Prepare(&revision, part.Component)
		if err != nil {
			t.Fatal(err)
		}
		objects, err := component.Render(context.Background(), placement.Cluster, part.Namespace)
		if err != nil {
			t.Fatal(err)
		}
		for _, object := range objects {
			got = append(got, asApplied(t, object.Object))
		}
	}
	if len(want) == 0 {
		t.Fatal("nothing was planned")
	}
	return cmp.Diff(append(want, more...), got)
}

// thrice renders one shape as the workload, as an output and as a trait's output.
const thrice = `[{name: c, type: twice, traits: [{type: once-more}]}]`

const shape = `{
	apiVersion: "example.com/v1"
	kind:       "Thing"
	metadata: {labels: tier: "web", annotations: note: "old"}
	spec: {replicas: *1 | int, owner: context.appName, ports: [{port: 80}, {port: 443}], nested: {a: 1, b: 2}, open: [...string]}
	rules: [{verbs: ["get", "list"], resources: ["pods"]}, {verbs: ["watch"]}]
	words: *["a", "b"] | [...string]
	data: close({k: "v"})
	mode: "on"
	"a.b/c": {x: 1}
}`

var shapeDefinitions = []string{
	`twice: {type: "component", attributes: workload: type: "autodetects.core.oam.dev"}
template: {
	output: ` + shape + ` & {metadata: name: "workload"}
	outputs: "the-second": ` + shape + ` & {metadata: name: "output"}
	parameter: {}
}`,
	`"once-more": type: "trait"
template: {
	outputs: third: ` + shape + ` & {metadata: name: "traits"}
	parameter: {}
}`,
}

func TestChildRendersEveryChange(t *testing.T) {
	cases := map[string]struct{ reason, override string }{
		"Nothing":        {"The parent's name stays where a template wrote it.", `{specOverride: []}`},
		"RemovedField":   {"A nested field can go.", `{mergePatch: {spec: {nested: {a: null}, replicas: null}, data: {k: null}}}`},
		"RemovedTop":     {"So can a map, a list or a scalar at the top.", `{mergePatch: {spec: null, rules: null, words: null, mode: null, a.b/c: null}}`},
		"Moved":          {"Namespace, labels and annotations can change.", `{metadataOverride: {namespace: other, labels: {tier: null, x: z}, annotations: {note: null}}}`},
		"Shortened":      {"A list loses items, and does not merge by position.", `{specOverride: [{op: remove, path: /rules/0}, {op: remove, path: /words/0}, {op: remove, path: /spec/ports/0}]}`},
		"Emptied":        {"Lists and maps can be empty.", `{specOverride: [{op: add, path: /rules, value: []}, {op: add, path: /words, value: []}, {op: add, path: /spec/ports, value: []}, {op: add, path: /data, value: {}}]}`},
		"Lengthened":     {"Lists and closed maps can grow.", `{specOverride: [{op: add, path: /rules/0, value: {verbs: ["*"]}}, {op: add, path: /words/-, value: c}, {op: add, path: /data/more, value: x}]}`},
		"OtherTypes":     {"A field can change its type.", `{specOverride: [{op: add, path: /rules, value: {a: 1}}, {op: add, path: /data, value: [1]}, {op: add, path: /mode, value: [[], [{}]]}, {op: add, path: /words, value: text}]}`},
		"Nulls":          {"A null is a value too.", `{specOverride: [{op: add, path: /spec/nested, value: {a: null, l: [null, {b: null}]}}]}`},
		"Numbers":        {"No number is rounded.", `{mergePatch: {big: 9007199254740993, spec: {max: 9223372036854775807, min: -9223372036854775808, f: [0.1, -2.5, 1.0e+30, 1.5e-9]}}}`},
		"Keys":           {"No key is a CUE definition, hidden field or keyword.", `{mergePatch: {"#x": {a: 1}, _y: [1], "": z, a.b/c: {x: 2}, spec: {"#x": 1, _y: 2, _#z: 3, _: 4, "": 5, a.b/c: 6, if: 7, "null": 8, "0": 9, string: s, json: j}}}`},
		"Text":           {"Text is never evaluated.", `{mergePatch: {mode: '\(x)', data: {a: '${y} $(z) \n "q" """ <&> // c', b: "one\ntwo\r\n\tthree\n", c: "Привет 你好 مرحبا 🚀", d: "\0\e\u2028"}}}`},
		"ReplacedWholly": {"The kind can change.", `{replaceManifest: {apiVersion: v1, kind: Secret, stringData: {k: v}}}`},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			revision, placement := place(t, thrice, `{override: `+tc.override+`}`, shapeDefinitions...)
			if diff := diffChild(t, revision, placement); diff != "" {
				t.Errorf("%s\n-planned +rendered:\n%s", tc.reason, diff)
			}
		})
	}
}

func TestChildRendersThePlanWithChangedDefinitions(t *testing.T) {
	const components = `[{name: c, type: twice}]`
	with, both := place(t, components, ``, shapeDefinitions[0])
	without, one := place(t, components, ``, strings.Replace(shapeDefinitions[0], `outputs: "the-second":`, `_gone:`, 1))
	if diff := diffChild(t, without, both); diff != "" {
		t.Errorf("An output that the definition has lost is still deployed.\n-planned +rendered:\n%s", diff)
	}

	digest := sha256.Sum256([]byte(child.Name("shop", "a") + "/c/the-second"))
	standIn := map[string]any{"apiVersion": "v1", "kind": "ConfigMap", "metadata": map[string]any{
		"name": fmt.Sprintf("unused-%x", digest[:6]), "namespace": with.Namespace, "labels": map[string]any{oam.LabelAppComponent: "c"},
	}}
	if diff := diffChild(t, with, one, standIn); diff != "" {
		t.Errorf("One that it has gained is not.\n-planned +rendered:\n%s", diff)
	}
}

func TestChildRendersBuiltInDefinitions(t *testing.T) {
	const role = `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, rules: [{verbs: [get], resources: [pods]}, {verbs: [list]}], metadata: {name: `
	cases := map[string]struct{ reason, components, overrides string }{
		"Renamed": {
			"The workload, its output and its traits' outputs can each take another name.",
			`[{name: web, type: webservice, properties: {image: i, ports: [{port: 80, expose: true}]}, traits: [{type: hpa}, {type: gateway, properties: {domain: d, http: {/: 80}, existingServiceName: web}}, {type: labels, properties: {a: b}}]}]`,
			`{resourceIdentifier: {name: web}, override: {metadataOverride: {name: "web-${cluster.name}"}}}`,
		},
		"ClusterRoles": {
			"Rules are a list at the top of an object that has no namespace.",
			`[{name: roles, type: k8s-objects, properties: {objects: [` + role + `one}}, ` + role + `two}}]}}]`,
			`{override: {specOverride: [{op: remove, path: /rules/0}]}}`,
		},
		"Task": {"A Job keeps the name that it has from the parent's.", `[{name: job, type: task, properties: {image: i}}]`, ``},
		"Knative": {
			"A component with no outputs needs no patch for them.",
			`[{name: web, type: knative-service, properties: {image: i, environment: {A: b}}}]`,
			`{override: {mergePatch: {spec: {template: {spec: {containers: [{env: [{name: A, $patch: delete}]}]}}}}}}`,
		},
		"AfterJSONPatch": {
			"The user's own patch traits go first.",
			`[{name: web, type: webservice, properties: {image: i}, traits: [{type: json-patch, properties: {operations: [{op: add, path: /spec/paused, value: true}]}}, {type: service-account, properties: {name: sa, create: true, privileges: [{verbs: [get], resources: [pods], scope: cluster}]}}]}]`,
			`{resourceIdentifier: {kind: Deployment}, override: {mergePatch: {spec: {paused: null}}}}`,
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			revision, placement := place(t, tc.components, tc.overrides)
			if diff := diffChild(t, revision, placement); diff != "" {
				t.Errorf("%s\n-planned +rendered:\n%s", tc.reason, diff)
			}
		})
	}
}

var (
	awkward = rapid.SampledFrom([]string{
		"", "#x", "_y", "_", "_#z", "a.b/c", "0", "for", "let", "true", "int", "close", "json", "value", "parameter",
		"spec", "rules", "words", "data", "mode", `\(x)`, "${y}", "a\nb", "a\r\n\tb\n", `"""`, `\`, "// +patchKey=name", "日本語",
	})
	// Whatever KubeVela renders, CUE refuses a byte-order mark and normalises keys.
	text = rapid.OneOf(awkward, rapid.String().Filter(func(s string) bool {
		return !strings.Contains(s, "\ufeff") && norm.NFC.IsNormalString(s)
	}))
)

func jsonValue(depth int) *rapid.Generator[any] {
	kinds := []*rapid.Generator[any]{
		rapid.Just[any](nil), rapid.Bool().AsAny(), rapid.Int64().AsAny(), text.AsAny(),
		rapid.Float64Range(-math.MaxFloat64, math.MaxFloat64).AsAny(),
	}
	if depth > 0 {
		inner := jsonValue(depth - 1)
		kinds = append([]*rapid.Generator[any]{rapid.MapOfN(text, inner, 0, 3).AsAny(), rapid.SliceOfN(inner, 0, 3).AsAny()}, kinds...)
	}
	return rapid.OneOf(kinds...)
}

func TestChildRendersAnyObject(t *testing.T) {
	// A fixed seed keeps the suite repeatable. Pass -rapid.seed to explore.
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		if err := flag.Set("rapid.seed", "1"); err != nil {
			t.Fatal(err)
		}
	}
	revision, placement := place(t, thrice, "", shapeDefinitions...)
	body := rapid.MapOfN(text, jsonValue(3), 0, 5)
	rapid.Check(t, func(t *rapid.T) {
		for i, object := range placement.Parts[0].Objects {
			final := body.Draw(t, object.Rendered.GetName())
			for _, kept := range []string{"apiVersion", "kind", "metadata"} {
				final[kept] = object.Rendered.Object[kept]
			}
			placement.Parts[0].Objects[i].Object = &override.Object{Rendered: object.Rendered, Final: &unstructured.Unstructured{Object: final}}
		}
		if diff := diffChild(t, revision, placement); diff != "" {
			t.Errorf("-planned +rendered:\n%s", diff)
		}
	})
}
