package plan_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/flotilla-oam/flotilla/internal/plan"
	"github.com/flotilla-oam/flotilla/internal/plan/override"
	"github.com/flotilla-oam/flotilla/internal/plan/render"
	"github.com/flotilla-oam/flotilla/internal/plan/source/sourcetest"
)

const inventory = `clusters:
- {name: a, labels: {cluster.open-cluster-management.io/clusterset: prod}}
- {name: b, labels: {cluster.open-cluster-management.io/clusterset: prod}}`

// named renders a ConfigMap whose name shows its properties and context.
const named = `named: {type: "component", attributes: workload: type: "autodetects.core.oam.dev"}
template: {
	output: {apiVersion: "v1", kind: "ConfigMap", metadata: name: parameter.name}
	if parameter.key != _|_ {
		outputs: (parameter.key): {apiVersion: "v1", kind: "Secret", metadata: name: "\(context.appName)-in-\(context.namespace)"}
	}
	parameter: {name: *context.name | string, key?: string}
}`

var definitions = []string{named, trait("early", `stage: "PreDispatch"`), trait("late", `stage: "PostDispatch"`), trait("central", "controlPlaneOnly: true")}

// trait adds a ConfigMap of its own name.
func trait(name, attribute string) string {
	return fmt.Sprintf(`%s: {type: "trait", attributes: %s}
template: outputs: %[1]s: {apiVersion: "v1", kind: "ConfigMap", metadata: name: %[1]q}`, name, attribute)
}

const (
	two     = "{name: one, type: named}, {name: two, type: named}"
	onA     = "{name: a, type: clusterset-topology, properties: {clusters: [a]}},"
	inOther = "{name: other, type: topology, properties: {clusters: [a], namespace: other}},"
	onAll   = "{name: all, type: clusterset-topology, properties: {clusterSets: [prod]}},"
)

func changes(name, entries string) string {
	return "{name: " + name + ", type: clusterset-override, properties: {clusterSetOverrides: [" + entries + "]}},"
}

func rename(component, to string) string {
	return "{clusterSetName: prod, manifestOverrides: [{resourceIdentifier: {component: " + component + "}, override: {metadataOverride: {name: " + to + "}}}]}"
}

type planCase struct {
	reason, components, policies string
	// steps has the properties of each step.
	steps []string
	// want has a line for each cluster or, if there are any, for each problem.
	want string
}

func check(t *testing.T, cases map[string]planCase) {
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			var steps string
			for i, properties := range tc.steps {
				steps += fmt.Sprintf("{name: s%d, type: clusterset-deploy, properties: {%s}},", i, properties)
			}
			spec := fmt.Sprintf("components: [%s]\npolicies: [%s]\nworkflow: {steps: [%s]}", tc.components, tc.policies, steps)
			outcomes, problems := plan.AllSteps(t.Context(), sourcetest.Revision(t, spec, definitions...), sourcetest.Fleet(t, inventory))
			got := strings.NewReplacer("(at spec.", "(at ", ".properties.clusterSetOverrides", "", "workflow.", "").Replace(problems.Error())
			if len(problems) == 0 {
				got = summary(outcomes)
			}
			if diff := cmp.Diff(tc.want, got); diff != "" {
				t.Errorf("%s\n-want +got:\n%s", tc.reason, diff)
			}
		})
	}
}

func summary(outcomes []plan.Outcome) string {
	var lines []string
	for _, outcome := range outcomes {
		var items []string
		for _, part := range outcome.Parts {
			if part.Opaque != "" {
				items = append(items, "opaque "+part.Spec.Name)
			}
			for _, object := range part.Objects {
				item := strings.TrimPrefix(override.Describe(object.Final), "ConfigMap ")
				if object.Stage != render.DefaultDispatch {
					item += fmt.Sprintf(" (stage %d)", object.Stage)
				}
				if object.OnHub {
					item += " (on the hub)"
				}
				items = append(items, item)
			}
		}
		lines = append(lines, outcome.Cluster.Name+": "+strings.Join(items, ", "))
	}
	return strings.Join(lines, "\n")
}

