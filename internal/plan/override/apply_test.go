package override

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/input"
)

var cluster = fleet.Cluster{Name: "eu-1", Sets: []string{"prod"}, Labels: map[string]string{"region": "eu", "example.com/tier": "gold"}}

func toJSON(t *testing.T, text string) []byte {
	t.Helper()
	data, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func toMap(t *testing.T, text string) (object map[string]any) {
	t.Helper()
	if err := kjson.Unmarshal(toJSON(t, text), &object); err != nil {
		t.Fatal(err)
	}
	return object
}

// run applies a policy's entries to one object of the component web, and
// returns the result and the problems, without their scope and common path.
func run(t *testing.T, entries, manifest string) (map[string]any, string) {
	t.Helper()
	rendered := &unstructured.Unstructured{Object: toMap(t, manifest)}
	object := &Object{Component: "web", Rendered: rendered, Final: rendered}
	policy, problems := Parse("pol", toJSON(t, "clusterSetOverrides: ["+entries+"]"), field.NewPath("p"), []string{"web", "db"})
	if len(problems) == 0 {
		problems = For(cluster, []Policy{policy}).Apply([]*Object{object}, nil)
	}
	if diff := cmp.Diff(toMap(t, manifest), rendered.Object); diff != "" {
		t.Errorf("the rendered object, which clusters share, was changed:\n%s", diff)
	}
	var bare input.Problems
	for _, p := range problems {
		path := strings.TrimPrefix(p.Path, "p.clusterSetOverrides")
		bare = append(bare, input.Problem{Path: strings.TrimPrefix(path, "[0].manifestOverrides[0]."), Message: p.Message})
	}
	return object.Final.Object, bare.Error()
}

func inProd(manifestOverrides string) string {
	return "{clusterSetName: prod, manifestOverrides: [" + manifestOverrides + "]}"
}

type changeCase struct{ reason, manifest, override, want string }

func checkChanges(t *testing.T, cases map[string]changeCase) {
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			got, problems := run(t, inProd("{override: "+tc.override+"}"), tc.manifest)
			if diff := problems + cmp.Diff(toMap(t, tc.want), got); diff != "" {
				t.Errorf("%s\n-want +got:\n%s", tc.reason, diff)
			}
		})
	}
}

const configMap = "{apiVersion: v1, kind: ConfigMap, metadata: {name: cm, namespace: ns, labels: {app.oam.dev/component: web, tier: a}}, data: {k: v}}"

func TestChanges(t *testing.T) {
	checkChanges(t, map[string]changeCase{
		"Replace": {
			"The identity and KubeVela's labels stay unless given.", configMap, "{replaceManifest: {kind: Secret, type: Opaque}}",
			"{apiVersion: v1, kind: Secret, metadata: {name: cm, namespace: ns, labels: {app.oam.dev/component: web}}, type: Opaque}",
		},
		"Metadata": {
			"Maps merge, and null deletes.", configMap, "{metadataOverride: {name: m, namespace: o, labels: {tier: null, absent: null, b: ''}, annotations: {c: any text}}}",
			"{apiVersion: v1, kind: ConfigMap, metadata: {name: m, namespace: o, labels: {app.oam.dev/component: web, b: ''}, annotations: {c: any text}}, data: {k: v}}",
		},
		"Order": {
			"Each field sees the work of the one before, however they are written.", "{kind: A}",
			`{metadataOverride: {labels: {last: meta}}, specOverride: [{op: move, from: /b, path: /metadata}], mergePatch: {b: {labels: {second: merge}}}, replaceManifest: {b: {labels: {first: replace, second: x, last: x}}}}`,
			"{kind: A, metadata: {labels: {first: replace, second: merge, last: meta}}}",
		},
		"Placeholders": {
			"Placeholders work in every field.", "{kind: A}",
			`{replaceManifest: {a: ["${cluster.name}"]}, mergePatch: {b: "${cluster.labels.example.com/tier}-${cluster.labels.region}"}, specOverride: [{op: add, path: /c, value: {d: "${cluster.name}"}}], metadataOverride: {name: "x-${cluster.name}", labels: {r: "${cluster.labels.region}"}}}`,
			"{kind: A, a: [eu-1], b: gold-eu, c: {d: eu-1}, metadata: {name: x-eu-1, labels: {r: eu}}}",
		},
		"OrdinaryText": {
			"Keys, escapes and other variables are left alone.", "{kind: A}", `{mergePatch: {"${cluster.name}": "$${cluster.name} ${HOME} $${HOME} ${cluster} ${clusters.x}"}}`,
			`{kind: A, "${cluster.name}": "${cluster.name} ${HOME} $${HOME} ${cluster} ${clusters.x}"}`,
		},
	})
}

