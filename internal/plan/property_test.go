package plan_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/plan"
	"github.com/flotilla-oam/flotilla/internal/plan/source/sourcetest"
)

// checkProperty is rapid.Check with a fixed seed. Pass -rapid.seed to explore.
func checkProperty(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		if err := seed.Set("1"); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, property)
}

// toEveryCluster is an Application's spec with one step that uses all its policies.
func toEveryCluster(components, entries string) string {
	return fmt.Sprintf("components: [%s]\npolicies: [{name: every, type: clusterset-topology, properties: {clusterSelector: {}}}, %s]\n"+
		"workflow: {steps: [{name: s, type: clusterset-deploy, properties: {policies: [every, o]}}]}", components, changes("o", entries))
}

// withSpec returns a revision with a new spec and another revision's definitions, which are slow to read.
func withSpec(t *rapid.T, definitions *v1beta1.ApplicationRevision, spec string) *v1beta1.ApplicationRevision {
	revision := *definitions
	revision.Spec.Application.Spec = v1beta1.ApplicationSpec{}
	if err := yaml.UnmarshalStrict([]byte(spec), &revision.Spec.Application.Spec); err != nil {
		t.Fatal(err)
	}
	return &revision
}

// pod returns the definition of a Deployment whose annotation "sees" has the value of a CUE expression.
func pod(name, sees string) string {
	return `"` + name + `": {type: "component", attributes: workload: type: "autodetects.core.oam.dev"}
template: output: {
	apiVersion: "apps/v1", kind: "Deployment", metadata: {name: context.name, annotations: sees: ` + sees + `}
	spec: {
		selector: matchLabels: app: context.name
		template: {metadata: labels: app: context.name, spec: containers: [{name: "main", image: "i", env: [{name: "A", value: "a"}]}]}
	}
}`
}

var pods = []string{pod("blind", `"nothing"`), pod("by-name", "context.cluster"), pod("by-version", "context.clusterVersion.gitVersion")}

// someOverrides has every kind of write. Some of them fail on some clusters, or after other writes.
var someOverrides = rapid.SampledFrom([]string{
	`metadataOverride: {labels: {cluster: "${cluster.name}"}, annotations: {sees: null}}`,
	`metadataOverride: {namespace: "in-${cluster.labels.region}"}`,
	`mergePatch: {spec: {template: {spec: {containers: [{name: main, env: [{name: A, value: "${cluster.name}"}, {name: B, value: b}]}]}}}}`,
	`mergePatch: {spec: {replicas: 3, template: {metadata: {labels: {tier: gold}}}}}`,
	`specOverride: [{op: add, path: /spec/template/spec/containers/0/env/-, value: {name: "ON_${cluster.name}", value: v}}]`,
	`specOverride: [{op: remove, path: /spec/template/spec/containers/0/env/0}]`,
	`specOverride: [{op: copy, from: /spec/selector/matchLabels, path: /spec/template/metadata/annotations}, {op: add, path: /spec/template/metadata/annotations/at, value: "${cluster.name}"}]`,
	`replaceManifest: {apiVersion: v1, kind: ConfigMap, data: {cluster: "${cluster.name}"}}`,
	`mergePatch: {spec: {replicas: five, pasued: true}}`,
})

func drawApplication(t *rapid.T, definitions *v1beta1.ApplicationRevision) *v1beta1.ApplicationRevision {
	pick := func(label string, from ...string) string { return rapid.SampledFrom(from).Draw(t, label) }
	var entries []string
	for range rapid.IntRange(1, 4).Draw(t, "entries") {
		entries = append(entries, fmt.Sprintf("{%s, optional: true, excludeComponents: [%s], manifestOverrides: [{resourceIdentifier: {%s}, override: {%s}}]}",
			pick("clusters", "clusterSelector: {}", "clusterSetName: prod", "clusterSetName: europe", "clusterSelector: {matchLabels: {region: us}}"),
			pick("excluded", "", "", "two"), pick("objects", "", "component: one", "name: two"), someOverrides.Draw(t, "override")))
	}
	components := "{name: one, type: blind}, {name: two, type: " + pick("type", "blind", "by-name", "by-version") + "}"
	return withSpec(t, definitions, toEveryCluster(components, strings.Join(entries, ", ")))
}