func TestPlans(t *testing.T) {
	check(t, map[string]planCase{
		"Default": {
			"Every component but a vcluster goes to every cluster, once.", two + ", {name: v, type: vcluster}", onA + onAll, []string{"policies: [a, all]"},
			"a: default/one, default/two\nb: default/one, default/two",
		},
		"PolicyOrder": {
			"The step's order counts, not the Application's.", two, onA + changes("p", rename("one", "p")) + changes("q", rename("one", "q")), []string{"policies: [q, a, p]"},
			"a: default/p, default/two",
		},
		"Namespace": {
			"Templates see the topology's namespace and the parent's name.", "{name: one, type: named, properties: {key: s}}",
			"{name: t, type: topology, properties: {clusters: [b], namespace: other}}", []string{"policies: [t]"},
			"b: other/one, Secret other/shop-in-other",
		},
		"BuiltInOverride": {
			"KubeVela's override applies before rendering wherever it is listed, and may add and select components.", two,
			onA + "{name: p, type: clusterset-override, properties: {clusterSetOverrides: [{clusterSetName: prod, manifestOverrides: [{resourceIdentifier: {name: stock}, override: {metadataOverride: {namespace: moved}}}]}]}}," +
				"{name: o, type: override, properties: {components: [{name: two, properties: {name: stock}}, {name: added, type: named}], selector: [added, two]}}",
			[]string{"policies: [a, p, o]"}, "a: moved/stock, default/added",
		},
		"Excluded": {
			"An excluded component frees its names.", two, onA + changes("p", rename("one", "two")+", {clusterSetName: prod, excludeComponents: [two]}"), []string{"policies: [a, p]"},
			"a: default/two",
		},
		"TwoSteps": {
			"Steps add up in the Application's order, and the later wins.", two, onA + onAll + changes("p", rename("two", "late")),
			[]string{"policies: [all], components: [two]", "policies: [a, p]"}, "a: default/one, default/late\nb: default/two",
		},
		"Opaque": {
			"What cannot be known or patched is delegated.",
			"{name: chart, type: helmchart, properties: {chart: {source: 'oci://example.com/web'}}}, {name: fed, type: named, inputs: [{from: x, parameterKey: name}]}, {name: dotted, type: named, properties: {key: app.conf}}",
			onA, []string{"policies: [a]"}, "a: opaque chart, opaque fed, default/dotted, Secret default/shop-in-default",
		},
		"Producer": {
			"KubeVela passes outputs on only within one Application. One that nothing takes changes nothing.",
			"{name: source, type: named, outputs: [{name: x, valueFrom: output.kind}]}, {name: fed, type: named, inputs: [{from: x, parameterKey: name}]}, " +
				"{name: idle, type: named, outputs: [{name: z, valueFrom: output.kind}]}",
			onA, []string{"policies: [a]"}, "a: opaque source, opaque fed, default/idle",
		},
		"TwoNamespaces": {
			"Each topology's namespace gets every component.", two, onA + inOther, []string{"policies: [a, other]"}, "a: default/one, other/one, default/two, other/two",
		},
		"OwnNamespaceTwice": {
			"The Application's namespace is the same target whether or not a topology names it.", two, onA + "{name: t, type: topology, properties: {clusters: [a], namespace: default}}", []string{"policies: [a, t]"},
			"a: default/one, default/two",
		},
		"StepsInTwoNamespaces": {
			"A later step replaces a component only in the same namespace.", "{name: one, type: named}", onA + inOther + changes("p", rename("one", "late")),
			[]string{"policies: [a, other]", "policies: [other, p]"}, "a: default/one, other/late",
		},
		"NameFreedByLaterStep": {
			"What a step replaces cannot collide with it.", two, onA + changes("p", rename("one", "moved")+", "+rename("two", "one")),
			[]string{"policies: [a], components: [one]", "policies: [a, p]"}, "a: default/moved, default/one",
		},
		"Traits": {
			"An object for the hub is in the Application's namespace, and each has its trait's stage.",
			"{name: one, type: named, traits: [{type: early}, {type: late}, {type: central}]}", inOther, []string{"policies: [other]"},
			"a: other/one, other/early (stage -1), other/late (stage 1), default/central (on the hub)",
		},
		"OptionalSet": {
			"An optional entry may be for a set that does not exist yet.", two, onA + changes("p", "{clusterSetName: later, optional: true, excludeComponents: [one]}"), []string{"policies: [a, p]"},
			"a: default/one, default/two",
		},
	})
}

