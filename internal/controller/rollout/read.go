package rollout

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	wftypes "github.com/kubevela/workflow/pkg/types"
	velav1alpha1 "github.com/oam-dev/kubevela/apis/core.oam.dev/v1alpha1"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/oam-dev/kubevela/pkg/oam"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/delivery"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

// appObjects are an Application and the objects that refer to it, as one reconcile read them.
type appObjects struct {
	// app is nil once the Application is gone.
	app      *v1beta1.Application
	rollouts []*v1alpha1.ClusterSetRollout
	// requests are oldest first.
	requests []*v1alpha1.RolloutRequest
	// inventories belong to the cache, so they must not be modified. The cache omits their content.
	inventories []*v1alpha1.ClusterInventory
}

// read returns an Application's objects, or nil if the Application does not use Flotilla.
func (r *Reconciler) read(ctx context.Context, key types.NamespacedName) (*appObjects, error) {
	var (
		rollouts    v1alpha1.ClusterSetRolloutList
		requests    v1alpha1.RolloutRequestList
		inventories v1alpha1.ClusterInventoryList
	)
	own := &client.ListOptions{}
	own.ApplyOptions([]client.ListOption{client.InNamespace(key.Namespace), client.MatchingFields{indexApplication: key.Name}})
	if err := cmp.Or(r.cache.List(ctx, &rollouts, own), r.cache.List(ctx, &requests, own), r.cache.List(ctx, &inventories, own, client.UnsafeDisableDeepCopy)); err != nil {
		return nil, err
	}
	seen := &appObjects{app: &v1beta1.Application{}, rollouts: pointers(rollouts.Items), requests: pointers(requests.Items), inventories: pointers(inventories.Items)}
	slices.SortFunc(seen.rollouts, func(a, b *v1alpha1.ClusterSetRollout) int { return cmp.Compare(a.Name, b.Name) })
	slices.SortFunc(seen.requests, func(a, b *v1alpha1.RolloutRequest) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	known := len(seen.rollouts)+len(seen.requests)+len(seen.inventories) > 0 || r.state(key) != nil

	// The meaning of a request depends on the Application's revision. The cache may have an old Application,
	// or none yet.
	err := r.cache.Get(ctx, key, seen.app)
	if apierrors.IsNotFound(err) && known || slices.ContainsFunc(seen.requests, isUnanswered) {
		seen.app = &v1beta1.Application{}
		err = r.live.Get(ctx, key, seen.app)
	}
	switch {
	case apierrors.IsNotFound(err) && known:
		seen.app = nil
	case err != nil:
		return nil, client.IgnoreNotFound(err)
	case !known && !hasDeployStep(seen.app) && !slices.Contains(seen.app.Finalizers, v1alpha1.FinalizerWorkloads):
		return nil, nil
	}
	return seen, nil
}

func pointers[T any](items []T) []*T {
	all := make([]*T, len(items))
	for i := range items {
		all[i] = &items[i]
	}
	return all
}

// decisionInput gathers everything that the next decision depends on.
func (r *Reconciler) decisionInput(ctx context.Context, seen *appObjects, state *appState) (rollout.Input, error) {
	app := seen.app
	in := rollout.Input{Application: applicationFor(app, seen.requests), Record: state.ledger.Record}
	in.Application.Requests = slices.DeleteFunc(in.Application.Requests, r.isDryRunning)
	leaving, err := r.leavingClusters(ctx, state.key)
	if err != nil {
		return in, err
	}
	allClusters, err := fleet.ReadHub(ctx, r.cache, r.hubVersion)
	if err != nil {
		return in, err
	}
	allClusters.Clusters = slices.DeleteFunc(allClusters.Clusters, func(c fleet.Cluster) bool { return leaving[c.Name] != rollout.Registered })
	for i, set := range allClusters.Sets {
		allClusters.Sets[i].ObjectMeta = metav1.ObjectMeta{Name: set.Name} // A change to other metadata must not cause a new plan.
	}
	state.plans.setFleet(allClusters)
	state.plans.retryFailedReads(in.Application)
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
		if in.Record.WasLost(in.Clusters) {
			if in.Record, err = r.rebuild(ctx, app, state, in); err != nil {
				return in, err
			}
			for _, object := range seen.rollouts {
				in.Record = in.Record.WithPauses(object.Status.PausedClusters)
			}
		}
		if in.Targets, err = r.rollbackTargets(ctx, state, in); err != nil {
			return in, err
		}
		var kept *rollout.KeptRevision
		if !in.Record.HasCompleted(in.Latest.ID) || len(in.Application.Requests) > 0 {
			kept = in.Record.LastGood(in.Latest.ID)
		}
		if in.LastGood, err = state.plans.kept(ctx, state.ledger, kept); err != nil {
			return in, err
		}
		r.addSelected(in.Clusters, state, in.LastGood)
	}
	in.Now = time.Now().UTC()
	return in, nil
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
	a := rollout.Application{
		Name: app.Name, Generation: app.Generation, EditPending: app.Status.ObservedGeneration != app.Generation, ParseError: kubevela.ParseFailure(app),
		GarbageCollect: garbageCollectOf(app), Deleting: app.DeletionTimestamp != nil,
		Workflow: rollout.Workflow{Finished: kubevela.WorkflowIsCurrent(app) && app.Status.Workflow.Finished, Succeeded: kubevela.WorkflowSucceeded(app), Steps: map[string]rollout.WorkflowStep{}},
	}
	a.Orphaning = a.Deleting && slices.Contains(app.Finalizers, oam.FinalizerOrphanResource)
	for name, status := range kubevela.CurrentStepStatuses(app) {
		a.Workflow.Steps[name] = rollout.WorkflowStep{ID: status.ID, Phase: rollout.StepPhase(status.Phase), FailedByAction: status.Reason == wftypes.StatusReasonAction}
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
	for name, m := range state.allTargets() {
		c := r.cluster(state, name)
		if membership, is := leaving[name]; is {
			c.Membership = membership
		}
		c.Inventory, c.Observation = m.snapshot(c.Reach.Down != "")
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
	c := rollout.Cluster{Membership: rollout.Detached, UID: reach.UID, Reach: rollout.Reach{Up: reach.Up, Down: reach.Down, Suspect: reach.Suspect()}}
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
