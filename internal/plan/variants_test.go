package plan_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/crossplane/crossplane-runtime/pkg/fieldpath"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"

	"github.com/flotilla-oam/flotilla/internal/plan"
	"github.com/flotilla-oam/flotilla/internal/plan/source/sourcetest"
)

const twoSets = `clusters:
- {name: live-1, labels: {cluster.open-cluster-management.io/clusterset: live, size: "5", fast: "true"}}
- {name: live-2, labels: {cluster.open-cluster-management.io/clusterset: live, fast: "false"}}
- {name: test-1, labels: {cluster.open-cluster-management.io/clusterset: test, size: small}}`

// remote is delegated because it calls a provider. So is any component with the trait "asks".
const (
	remote = `remote: {type: "component", attributes: workload: type: "autodetects.core.oam.dev"}
template: output: {}`
	remoteTemplate = `import "vela/kube"
found: kube.#Get
output: {apiVersion: "v1", kind: "ConfigMap"}
parameter: {size: *1 | int, tier?: "gold" | "silver", note?: string, extra?: {known?: bool}}`
	asks = "asks: type: \"trait\"\ntemplate: patch: {}"

	judged = `judged: {type: "component", attributes: {workload: type: "autodetects.core.oam.dev", status: healthPolicy: "isHealth: parameter.want > 0"}}
template: {output: {apiVersion: "v1", kind: "ConfigMap", data: want: "\(parameter.want)"}, parameter: want: int}`

	api = "{name: api, type: webservice, properties: {image: 'api:1', env: [{name: B, value: b}, {name: A, value: a}]}, traits: [{type: scaler}, {type: labels, properties: {team: blue}}]}"
)

// overridden returns a revision that deploys components to both sets, with the entries of one policy and with further policies.
func overridden(t *testing.T, components, entries string, velaOverride ...string) *v1beta1.ApplicationRevision {
	t.Helper()
	policies, names := changes("p", entries)+"{name: where, type: clusterset-topology, properties: {clusterSets: [live, test]}}", "p, where"
	for _, properties := range velaOverride {
		policies, names = policies+", {name: vela, type: override, properties: "+properties+"}", names+", vela"
	}
	revision := sourcetest.Revision(t, fmt.Sprintf("components: [%s]\npolicies: [%s]\nworkflow: {steps: [{name: ship, type: clusterset-deploy, properties: {policies: [%s]}}]}",
		components, policies, names), remote, asks, judged)
	revision.Spec.ComponentDefinitions["remote"].Spec.Schematic.CUE.Template = remoteTemplate
	revision.Spec.TraitDefinitions["asks"].Spec.Schematic.CUE.Template = "import \"vela/kube\"\nfound: kube.#Get\npatch: {}"
	return revision
}

func inLive(overrides string) string {
	return "{clusterSetName: live, componentOverrides: [" + overrides + "]}"
}

var shortPaths = strings.NewReplacer("spec.policies[0].properties.clusterSetOverrides", "", ".componentOverrides", "", `policy "p", `, "")

// firstValues returns one line for each cluster: the value at a path in its first object, or its delegated component.
func firstValues(t *testing.T, outcomes []plan.Outcome, path string) string {
	t.Helper()
	path = strings.Replace(path, "container", "spec.template.spec.containers[0]", 1)
	var lines []string
	for _, outcome := range outcomes {
		var value any
		if len(outcome.Parts) > 0 && outcome.Parts[0].Opaque != "" {
			value = []any{"delegated", outcome.Parts[0].Spec.Properties}
		} else if len(outcome.Parts) > 0 {
			value, _ = fieldpath.Pave(outcome.Parts[0].Objects[0].Final.Object).GetValue(path)
		}
		text, err := json.Marshal(value)
		if err != nil {
			t.Fatal(err)
		}
		lines = append(lines, strings.ReplaceAll(string(text), `"`, "'"))
	}
	return strings.Join(lines, "\n")
}