func TestProblems(t *testing.T) {
	check(t, map[string]planCase{
		"Collision": {
			"The problem points at the override, once for all clusters.", two, onAll + changes("p", rename("one", "two")), []string{"policies: [all, p]"},
			`policy "p", set "prod", clusters a, b, ConfigMap default/one: comes from component "one" and ends as ConfigMap default/two, and so does ConfigMap default/two of component "two"; give one another name (at policies[1][0].manifestOverrides[0].override.metadataOverride)`,
		},
		"CollisionOfSteps": {
			"Two steps share a cluster's names.", "{name: one, type: named}, {name: two, type: named, properties: {name: one}}", onA,
			[]string{"policies: [a], components: [one]", "policies: [a], components: [two]"},
			`cluster a, ConfigMap default/one: is made by component "two", and also by component "one"; give one another name (at components[1])`,
		},
		"NoName": {
			"KubeVela would generate a name.", "{name: one, type: named}",
			onA + changes("p", "{clusterSelector: {}, manifestOverrides: [{override: {mergePatch: {metadata: {name: null}}}}]}"), []string{"policies: [a, p]"},
			`policy "p", cluster a, ConfigMap default/one: the resulting object is missing its apiVersion, kind or metadata.name; keep all three (at policies[1][0].manifestOverrides[0].override.mergePatch)`,
		},
		"NoNamespace": {
			"The object would end up in a namespace that the plan does not show.", "{name: one, type: named}",
			onA + changes("p", "{clusterSelector: {}, manifestOverrides: [{override: {mergePatch: {metadata: {namespace: null}}}}]}"), []string{"policies: [a, p]"},
			`policy "p", cluster a, ConfigMap default/one: the resulting object is missing metadata.namespace; keep it, or set another (at policies[1][0].manifestOverrides[0].override.mergePatch)`,
		},
		"AimedAtOpaque": {
			"The refusal says why.", "{name: chart, type: named, inputs: [{from: x, parameterKey: name}]}", onA + changes("p", rename("chart", "x")), []string{"policies: [a, p]"},
			`policy "p", set "prod", cluster a: component "chart" cannot be overridden, because it has inputs, whose values are known only while it is deployed; change its properties with componentOverrides instead (at policies[1][0].manifestOverrides[0].resourceIdentifier)`,
		},
		"UnknownSet": {
			"A misspelled set would silently get nothing.", two, onA + changes("p", "{clusterSetName: prd}"), []string{"policies: [a, p]"},
			`policy "p": set "prd" has no member and no ClusterSet object, and the entry is not optional; did you mean "prod"? (at policies[1][0].clusterSetName)`,
		},
		"CollisionOfNamespaces": {
			"Two namespaces may share an object only if they agree on it.", "{name: one, type: named, properties: {key: s}}",
			onA + inOther + changes("p", "{clusterSetName: prod, manifestOverrides: [{resourceIdentifier: {kind: ConfigMap, namespace: other}, override: {mergePatch: {metadata: {namespace: default}, data: {k: v}}}}]}"),
			[]string{"policies: [a, other, p]"},
			`policy "p", set "prod", cluster a, ConfigMap other/one: comes from component "one" and ends as ConfigMap default/one, and so does ConfigMap default/one of component "one"; give one another name (at policies[2][0].manifestOverrides[0].override.mergePatch)`,
		},
		"CollisionOfStepsByOverride": {
			"The problem points at the later step's override.", two, onA + changes("p", rename("two", "one")),
			[]string{"policies: [a], components: [one]", "policies: [a, p], components: [two]"},
			`policy "p", set "prod", cluster a, ConfigMap default/two: comes from component "two" and ends as ConfigMap default/one, and so does ConfigMap default/one of component "one"; give one another name (at policies[1][0].manifestOverrides[0].override.metadataOverride)`,
		},
		"Unused": {
			"KubeVela would ignore the policy.", two, onA + onAll, []string{"policies: [a]"},
			`no clusterset-deploy step uses policy "all", so KubeVela would ignore it; list it in a step's policies, or remove it (at policies[1])`,
		},
		"NoTopology": {
			"A step does not deploy to the hub by default.", two, "", []string{""},
			"no policy says where to deploy; list one of type clusterset-topology or topology (at steps[0].properties.policies)",
		},
		"Lists": {
			"Every name in a step is checked.", two + ", {name: v, type: vcluster}", onAll, []string{"policies: [all, al, all], components: [onee, v]"},
			`the Application has no policy "al"; did you mean "all"? (at steps[0].properties.policies[1])
policy "all" is listed twice; keep one (at steps[0].properties.policies[2])
the Application has no component "onee"; did you mean "one"? (at steps[0].properties.components[0])
"v" is a vcluster, which lives on the hub; create it with a join-cluster step (at steps[0].properties.components[1])`,
		},
		"AddedComponent": {
			"A component that only a policy adds has no line of its own.", two,
			onA + "{name: o, type: override, properties: {components: [{name: added, type: named, properties: {name: []}}]}}", []string{"policies: [a, o]"},
			`cluster a: component "added": expected a string, found a list (at steps[0].properties.policies)`,
		},
	})
}
