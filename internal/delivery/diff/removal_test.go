package diff

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/delivery"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/plan"
	"github.com/flotilla-oam/flotilla/internal/plan/source/sourcetest"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

const (
	settingsObject = `{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}`
	spareObjects   = `, {apiVersion: v1, kind: ConfigMap, metadata: {name: spare}}, {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data},
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`
	shipStep = `{name: ship, type: clusterset-deploy, properties: {policies: [where]}}`
	twoSites = `components:
  - {name: files, type: k8s-objects, properties: {objects: [` + settingsObject + spareObjects + `]}}
policies:
  - {name: where, type: topology, properties: {clusters: [a, b]}}
workflow:
  steps: [` + shipStep + `]`
)

// A specEdit changes the text of an Application's spec.
type specEdit func(string) string

func replacing(old, replacement string) specEdit {
	return func(spec string) string { return strings.Replace(spec, old, replacement, 1) }
}

func addPolicy(policyType, properties string) specEdit {
	return replacing("policies:\n", "policies:\n  - {name: extra, type: "+policyType+", properties: "+properties+"}\n")
}

func collectRule(rule string) specEdit { return addPolicy("garbage-collect", "{rules: ["+rule+"]}") }

func edited(edits []specEdit) string {
	spec := twoSites
	for _, edit := range edits {
		spec = edit(spec)
	}
	return spec
}

// plannedSide returns one side of an edit, with its planned state and the state that the controller's inventories
// would record for it. The latter is nil if KubeVela's own steps deploy it.
func plannedSide(t *testing.T, spec string) (side Side, planned, recorded State) {
	t.Helper()
	revision := sourcetest.Revision(t, spec)
	side = Side{&revision.Spec.Application, sourcetest.Fleet(t, "clusters: [{name: a}, {name: b}]")}
	outcomes, problems := plan.Preview(t.Context(), revision, side.Fleet)
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	planned, err := Planned(outcomes)
	if err != nil {
		t.Fatal(err)
	}
	if len(plan.Steps(side.Application)) == 0 {
		return side, planned, nil
	}
	var registered fleet.Inventory
	for _, outcome := range outcomes {
		registered.Clusters = append(registered.Clusters, outcome.Cluster)
	}
	encoded, err := delivery.Plan(t.Context(), side.Application, plan.Planners(revision), registered, delivery.NewKey())
	if err != nil {
		t.Fatal(err)
	}
	var inventories []v1alpha1.ClusterInventory
	for _, step := range encoded.Steps {
		for cluster, placement := range step.Placements {
			inventories = append(inventories, v1alpha1.ClusterInventory{Spec: v1alpha1.ClusterInventorySpec{Cluster: cluster, Components: placement.Components}})
		}
	}
	if recorded, err = Deployed(inventories); err != nil {
		t.Fatal(err)
	}
	return side, planned, recorded
}

// removalLines returns a line for each group that removes objects, with the names of those that are deleted and kept.
func removalLines(report Report) (all []string) {
	for _, g := range report.Groups {
		names := map[bool][]string{}
		for _, o := range g.Objects {
			if o.Action == Removed {
				names[o.Kept] = append(names[o.Kept], o.Name)
			}
		}
		action := string(g.Action)
		if g.Kept {
			action = "departed"
		}
		if len(names) > 0 {
			all = append(all, fmt.Sprintf("%v %s: deletes %v, keeps %v", g.Clusters, action, names[false], names[true]))
		}
	}
	return all
}