func TestComponentOverrides(t *testing.T) {
	const (
		knative = "{name: api, type: knative-service, properties: {image: 'api:1', language: go, environment: {DEBUG: '1', LOG: info}}}"
		ab      = "[{'name':'B','value':'b'},{'name':'A','value':'a'}]"
	)
	cases := map[string]struct {
		reason, components, entries string
		velaOverride                []string
		// want has the values at path on live-1, live-2 and test-1, or else the problems.
		path, want string
	}{
		"Maps": {
			reason: "Maps merge, null deletes, and each cluster has its own name.", components: knative,
			entries: inLive(`{component: api, properties: {environment: {SITE: "${cluster.name}", DEBUG: null}}}`), path: "container.env",
			want: "[{'name':'LOG','value':'info'},{'name':'SITE','value':'live-1'}]\n[{'name':'LOG','value':'info'},{'name':'SITE','value':'live-2'}]\n" +
				"[{'name':'DEBUG','value':'1'},{'name':'LOG','value':'info'}]",
		},
		"Number": {
			reason: "A label or its default becomes a number.", components: api,
			entries: inLive(`{component: api, traits: [{type: scaler, properties: {replicas: '${cluster.labels.size | default "2" | number}'}}]}`),
			path:    "spec.replicas", want: "5\n2\n1",
		},
		"NumberInManifest": {
			reason: "A label becomes a number in a patch too.", components: api,
			entries: `{clusterSetName: live, manifestOverrides: [{resourceIdentifier: {kind: Deployment}, override: {mergePatch: {spec: {replicas: '${cluster.labels.size | default "2" | number}'}}}}]}`,
			path:    "spec.replicas", want: "5\n2\n1",
		},
		"UntypedInManifest": {
			reason: "A label is text unless the placeholder says otherwise.", components: api,
			entries: `{clusterSelector: {matchLabels: {size: "5"}}, manifestOverrides: [{resourceIdentifier: {kind: Deployment}, override: {mergePatch: {spec: {replicas: '${cluster.labels.size}'}}}}]}`,
			want:    `found the string "5"; to use a label as a number, write ${cluster.labels.KEY | number} (at [0].manifestOverrides[0].override.mergePatch)`,
		},
		"UntypedInProperty": {
			reason: "A label is a string in a property too.", components: api, entries: inLive(`{component: api, properties: {addRevisionLabel: '${cluster.labels.fast}'}}`),
			want: `found the string "false"; to use a label as a bool, write ${cluster.labels.KEY | bool} (at [0][0].properties.addRevisionLabel)`,
		},
		"NoNumber": {
			reason: "The label is at fault.", components: api,
			entries: `{clusterSetName: test, componentOverrides: [{component: api, traits: [{type: scaler, properties: {replicas: '${cluster.labels.size | number}'}}]}]}`,
			want:    `set "test", cluster test-1: ${cluster.labels.size | number}: "small" is not a number; correct the cluster's label, or remove | number (at [0][0].traits[0].properties.replicas)`,
		},
		"AfterBuiltInOverride": {
			reason: "KubeVela's override goes first, wherever it is listed.", components: api, velaOverride: []string{"{components: [{name: api, properties: {image: 'api:2'}}]}"},
			entries: inLive("{component: api, properties: {image: 'api:3'}}"), path: "container.image", want: "'api:3'\n'api:3'\n'api:2'",
		},
		"Extends": {
			reason: "What is extended goes first, and manifestOverrides see the result.", components: api,
			entries: "{name: large, componentOverrides: [{component: api, properties: {image: 'api:2', cmd: [large]}}]}," +
				"{clusterSetName: live, extends: [large], componentOverrides: [{component: api, properties: {image: 'api:3'}}], manifestOverrides: [{resourceIdentifier: {kind: Deployment}, " +
				"override: {specOverride: [{op: copy, from: /spec/template/spec/containers/0/image, path: /spec/template/spec/containers/0/command/-}]}}]}",
			path: "container.command", want: "['large','api:3']\n['large','api:3']\nnull",
		},
		"Disable": {
			reason: "The trait is dropped.", components: api, entries: inLive("{component: api, traits: [{type: labels, disable: true}]}"),
			path: "metadata.labels.team", want: "null\nnull\n'blue'",
		},
		"TemplateSeesTraits": {
			reason: "knative-service leaves the startup probe to a trait that only an override adds.", components: knative,
			entries: inLive("{component: api, traits: [{type: startup-probe, properties: {tcpSocket: {port: 8080}, failureThreshold: 7}}]}"),
			path:    "container.startupProbe.failureThreshold", want: "7\n7\n30",
		},
		"LargeInteger": {
			reason: "A large integer keeps every digit.", components: "{name: api, type: judged, properties: {want: 1}}",
			entries: inLive("{component: api, properties: {want: 9007199254740993}}"), path: "data.want", want: "'9007199254740993'\n'9007199254740993'\n'1'",
		},
		"Delegated": {
			reason: "KubeVela gets each cluster's properties.", components: "{name: api, type: remote}",
			entries: inLive(`{component: api, properties: {note: "${cluster.name}", extra: {passedOn: 1}}}`),
			want:    "['delegated',{'extra':{'passedOn':1},'note':'live-1'}]\n['delegated',{'extra':{'passedOn':1},'note':'live-2'}]\n['delegated',null]",
		},
		"DelegatedInOneSet": {
			reason: "The added trait calls a provider.", components: "{name: api, type: worker, properties: {image: 'api:1'}}",
			entries: inLive("{component: api, traits: [{type: asks}]}"), path: "kind", want: "['delegated',{'image':'api:1'}]\n['delegated',{'image':'api:1'}]\n'Deployment'",
		},
		"DelegatedIsChecked": {
			reason: "Nothing renders it here, so its parameters are read.", components: "{name: api, type: remote}",
			entries: inLive("{component: api, properties: {nte: a, size: big, tier: glod}}"),
			want: `set "live", clusters live-1, live-2: component "api": unknown field "nte"; did you mean "note"? (at [0][0].properties.nte)` + "\n" +
				`set "live", clusters live-1, live-2: component "api": expected a whole number, found the string "big" (at [0][0].properties.size)` + "\n" +
				`set "live", clusters live-1, live-2: component "api": "glod" is not valid here; did you mean "gold"? (at [0][0].properties.tier)`,
		},
		"DelegatedLargeInteger": {
			reason: "KubeVela would round the integer.", components: "{name: api, type: remote}", entries: inLive("{component: api, properties: {size: 9007199254740993}}"),
			want: `set "live", clusters live-1, live-2: component "api": KubeVela would round 9007199254740993 to 9007199254740992; put it in quotes (at [0][0].properties.size)`,
		},
		"WrongType": {
			reason: "The problem is at the override's item, whatever its index in the merged list.", components: api,
			entries: inLive("{component: api, properties: {cpu: '1'}}, {component: api, properties: {env: [{name: A, value: true}]}}"),
			want: `set "live", clusters live-1, live-2: component "api": expected a string, found the boolean true; put the value in quotes, or YAML does not read it as text ` +
				"(at [0][1].properties.env[0].value)",
		},
		"Ignored": {
			reason: "KubeVela would ignore these in silence.", components: api,
			entries: inLive("{component: api, properties: {imgae: 'api:2'}, traits: [{type: scaler, properties: {replica: 2}}]}"),
			want: `set "live", clusters live-1, live-2: component "api": unknown field "imgae"; did you mean "image"? (at [0][0].properties.imgae)` + "\n" +
				`set "live", clusters live-1, live-2: component "api": unknown field "replica"; did you mean "replicas"? (at [0][0].traits[0].properties.replica)`,
		},
		"PassedOn": {
			reason:     "The definition does not declare fieldRef, but passes it on. The component's own unknown field is tolerated.",
			components: strings.Replace(api, "image:", "colour: red, image:", 1),
			entries:    inLive("{component: api, properties: {env: [{name: A, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}]}}"), path: "container.env[1]",
			want: strings.Repeat("{'name':'A','valueFrom':{'fieldRef':{'fieldPath':'spec.nodeName'}}}\n", 2) + "{'name':'A','value':'a'}",
		},
		"Required": {
			reason: "The null is at fault.", components: api, entries: inLive("{component: api, properties: {image: null}}"),
			want: `set "live", clusters live-1, live-2: component "api": "image" is required; set it (at [0][0].properties.image)`,
		},
		"RefusedByTemplate": {
			reason: "The problem points at the rule that caused it.", components: knative, entries: inLive("{component: api, properties: {port: 9090}}"),
			want: `set "live", clusters live-1, live-2: component "api": port: Knative's sidecar listens on 9090; use another (at [0][0])`,
		},
		"BrokenBefore": {
			reason: "A problem that the rule did not cause points at the component.", components: strings.Replace(knative, "language: go", "port: 9090", 1), entries: inLive(`{component: api, properties: {image: "${cluster.name}"}}`),
			want: `clusters live-1, live-2, test-1: component "api": port: Knative's sidecar listens on 9090; use another (at spec.components[0])`,
		},
		"OwnTraitAtFault": {
			reason: "Disabling a trait does not move the problem to another trait.", components: strings.Replace(api, "team: blue", "team: [blue]", 1),
			entries: "{clusterSelector: {}, componentOverrides: [{component: api, traits: [{type: scaler, disable: true}]}]}",
			want:    "(at spec.components[0].traits[1].properties.team)",
		},
		"InvalidObject": {
			reason: "The check of the object leads back to the rule.", components: api, entries: inLive("{component: api, properties: {cpu: lots}}"),
			want: "(at [0][0].properties.cpu)",
		},
		"Misspelled": {
			reason: "These problems are found without a cluster.", components: api, entries: inLive("{component: apo, properties: {a: b}}, {component: api, traits: [{type: scalar, disable: true}]}"),
			want: `set "live": the Application has no component "apo"; did you mean "api"? (at [0][0].component)` + "\n" +
				`set "live": component "api" has no trait "scalar" to disable; did you mean "scaler"? (at [0][1].traits[0].type)`,
		},
		"UnknownTrait": {
			reason: "An unknown trait is found although the set has no cluster yet.", components: api,
			entries: "{clusterSetName: later, optional: true, componentOverrides: [{component: api, traits: [{type: sidecra}]}]}",
			want:    `set "later": no definition of trait type "sidecra"; did you mean "sidecar"? (at [0][0].traits[0].type)`,
		},
		"Excluded": {
			reason: "A cluster that goes without the component need not have the label.", components: api,
			entries: `{clusterSelector: {}, componentOverrides: [{component: api, properties: {image: "api:${cluster.labels.fast}"}}]}, {clusterSetName: test, excludeComponents: [api]}`,
			path:    "container.image", want: "'api:true'\n'api:false'\nnull",
		},
		"OtherObjects": {
			reason: "KubeVela has not read what the rule would copy.", components: "{name: api, type: ref-objects, properties: {objects: [{resource: configmaps, name: a}]}}",
			entries: inLive("{component: api, properties: {objects: [{resource: configmaps, name: b}]}}"),
			want:    "list this one there, and remove it for the other clusters (at [0][0].properties.objects[0])",
		},
		"SecretInMessage": {
			reason: "A value that is meant for a Secret is not quoted.", components: api,
			entries: inLive("{component: api, traits: [{type: storage, properties: {secret: [{name: db, mountPath: /db, stringData: hunter2-hunter2}]}}]}"),
			want:    `expected a map, found the string "(masked)" (at [0][0].traits[0].properties.secret[0].stringData)`,
		},
		"OwnPlaceholder": {
			reason: "Nothing would replace a placeholder in the component itself.", components: strings.Replace(api, "value: a", `value: "at ${cluster.name}"`, 1),
			want: `component "api": nothing replaces ${cluster.name} in a component's own properties; set this value in the componentOverrides of a clusterset-override policy, ` +
				"or write $${cluster.name} for the text itself (at spec.components[0].properties.env[1].value)",
		},
		"PlaceholderInBuiltInOverride": {
			reason: "Nothing would replace a placeholder in KubeVela's override.", components: api, velaOverride: []string{`{components: [{name: api, properties: {image: "${cluster.name}"}}]}`},
			want: "for the text itself (at spec.policies[2].properties)",
		},
		"OwnEscape": {
			reason: "An escape is removed once, with or without a rule.", components: strings.Replace(api, "image:", `cmd: ["echo $${cluster.name} ${HOME}"], image:`, 1),
			entries: inLive("{component: api, properties: {image: 'api:2'}}"), path: "container.command[0]", want: strings.TrimSpace(strings.Repeat("'echo ${cluster.name} ${HOME}'\n", 3)),
		},
		"NamedList": {
			reason: "Items keep their order, and a new one goes last.", components: api,
			entries: "{clusterSetName: test, componentOverrides: [{component: api, properties: {env: [{name: C, value: c}, {name: B, value: x}]}}]}", path: "container.env",
			want: ab + "\n" + ab + "\n[{'name':'B','value':'x'},{'name':'A','value':'a'},{'name':'C','value':'c'}]",
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			outcomes, problems := plan.AllSteps(t.Context(), overridden(t, tc.components, tc.entries, tc.velaOverride...), sourcetest.Fleet(t, twoSets))
			got := shortPaths.Replace(problems.Error())
			if len(problems) == 0 {
				got = firstValues(t, outcomes, tc.path)
			} else if strings.HasSuffix(got, tc.want) {
				return
			}
			if got != tc.want {
				t.Errorf("%s\nwant: %s\ngot:  %s", tc.reason, tc.want, got)
			}
		})
	}
}

