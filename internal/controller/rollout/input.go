package rollout

import (
	"context"
	"errors"
	"slices"
	"time"

	wftypes "github.com/kubevela/workflow/pkg/types"
	velav1alpha1 "github.com/oam-dev/kubevela/apis/core.oam.dev/v1alpha1"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/oam-dev/kubevela/pkg/oam"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/delivery"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

// decisionInput gathers everything that the next decision depends on.
func (r *Reconciler) decisionInput(ctx context.Context, seen *appObjects, state *appState) (rollout.Input, error) {
	app := seen.app
	in := rollout.Input{Application: applicationFor(app, seen.requests), Record: state.ledger.Record}
	in.Application.Requests = slices.DeleteFunc(in.Application.Requests, r.isDryRunning)
	leaving, err := r.leavingClusters(ctx, state.key)
	if err != nil {
		return in, err
	}
	if err := r.refreshFleet(ctx, state, leaving); err != nil {
		return in, err
	}
	state.plans.retryFailedReads(state.retryRequest != "", in.Application.Workflow)
	if app.DeletionTimestamp == nil {
		if in.Latest, err = state.plans.latest(ctx, r.live, state.ledger, app); err != nil {
			return in, err
		}
		// Use the revision's policy: an edit that has not been published must not decide what is deleted.
		in.Application.GarbageCollect = garbageCollectOf(&state.plans.newest.revision.Spec.Application)
		if err := errors.Join(r.takeOverFromKubeVela(ctx, app, state, in.Latest), r.handBackToKubeVela(ctx, app, state, in.Latest)); err != nil {
			return in, err
		}
	}
	in.Clusters = r.clusters(state, in.Latest, leaving)
	if in.Latest != nil {
		if in.Latest, err = r.protectGeneratedValues(ctx, app, in); err != nil {
			return in, err
		}
		if err := r.addEarlierRevisions(ctx, seen, state, &in); err != nil {
			return in, err
		}
	}
	results := r.checks.results(state.key)
	in.Now = time.Now().UTC()
	windowFor := readWindows(ctx, r.cache, in.Now)
	for name, c := range in.Clusters {
		c.CheckResults, c.Window = results[name], windowFor(c.Sets)
		in.Clusters[name] = c
	}
	return in, nil
}

// refreshFleet gives the Application's plans the current clusters and sets, without the clusters that are leaving.
func (r *Reconciler) refreshFleet(ctx context.Context, state *appState, leaving map[string]rollout.Membership) error {
	current, err := fleet.ReadHub(ctx, r.cache, r.hubVersion)
	if err != nil {
		return err
	}
	current.Clusters = slices.DeleteFunc(current.Clusters, func(c fleet.Cluster) bool { return leaving[c.Name] != rollout.Registered })
	for i, set := range current.Sets {
		current.Sets[i].ObjectMeta = metav1.ObjectMeta{Name: set.Name} // A change to other metadata must not cause a new plan.
	}
	state.plans.setFleet(current)
	return nil
}

// addEarlierRevisions adds to the input the plans of the last good revision and of any
// rollback targets. If the record that lists them was lost, it rebuilds the record first.
func (r *Reconciler) addEarlierRevisions(ctx context.Context, seen *appObjects, state *appState, in *rollout.Input) (err error) {
	if in.Record.WasLost(in.Clusters) {
		if in.Record, err = r.rebuild(ctx, seen.app, state, *in); err != nil {
			return err
		}
		for _, object := range seen.rollouts {
			in.Record = in.Record.WithPauses(object.Status.PausedClusters)
		}
	}
	if in.Targets, err = r.rollbackTargets(ctx, state, *in); err != nil {
		return err
	}
	if in.Record.HasCompleted(in.Latest.ID) && len(in.Application.Requests) == 0 {
		return nil // Nothing can need the last good revision, so it is not planned.
	}
	if in.LastGood, err = state.plans.kept(ctx, state.ledger, in.Record.LastGood(in.Latest.ID)); err != nil {
		return err
	}
	r.addSelected(in.Clusters, state, in.LastGood)
	return nil
}

// rollbackTargets plans the kept revisions that rollback requests name, and adds their clusters to the input.
func (r *Reconciler) rollbackTargets(ctx context.Context, state *appState, in rollout.Input) (map[string]*rollout.Revision, error) {
	targets := map[string]*rollout.Revision{}
	for _, request := range in.Application.Requests {
		kept := in.Record.FindKept(request.To)
		if kept == nil || kept.ID == in.Latest.ID {
			continue
		}
		target, err := state.plans.kept(ctx, state.ledger, kept)
		if err != nil {
			return nil, err
		}
		targets[kept.ID] = target
		r.addSelected(in.Clusters, state, target)
	}
	return targets, nil
}

func applicationFor(app *v1beta1.Application, requests []*v1alpha1.RolloutRequest) rollout.Application {
	deleting := app.DeletionTimestamp != nil
	a := rollout.Application{
		Name:           app.Name,
		Generation:     app.Generation,
		Deleting:       deleting,
		Orphaning:      deleting && slices.Contains(app.Finalizers, oam.FinalizerOrphanResource),
		EditPending:    app.Status.ObservedGeneration != app.Generation,
		ParseError:     kubevela.ParseFailure(app),
		GarbageCollect: garbageCollectOf(app),
		Workflow: rollout.Workflow{
			Finished:  kubevela.WorkflowIsCurrent(app) && app.Status.Workflow.Finished,
			Succeeded: kubevela.WorkflowSucceeded(app),
			Steps:     map[string]rollout.WorkflowStep{},
		},
	}
	for name, status := range kubevela.CurrentStepStatuses(app) {
		a.Workflow.Steps[name] = rollout.WorkflowStep{
			ID: status.ID, Phase: rollout.StepPhase(status.Phase), FailedByAction: status.Reason == wftypes.StatusReasonAction,
		}
	}
	for _, request := range requests {
		if isUnanswered(request) {
			a.Requests = append(a.Requests, rollout.Request{UID: request.UID, RolloutRequestSpec: request.Spec})
		}
	}
	return a
}

// garbageCollectOf returns the Application's garbage-collect policy. If the policy cannot be read, everything
// is retained, because its author may have meant to retain something.
func garbageCollectOf(app *v1beta1.Application) (policy velav1alpha1.GarbageCollectPolicySpec) {
	if err := delivery.ReadPolicy(app, &policy); err != nil {
		policy.KeepLegacyResource = true
	}
	return policy
}

// clusters returns the clusters that the Application has used so far, and those that the latest revision selects.
func (r *Reconciler) clusters(state *appState, latest *rollout.Revision, leaving map[string]rollout.Membership) map[string]rollout.Cluster {
	clusters := map[string]rollout.Cluster{}
	for name, t := range state.allTargets() {
		c := r.cluster(state, name)
		if membership, is := leaving[name]; is {
			c.Membership = membership
		}
		c.Inventory, c.Observation = t.snapshot(c.Reach.Down != "" || c.Sleep.Phase.Dormant())
		clusters[name] = c
	}
	r.addSelected(clusters, state, latest)
	return clusters
}

func (r *Reconciler) addSelected(clusters map[string]rollout.Cluster, state *appState, revision *rollout.Revision) {
	if revision == nil {
		return
	}
	for _, step := range revision.Steps {
		for name := range step.Placements {
			if _, has := clusters[name]; !has {
				clusters[name] = r.cluster(state, name)
				state.target(name).snapshot(false)
			}
		}
	}
}

func (r *Reconciler) cluster(state *appState, name string) rollout.Cluster {
	reach := r.prober.Result(name)
	c := rollout.Cluster{
		Membership: rollout.Detached,
		UID:        reach.UID,
		Reach:      rollout.Reachability{Up: reach.Up, Down: reach.Down, Suspect: reach.Suspect()},
		Sleep:      rollout.Sleep{Possible: reach.VCluster, SleepState: reach.Sleep},
	}
	c.Sleep.AwaitedByPlan = reach.Sleep.Phase.Dormant() && state.plans.newest.awaitsRead(name)
	if registered, is := state.plans.fleet.Get(name); is {
		c.Membership, c.Sets = rollout.Registered, registered.Sets
	}
	return c
}

// leavingClusters returns the clusters that an Application created or joined, and is now removing. Their
// removal waits until their inventories are gone, so they must no longer be selected.
func (r *Reconciler) leavingClusters(ctx context.Context, app types.NamespacedName) (map[string]rollout.Membership, error) {
	var own v1alpha1.ClusterRegistrationList
	if err := r.cache.List(ctx, &own, client.MatchingLabels{oam.LabelAppNamespace: app.Namespace, oam.LabelAppName: app.Name}); err != nil {
		return nil, err
	}
	leaving := map[string]rollout.Membership{}
	for _, registration := range own.Items {
		if registration.DeletionTimestamp == nil {
			continue
		}
		leaving[registration.Name] = rollout.Detaching
		if owner := metav1.GetControllerOf(&registration); owner != nil && owner.Kind == v1alpha1.KindVClusterEnvironment {
			var env v1alpha1.VClusterEnvironment
			if err := r.cache.Get(ctx, types.NamespacedName{Name: owner.Name}, &env); client.IgnoreNotFound(err) != nil {
				return nil, err
			}
			if env.DeletionTimestamp == nil {
				delete(leaving, registration.Name) // Crossplane will register it again.
			} else if env.Spec.DeletionPolicy != "Orphan" {
				leaving[registration.Name] = rollout.Destroying
			}
		}
	}
	return leaving, nil
}