func TestMarkKept(t *testing.T) {
	type edits = []specEdit
	var (
		dropObjects = replacing(spareObjects, "")
		dropB       = replacing("[a, b]", "[a]")
		renameStep  = replacing("name: ship", "name: release")
		prune       = replacing("policies: [where]", "policies: [where], prune: true")
		useDeploy   = replacing("clusterset-deploy", "deploy")
		keepSpare   = collectRule("{selector: {resourceNames: [spare]}, strategy: never}")
		stepForEach = replacing(shipStep, shipStep+", {name: far, type: clusterset-deploy, properties: {policies: [extra], prune: true}}")
		departed    = []string{"[b] departed: deletes [], keeps [settings spare data]"}
		pruned      = []string{"[b] removed: deletes [settings spare], keeps [data]"}
		claimKept   = []string{"[a b] changed: deletes [spare], keeps [data]"}
		bothKept    = []string{"[a b] changed: deletes [], keeps [spare data]"}
		bothDeleted = []string{"[a b] changed: deletes [spare data], keeps []"}
	)
	cases := map[string]struct {
		reason        string
		before, after edits
		leaving       map[string]rollout.Membership
		want          []string
	}{
		"Dropped":     {reason: "A claim is retained by default.", after: edits{dropObjects}, want: claimKept},
		"Departed":    {reason: "A cluster that is no longer selected keeps everything.", after: edits{dropB}, want: departed},
		"Pruned":      {reason: "A prune deletes what is not retained.", after: edits{dropB, prune}, want: pruned},
		"RenamedStep": {reason: "Renaming the step does not prune.", after: edits{dropB, renameStep}, want: departed},
		"RenamedStepThatPrunes": {
			reason: "A step prunes only what it deployed under its current name.", before: edits{prune}, after: edits{dropB, prune, renameStep}, want: departed,
		},
		"RenamedStepDropsObjects": {reason: "A selected cluster still loses dropped objects.", after: edits{dropObjects, renameStep}, want: claimKept},
		"OtherStepPrunes": {
			reason: "Only the step that deployed a component can prune it.",
			after:  edits{dropB, addPolicy("topology", "{clusters: [a], namespace: far}"), stepForEach}, want: departed,
		},
		"DepartedNamespace": {
			reason: "A cluster can depart from one namespace and stay selected for another.",
			before: edits{addPolicy("topology", "{clusters: [a, b], namespace: far}"), replacing("[where]", "[where, extra]")},
			after:  edits{dropB, addPolicy("topology", "{clusters: [a, b], namespace: far}"), replacing("[where]", "[where, extra]")},
			want:   []string{"[b] changed: deletes [], keeps [settings spare data]"},
		},
		"MovedNamespace": {
			reason: "Objects that move to another namespace are dropped from the old one.",
			after:  edits{replacing("[a, b]", "[a, b], namespace: far")}, want: []string{"[a b] changed: deletes [settings spare], keeps [data]"},
		},
		"MovedNamespaceFromKubeVelaStep": {
			reason: "That also holds for objects that the controller takes over.", before: edits{useDeploy},
			after: edits{replacing("[a, b]", "[a, b], namespace: far")}, want: []string{"[a b] changed: deletes [settings spare], keeps [data]"},
		},
		"DisabledStep": {
			reason: "A diff shows what a disabled step will do once it runs.",
			after:  edits{dropObjects, replacing("policies: [where]", "policies: [where], enable: false")}, want: claimKept,
		},
		"UnrelatedRule": {
			reason: "A policy does not affect objects that it does not select.",
			after:  edits{dropObjects, collectRule("{selector: {resourceNames: [settings]}, strategy: never}")}, want: claimKept,
		},
		"NewRuleKeeps": {reason: "The new revision's policy counts.", after: edits{dropObjects, keepSpare}, want: bothKept},
		"OldRuleKeeps": {reason: "So does the policy that the object was deployed under.", before: edits{keepSpare}, after: edits{dropObjects}, want: bothKept},
		"RuleForComponent": {
			reason: "A rule can select by component.", after: edits{dropObjects, collectRule("{selector: {componentNames: [files]}, strategy: onAppDelete}")}, want: bothKept,
		},
		"RuleDeletesClaim": {
			reason: "A rule can lift the protection of a kind.",
			after:  edits{dropObjects, collectRule("{selector: {resourceTypes: [PersistentVolumeClaim]}, strategy: onAppUpdate}")}, want: bothDeleted,
		},
		"KeepLegacyResource": {reason: "It retains everything.", after: edits{dropObjects, addPolicy("garbage-collect", "{keepLegacyResource: true}")}, want: bothKept},
		"ReadOnly": {
			reason: "A read-only object is never deleted.", before: edits{addPolicy("read-only", "{rules: [{selector: {resourceNames: [spare]}}]}")}, after: edits{dropObjects}, want: bothKept,
		},
		"DeletedVCluster": {
			reason: "No rule keeps an object in a deleted vCluster.", before: edits{keepSpare}, after: edits{dropB}, leaving: map[string]rollout.Membership{"b": rollout.Destroying},
			want: []string{"[b] removed: deletes [settings spare data], keeps []"},
		},
		"DetachedVCluster": {
			reason: "The controller only forgets the objects of a cluster that it detaches.", after: edits{dropB, prune}, leaving: map[string]rollout.Membership{"b": rollout.Detaching},
			want: []string{"[b] removed: deletes [], keeps [settings spare data]"},
		},
		"GroupIsSplit": {
			reason: "Clusters with the same change may keep different objects.", after: edits{dropObjects}, leaving: map[string]rollout.Membership{"b": rollout.Destroying},
			want: []string{"[a] changed: deletes [spare], keeps [data]", "[b] changed: deletes [spare data], keeps []"},
		},
		"KubeVelaStep":        {reason: "KubeVela protects no kind.", before: edits{useDeploy}, after: edits{useDeploy, dropObjects}, want: bothDeleted},
		"KubeVelaStepAndRule": {reason: "KubeVela obeys its policy.", before: edits{useDeploy, keepSpare}, after: edits{useDeploy, keepSpare, dropObjects}, want: []string{"[a b] changed: deletes [data], keeps [spare]"}},
		"FromKubeVelaStep":    {reason: "The controller takes the objects over, so its rules apply.", before: edits{useDeploy}, after: edits{dropObjects}, want: claimKept},
		"ToKubeVelaStep":      {reason: "KubeVela cannot delete what it never applied.", after: edits{useDeploy, dropB}, want: departed},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			before, planned, recorded := plannedSide(t, edited(tc.before))
			after, next, _ := plannedSide(t, edited(tc.after))
			for source, old := range map[string]State{"a plan": planned, "inventories": recorded} {
				if old == nil {
					continue // KubeVela's own steps write no inventories.
				}
				report, err := Compare(old, next).MarkKept(Edit{before, after, tc.leaving})
				if err != nil {
					t.Fatal(err)
				}
				if d := cmp.Diff(tc.want, removalLines(report)); d != "" {
					t.Errorf("%s\nwith the old state from %s, -want +got:\n%s", tc.reason, source, d)
				}
			}
		})
	}
}

func TestMarkKeptFindsObjectsNamedAfterTheirCluster(t *testing.T) {
	before, old, _ := plannedSide(t, twoSites)
	after, next, _ := plannedSide(t, edited([]specEdit{replacing(spareObjects, "")}))
	for cluster, items := range old {
		spare := &items[slices.IndexFunc(items, func(item Item) bool { return item.Name == "spare" })]
		spare.Name = "spare-" + cluster
	}
	report, err := Compare(old, next).MarkKept(Edit{Before: before, After: after})
	if err != nil {
		t.Fatal(err)
	}
	if d := cmp.Diff([]string{"[a b] changed: deletes [spare-" + ClusterName + "], keeps [data]"}, removalLines(report)); d != "" {
		t.Errorf("-want +got:\n%s", d)
	}
}