var someClusters = rapid.SliceOfNDistinct(rapid.Custom(func(t *rapid.T) fleet.Cluster {
	c := fleet.Cluster{Name: rapid.StringMatching("[a-f]").Draw(t, "name"), Labels: map[string]string{
		v1alpha1.LabelClusterSet: rapid.SampledFrom([]string{"prod", "staging"}).Draw(t, "set"),
	}}
	if region := rapid.SampledFrom([]string{"eu", "us", ""}).Draw(t, "region"); region != "" {
		c.Labels["region"] = region
	}
	c.Version.Minor = rapid.SampledFrom([]string{"30", "34"}).Draw(t, "minor")
	c.Version.GitVersion = "v1." + c.Version.Minor + ".0"
	return c
}), 2, 4, func(c fleet.Cluster) string { return c.Name })

// fleetOf puts clusters in a second set too, by their region.
func fleetOf(t *rapid.T, clusters ...fleet.Cluster) fleet.Fleet {
	var europe v1alpha1.ClusterSet
	if err := yaml.Unmarshal([]byte("{metadata: {name: europe}, spec: {clusterSelector: {matchLabels: {region: eu}}}}"), &europe); err != nil {
		t.Fatal(err)
	}
	return fleet.New(clusters, []v1alpha1.ClusterSet{europe})
}

// describe prints everything that a cluster gets, or why it gets nothing.
func describe(t *rapid.T, placement plan.Placement) string {
	lines := []string{placement.Cluster.Name, placement.Problems.Error()}
	for _, part := range placement.Parts {
		for _, object := range part.Objects {
			text, err := json.Marshal(object.Final.Object)
			if err != nil {
				t.Fatal(err)
			}
			lines = append(lines, string(text))
		}
	}
	return strings.Join(lines, "\n")
}

func TestAClusterIsIndependentOfTheOthers(t *testing.T) {
	definitions := sourcetest.Revision(t, "components: []", pods...)
	deployed, refused := 0, 0
	checkProperty(t, func(rt *rapid.T) {
		revision, clusters := drawApplication(rt, definitions), someClusters.Draw(rt, "fleet")
		planner := plan.Planners(revision)[0]
		targets, problems := planner.Select(fleetOf(rt, clusters...))
		if len(problems) > 0 || len(targets) != len(clusters) {
			rt.Fatalf("selected %d of %d clusters: %v", len(targets), len(clusters), problems)
		}
		// Place every cluster before reading any, because placing a later one could corrupt an earlier one.
		var together []plan.Placement
		for _, target := range rapid.Permutation(targets).Draw(rt, "order") {
			together = append(together, planner.Place(t.Context(), target))
		}
		for _, placement := range together {
			i := slices.IndexFunc(clusters, func(c fleet.Cluster) bool { return c.Name == placement.Cluster.Name })
			alone := plan.Planners(revision)[0].Plan(t.Context(), fleetOf(rt, clusters[i])).Placements[0]
			if diff := cmp.Diff(describe(rt, alone), describe(rt, placement)); diff != "" {
				rt.Fatalf("-alone +in the fleet:\n%s", diff)
			}
			if len(placement.Problems) > 0 {
				refused++
			} else {
				deployed++
			}
		}
	})
	if refused == 0 || deployed < refused {
		t.Errorf("%d clusters got objects and %d got problems; the generator should give both, and mostly objects", deployed, refused)
	}
}

func TestEveryRunIsTheSame(t *testing.T) {
	definitions := sourcetest.Revision(t, "components: []", pods...)
	checkProperty(t, func(rt *rapid.T) {
		revision, clusters := drawApplication(rt, definitions), someClusters.Draw(rt, "fleet")
		run := func(clusters []fleet.Cluster) []string {
			outcomes, problems := plan.AllSteps(t.Context(), revision, fleetOf(rt, clusters...))
			output := []string{problems.Error()}
			for _, o := range outcomes {
				output = append(output, describe(rt, plan.Placement{Target: plan.Target{Cluster: o.Cluster}, Parts: o.Parts}))
			}
			return output
		}
		if diff := cmp.Diff(run(clusters), run(rapid.Permutation(clusters).Draw(rt, "order"))); diff != "" {
			rt.Fatalf("-first +second:\n%s", diff)
		}
	})
}