func TestHealthChecksSeeTheOverriddenProperties(t *testing.T) {
	revision := overridden(t, "{name: api, type: judged, properties: {want: 1}}", inLive(`{component: api, properties: {want: '${cluster.labels.size | default "2" | number}'}}`))
	outcomes, problems := plan.AllSteps(t.Context(), revision, sourcetest.Fleet(t, twoSets))
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	for i, want := range []int64{5, 2, 1} {
		if got := outcomes[i].Parts[0].HealthChecks[0].Parameter["want"]; got != want {
			t.Errorf("%s: the check reads %v, not %d", outcomes[i].Cluster.Name, got, want)
		}
	}
}

func TestEqualPropertiesShareARenderingAcrossRevisions(t *testing.T) {
	const api = "{name: api, type: judged, properties: {want: 1}}"
	entries := inLive("{component: api, properties: {want: 2}}") + ", {clusterSetName: test, componentOverrides: [{component: api, properties: {want: 3}}, {component: api, properties: {want: 2}}]}"
	f := sourcetest.Fleet(t, twoSets)
	earlier, later := plan.Planners(overridden(t, api, entries)), plan.Planners(overridden(t, api+", {name: more, type: judged, properties: {want: 1}}", entries))
	first := earlier[0].Plan(t.Context(), f)
	later[0].Reuse(earlier)
	for _, planned := range []plan.Plan{first, later[0].Plan(t.Context(), f)} {
		if len(planned.Problems) > 0 {
			t.Fatal(planned.Problems)
		}
		for _, p := range planned.Placements {
			if p.Parts[0].Component != planned.Placements[0].Parts[0].Component || p.Parts[0].Objects[0].Rendered != first.Placements[0].Parts[0].Objects[0].Rendered {
				t.Errorf("%s has a rendering of its own", p.Cluster.Name)
			}
		}
	}
}

func TestAnAddedTraitThatDoesNotFitKnativeIsRefusedWithoutDefinitions(t *testing.T) {
	revision := overridden(t, "{name: api, type: knative-service, properties: {image: a}}", inLive("{component: api, traits: [{type: labels}, {type: scaler}]}"))
	const want = `set "live": component "api": trait scaler does not work on a Knative Service; set autoscaling.minScale and autoscaling.maxScale instead (at [0][0].traits[1].type)`
	if got := shortPaths.Replace(plan.CheckKnativeTraits(&revision.Spec.Application, "knative-service").Error()); got != want {
		t.Errorf("got %s", got)
	}
}
