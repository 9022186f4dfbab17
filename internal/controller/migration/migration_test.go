package migration

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/kubevela/pkg/controller/reconciler"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/oam-dev/kubevela/pkg/oam"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/delivery"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

func expect[T any](t *testing.T, what string, want, got T, options ...cmp.Option) {
	t.Helper()
	if diff := cmp.Diff(want, got, append(options, cmpopts.EquateEmpty())...); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func blocked(clusters map[string]rollout.Cluster) map[string]string {
	why := map[string]string{}
	for name, c := range clusters {
		if c.Blocked != "" {
			why[name] = c.Blocked
		}
	}
	return why
}

func plannedComponent(revision *rollout.Revision, cluster, name string) (found v1alpha1.InventoryComponent) {
	for _, step := range revision.Steps {
		for _, c := range step.Placements[cluster].Components {
			if c.Name == name {
				found = c
			}
		}
	}
	return found
}

func TestEachClusterIsRecordedAtItsOwnRevision(t *testing.T) {
	f := newFixture(t, "shop")
	expect(t, "blocked", nil, blocked(f.migrate()))
	for cluster, web := range map[string]*rollout.Revision{"member1": f.Latest, "member2": f.Latest, "member3": f.LastGood} {
		for name, revision := range map[string]*rollout.Revision{"uploads": f.Latest, "schema": f.Latest, "web": web} {
			c := f.component(cluster, name)
			expect(t, name+" on "+cluster, []string{revision.Name, plannedComponent(revision, cluster, name).Digest}, []string{c.Revision, c.Digest})
		}
	}
	dropped := func(cluster string) (names []string) {
		for _, c := range f.Get(cluster).Dropped {
			for _, o := range c.Objects {
				names = append(names, o.String()+" "+o.GarbageCollect)
			}
		}
		return names
	}
	expect(t, "dropped on member1", []string{"ConfigMap shop/web-legacy onAppDelete"}, dropped("member1"))
	expect(t, "dropped on member3", nil, dropped("member3"))
}

// A component that no plan has is built from the child alone, and must come out the same.
func TestWithoutAPlanTheObjectsAreTheSame(t *testing.T) {
	for _, name := range []string{"shop", "tools"} {
		planned, unplanned := newFixture(t, name), newFixture(t, name)
		unplanned.Latest, unplanned.LastGood = nil, nil
		planned.migrate()
		unplanned.migrate()
		byName := cmpopts.SortSlices(func(a, b v1alpha1.InventoryObject) bool { return a.String() < b.String() })
		for _, cluster := range members {
			for _, want := range planned.Get(cluster).Components {
				got := unplanned.component(cluster, want.Name)
				expect(t, want.Name+" on "+cluster, []any{want.ID(), want.Step, want.Revision, want.Delegated}, []any{got.ID(), got.Step, got.Revision, got.Delegated})
				expect(t, want.Name+" on "+cluster, want.Objects, got.Objects, byName)
			}
		}
	}
}

func TestADepartedClusterKeepsItsContent(t *testing.T) {
	f := newFixture(t, "peer")
	f.migrate()
	c := f.component("member3", "common")
	expect(t, "the component", []any{"ship", "peer-v2", plannedComponent(f.Latest, "member1", "common").Digest, false}, []any{c.Step, c.Revision, c.Digest, c.Pending()})
	expect(t, "its owner", "peer", owner(f.live("member3")["ConfigMap common"]))
}

func TestTheRolloutContinuesWhereItWas(t *testing.T) {
	f := newFixture(t, "shop")
	in := f.Input.Input
	in.Clusters = f.migrate()
	in.Application = rollout.Application{Name: "shop", Workflow: rollout.Workflow{Steps: map[string]rollout.WorkflowStep{
		"data": {Phase: rollout.StepSucceeded}, "ship": {Phase: rollout.StepRunning},
	}}}
	result := rollout.Decide(in)
	expect(t, "changed inventories", nil, result.Inventories)
	phases := map[string]rollout.TurnPhase{}
	for cluster, turn := range result.Record.Run.Steps["ship"].Turns {
		phases[cluster] = turn.Phase
	}
	expect(t, "turns", map[string]rollout.TurnPhase{"member1": rollout.TurnPassed, "member2": rollout.TurnRunning}, phases)
	expect(t, "history", f.Rollouts[0].Status.History, result.Record.History)
	expect(t, "the rest of the record", []any{"admin", []string{"prod"}, "shop-v1"}, []any{result.Record.PausedBy, result.Record.Run.Approved, f.LastGood.Name})
}

func TestADifferentPlanWaitsForTheNextRevision(t *testing.T) {
	f := newFixture(t, "shop")
	for _, step := range slices.Concat(f.Latest.Steps, f.LastGood.Steps) {
		for _, p := range step.Placements {
			for i, c := range p.Components {
				if c.Name == "web" {
					p.Components[i].Digest, p.Components[i].Objects = "merged otherwise", c.Objects[1:]
				}
			}
		}
	}
	in := f.Input.Input
	in.Clusters = f.migrate()
	in.Application = rollout.Application{Name: "shop", Workflow: rollout.Workflow{Steps: map[string]rollout.WorkflowStep{
		"data": {Phase: rollout.StepSucceeded}, "ship": {Phase: rollout.StepRunning},
	}}}
	// The controller decides from the moment that a cluster is recorded.
	behind := in.Clusters["member3"]
	behind.Inventory.Migrating = true
	in.Clusters["member3"] = behind
	record := rollout.Decide(in).Record
	expect(t, "the turn of a cluster at the latest revision", rollout.TurnPassed, record.Run.Steps["ship"].Turns["member1"].Phase)
	expect(t, "what a cluster at the last good revision is kept for", f.LastGood.Step("ship").Placements["member3"].Inputs, record.Shielded["member3"])
}

func TestOnlyLabelsAndSharersChange(t *testing.T) {
	f, before := newFixture(t, "shop"), newServers(t)
	f.migrate()
	for _, cluster := range members {
		live, known := f.live(cluster), rollout.IndexObjects(f.Get(cluster).Components, f.Get(cluster).Dropped)
		for name, was := range before.live(cluster) {
			object := live[name]
			if object == nil {
				t.Fatalf("%s is gone from %s", name, cluster)
			}
			if strings.HasPrefix(owner(was), "shop-") {
				listed := known.Has(v1alpha1.ObjectReference{APIVersion: was.GetAPIVersion(), Kind: was.GetKind(), Namespace: was.GetNamespace(), Name: was.GetName()})
				expect(t, name+" on "+cluster, []any{"shop", "", true}, []any{owner(object), object.GetLabels()[oam.LabelAppRevision], listed})
				object.SetLabels(was.GetLabels())
			}
			expect(t, name+" on "+cluster, was, object)
		}
		if f.child(cluster) != nil {
			t.Errorf("the child for %s is still there", cluster)
		}
	}
	for name := range f.live(fleet.Hub) {
		if strings.HasPrefix(name, "ConfigMap shop-member") {
			t.Errorf("the marker %s is still there", name)
		}
	}
}

func TestPodsKeepTheirRestartHashes(t *testing.T) {
	f := newFixture(t, "shop")
	f.migrate()
	hash := func(workload map[string]any) string {
		value, _, _ := unstructured.NestedString(workload, "spec", "template", "metadata", "annotations", delivery.RestartHashPrefix+"storage")
		return value
	}
	for _, cluster := range members {
		c := f.component(cluster, "web")
		content, err := delivery.Decode(c, nil)
		must(t, err)
		deployment := c.Objects[0]
		expect(t, cluster, map[string]string{hash(content.Find(deployment).Manifest): hash(f.live(cluster)["Deployment web"].Object)}, deployment.RestartHashes)
	}
}

func TestOnlyDeployedObjectsAreMarkedApplied(t *testing.T) {
	f := newFixture(t, "shop")
	// The Deployment has the same revision as on member3, as if KubeVela had not updated it yet.
	deployment := f.live("member2")["Deployment web"]
	labels := deployment.GetLabels()
	labels[oam.LabelAppRevision] = f.child("member2").Name + "-v2"
	deployment.SetLabels(labels)
	must(t, f.servers["member2"].Update(t.Context(), deployment))
	must(t, f.servers["member2"].Delete(t.Context(), f.live("member2")["Secret web-token"]))
	f.migrate()

	c, pending := f.component("member2", "web"), []string(nil)
	for _, o := range c.Objects {
		if !o.Applied {
			pending = append(pending, o.String())
		}
	}
	expect(t, "pending", []string{"Deployment shop/web", "Secret shop/web-token"}, pending)
	expect(t, "the revision that it has", "shop-v1", c.PreviousRevision)
	expect(t, "restart hashes, which would keep pods from getting the new settings", nil, c.Objects[0].RestartHashes)
}

func TestAChildWithDelegatedComponentsIsRewrittenInPlace(t *testing.T) {
	f := newFixture(t, "tools")
	before := f.child("member1")
	expect(t, "blocked", nil, blocked(f.migrate()))
	child := f.child("member1")
	expect(t, "the child", []any{before.UID, []string{"client", "source"}, false, false}, []any{child.UID, componentNames(child), isChild(child), reconciler.IsPaused(child)})
	for _, component := range child.Spec.Components {
		was := before.Spec.Components[slices.Index(componentNames(before), component.Name)]
		if !sameJSON(was, component) {
			t.Errorf("KubeVela would render %s otherwise than before", component.Name)
		}
		expect(t, "the digest of "+component.Name, plannedComponent(f.Latest, "member1", component.Name).Digest, f.component("member1", component.Name).Digest)
	}
	var tracked []string
	for _, o := range f.tracked(child) {
		tracked = append(tracked, o.Name)
	}
	expect(t, "what KubeVela tracks", []string{"client", "client-settings", "source"}, slices.Sorted(slices.Values(tracked)))
	live := f.live("member1")
	expect(t, "owners", []string{child.Name, "tools", "tools"}, []string{owner(live["Deployment client"]), owner(live["Deployment agent"]), owner(f.live(fleet.Hub)["ConfigMap agent-listing"])})
}

func TestAComponentThatCanNowBePlannedStaysWithKubeVelaUntilTheNextRevision(t *testing.T) {
	f := newFixture(t, "tools")
	child, revision := f.child("member1"), &v1beta1.ApplicationRevision{}
	must(t, f.hub().Get(t.Context(), client.ObjectKey{Namespace: namespace, Name: child.Status.LatestRevision.Name}, revision))
	agent := slices.Index(componentNames(child), "agent")
	child.Spec.Components[agent] = withoutTraits(child.Spec.Components[agent], objectsTrait)
	revision.Spec.Application.Spec = child.Spec
	must(t, errors.Join(f.hub().Update(t.Context(), child), f.hub().Update(t.Context(), revision)))

	in := f.Input.Input
	in.Clusters = f.migrate()
	in.Application = rollout.Application{Name: "tools", Workflow: rollout.Workflow{Finished: true, Succeeded: true, Steps: map[string]rollout.WorkflowStep{"ship": {Phase: rollout.StepSucceeded}}}}
	result := rollout.Decide(in)
	expect(t, "changed inventories", nil, result.Inventories)
	expect(t, "the turn", rollout.TurnPassed, result.Record.Run.Steps["ship"].Turns["member1"].Phase)
	expect(t, "what KubeVela has", []string{"agent", "client", "source"}, componentNames(f.child("member1")))
}

func TestASharedObjectKeepsItsOwnerAndSharers(t *testing.T) {
	f := newFixture(t, "tools")
	state := func() []string {
		common := f.live("member1")["ConfigMap common"]
		return []string{owner(common), common.GetAnnotations()[oam.AnnotationAppSharedBy]}
	}
	peersChild := v1alpha1.NameForCluster("peer", "member1")
	f.migrate()
	expect(t, "after the sharer", []string{peersChild, "default/" + peersChild + ",default/tools"}, state())
	f.Input, f.inventories = f.inputFor("peer"), map[string]v1alpha1.ClusterInventorySpec{}
	f.migrate()
	expect(t, "after the owner", []string{"peer", "default/peer,default/tools"}, state())
}

func TestAnUnreachableClusterIsTakenOverLater(t *testing.T) {
	f := newFixture(t, "shop")
	f.Clusters["member3"] = rollout.Cluster{Reach: rollout.Reachability{Down: "timed out"}}
	want := map[string]string{"member3": "taking over from the child Application " + f.child("member3").Name + ": waiting for the cluster to answer"}
	expect(t, "blocked", want, blocked(f.migrate()))
	expect(t, "meanwhile", []any{true, "shop-v1", 0}, []any{reconciler.IsPaused(f.child("member3")), f.component("member3", "web").Revision, len(f.identities["member3"])})

	f.Clusters["member3"] = rollout.Cluster{Reach: rollout.Reachability{Up: true}}
	expect(t, "blocked", nil, blocked(f.migrate()))
	expect(t, "later", []any{true, "shop"}, []any{f.child("member3") == nil, owner(f.live("member3")["Deployment web"])})
}

func TestADetachedClusterDoesNotBlockTheMigration(t *testing.T) {
	f := newFixture(t, "shop")
	f.Clusters["member3"] = rollout.Cluster{Membership: rollout.Detached}
	expect(t, "blocked", nil, blocked(f.migrate()))
	expect(t, "meanwhile", []any{true, 0}, []any{f.child("member3") == nil, len(f.identities["member3"])})

	f.Clusters["member3"] = rollout.Cluster{Reach: rollout.Reachability{Up: true}}
	f.migrate()
	expect(t, "once it has joined again", []any{"shop", 1}, []any{owner(f.live("member3")["Deployment web"]), len(f.component("member3", "web").Objects[0].RestartHashes)})
}

func TestAPruneInProgressContinues(t *testing.T) {
	f := newFixture(t, "peer")
	child := f.child("member3")
	reconciler.SetPause(child, true)
	must(t, errors.Join(f.hub().Update(t.Context(), child), f.hub().Delete(t.Context(), child)))
	expect(t, "blocked", nil, blocked(f.migrate()))
	expect(t, "the child, the inventory and the object", []bool{true, true, true}, []bool{f.child("member3") == nil, f.Get("member3").Empty(), f.live("member3")["ConfigMap common"] == nil})
}

func TestEverythingIsWrittenAsTheUser(t *testing.T) {
	f := newFixture(t, "shop")
	f.Denied = errors.New("it has no user")
	f.Parent.Finalizers = nil
	for cluster, why := range blocked(f.migrate()) {
		expect(t, cluster, []any{true, false}, []any{strings.HasSuffix(why, ": it has no user"), reconciler.IsPaused(f.child(cluster))})
	}
	expect(t, "clusters reached with no user", nil, f.identities)

	f.Denied, f.Target.Identity = nil, kubevela.Identity{User: "tenant", Own: true, IsUser: true}
	f.migrate()
	for _, cluster := range append(slices.Clip(members), fleet.Hub) {
		expect(t, cluster, []kubevela.Identity{f.Target.Identity}, slices.Compact(f.identities[cluster]))
	}
}

func TestRolloutsHoldAnApplicationUntilItHasItsOwnFinalizer(t *testing.T) {
	for _, finalizers := range [][]string{nil, {v1alpha1.FinalizerWorkloads}} {
		f := newFixture(t, "shop")
		f.Parent.Finalizers = finalizers
		f.migrate()
		object := f.Rollouts[0]
		object.Finalizers = nil
		must(t, f.hub().Get(t.Context(), client.ObjectKeyFromObject(object), object))
		tracked := slices.ContainsFunc(f.tracked(f.Parent), func(o kubevela.Tracked) bool { return o.Name == object.Name })
		expect(t, fmt.Sprint("held and tracked with ", finalizers), []bool{finalizers == nil, finalizers == nil}, []bool{hasOldFinalizer(object), tracked})
	}
}

func TestTheControllerMayCrashAtAnyWrite(t *testing.T) {
	for _, name := range []string{"shop", "tools"} {
		undisturbed := newFixture(t, name)
		// Migrate only one cluster, because the writes of several would interleave. For shop,
		// it is the one being deployed.
		cluster := map[string]string{"shop": "member2", "tools": "member1"}[name]
		for _, other := range members {
			if other != cluster {
				undisturbed.Clusters[other] = rollout.Cluster{Reach: rollout.Reachability{Down: "timed out"}}
			}
		}
		undisturbed.migrate()
		for writes := range -1 - undisturbed.writesLeft {
			t.Run(fmt.Sprint(name, " after ", writes), func(t *testing.T) {
				f := newServers(t)
				f.Input, f.writesLeft = undisturbed.Input, writes
				if f.migrate(); !f.died {
					t.Fatal("the controller did not die")
				}
				f.writesLeft, f.died = -1, false
				expect(t, "blocked", "", f.migrate()[cluster].Blocked)
				expect(t, "inventories", undisturbed.inventories, f.inventories)
				expect(t, "objects", undisturbed.live(cluster), f.live(cluster))
				expect(t, "objects on the hub", slices.Sorted(maps.Keys(undisturbed.live(fleet.Hub))), slices.Sorted(maps.Keys(f.live(fleet.Hub))))
			})
		}
	}
}

func TestNothingIsDecidedWhileAPlanKeepsAClusterFromBeingRecorded(t *testing.T) {
	f := newFixture(t, "shop")
	f.Latest.Steps[0].Placements["member1"] = rollout.Placement{Waiting: "reading the cluster"}
	m := New(Clients{Hub: f.hub(), Cache: f.hub(), Live: f.hub()}, f, func() {})
	children, err := m.Children(t.Context(), f.Parent)
	must(t, err)
	expect(t, "error", ErrNotPlanned, m.Advance(t.Context(), f.Input, children), cmpopts.EquateErrors())
}