func TestAnnotationsThatKnativeManagesAreRefused(t *testing.T) {
	for _, key := range []string{"serving.knative.dev/creator", "serving.knative.dev/lastModifier"} {
		_, got := run(t, inProd("{override: {metadataOverride: {annotations: {"+key+": me}}}}"), "{apiVersion: serving.knative.dev/v1, kind: Service}")
		if want := "the annotation " + key + " is for Knative to set"; !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestRefusedChanges(t *testing.T) {
	const reserved = " belongs to KubeVela, and overrides cannot change it; leave the app.oam.dev/* keys as they are (at override."
	cases := map[string]struct{ reason, item, want string }{
		"Empty":            {"An override must do something.", "{override: {}}", "changes nothing; set replaceManifest, mergePatch, specOverride or metadataOverride (at override)"},
		"ReservedMetadata": {"The label could send the object to another cluster.", "{override: {metadataOverride: {labels: {app.oam.dev/cluster: local}}}}", "app.oam.dev/cluster" + reserved + "metadataOverride.labels.app.oam.dev/cluster)"},
		"ReservedMerge":    {"Annotations are reserved too.", "{override: {mergePatch: {metadata: {annotations: {app.oam.dev/x: z}}}}}", "app.oam.dev/x" + reserved + "mergePatch)"},
		"ReservedRemoved":  {"Removing the map removes the key.", "{override: {specOverride: [{op: remove, path: /metadata/labels}]}}", "app.oam.dev/component" + reserved + "specOverride[0])"},
		"ReservedReplaced": {"A replacement cannot restate it.", "{override: {replaceManifest: {metadata: {labels: {app.oam.dev/component: db}}}}}", "app.oam.dev/component" + reserved + "replaceManifest)"},
		"NumberLabel": {
			"KubeVela would drop every label.", "{override: {mergePatch: {metadata: {labels: {version: 2}}}}}",
			"metadata.labels.version: expected a string, found the number 2; put the value in quotes, or YAML does not read it as text (at override.mergePatch)",
		},
		"MalformedMerge": {
			"A malformed key must not cause a panic.", "{override: {replaceManifest: {kind: Pod, spec: {containers: [{name: [a]}]}}, mergePatch: {spec: {containers: [{name: [b]}]}}}}",
			"spec.containers[0]: name identifies the entry, so it cannot be a list or a map; write a plain value (at override.mergePatch)",
		},
		"LabelValue": {
			"The cluster would refuse it in mid-rollout.", "{override: {metadataOverride: {labels: {a: two words}}}}",
			`"two words" cannot be the value of label a; use at most 63 letters, digits, '-', '_' and '.', or make it an annotation (at override.metadataOverride)`,
		},
		"MissingLabel": {
			"A missing label must not become an empty string.", `{override: {mergePatch: {a: "${cluster.labels.regoin}"}}}`,
			`${cluster.labels.regoin}: the cluster has no label "regoin"; did you mean "region"? (at override.mergePatch.a)`,
		},
		"NoPlaceholder": {
			"A typo must not be deployed as text.", `{override: {mergePatch: {a: "${cluster.nmae}"}}}`,
			"${cluster.nmae} is not a placeholder; write ${cluster.name} or ${cluster.labels.KEY}, or $${cluster. for the text itself (at override.mergePatch.a)",
		},
		"NoMatch": {
			"Matches are exact.", "{resourceIdentifier: {kind: configmap, name: cm}, override: {mergePatch: {}}}",
			`no object has kind "configmap", name "cm", and the override is not optional; check the kind; did you mean "ConfigMap"? (at resourceIdentifier)`,
		},
		"NoFollowUpProblems": {
			"Later changes to a broken object are not tried.", "{override: {specOverride: [{op: move, from: /a, path: /b}]}}, {override: {specOverride: [{op: remove, path: /b}]}}",
			`cannot move /b: from /a: the object has no field "a"; choose from apiVersion, data, kind, metadata (at override.specOverride[0])`,
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			_, got := run(t, inProd(tc.item), configMap)
			if diff := cmp.Diff(tc.want, got); diff != "" {
				t.Errorf("%s\n-want +got:\n%s", tc.reason, diff)
			}
		})
	}
}
