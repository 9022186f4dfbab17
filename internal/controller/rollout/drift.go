package rollout

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/delivery"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

// newSyncer returns a Syncer that stores each repair before it makes it, so that the status lists it even if the
// controller stops at once.
func (r *Reconciler) newSyncer(state *appState, target delivery.Target, key []byte) (*delivery.Syncer, error) {
	syncer, err := delivery.NewSyncer(r.gateway, target, key)
	syncer.BeforeRepair = func(ctx context.Context, drift delivery.Drift) {
		// The workload matters more than the report, so the repair goes ahead in any case.
		if err := state.repairs.Add(ctx, drift.Step, target.Cluster, drift.Object, drift.String()); err != nil && ctx.Err() == nil {
			ctrl.LoggerFrom(ctx).Error(err, "Cannot store a repair of drift", "application", state.key.String(), "cluster", target.Cluster)
		}
	}
	return syncer, err
}

// repairsOf returns the repairs that one of an Application's rollouts lists. The first also lists those of steps that are gone.
func (s *appState) repairsOf(object *v1alpha1.ClusterSetRollout, all []*v1alpha1.ClusterSetRollout) []v1alpha1.DriftRecord {
	return s.repairs.Of(func(step string) bool {
		own := slices.IndexFunc(all, func(r *v1alpha1.ClusterSetRollout) bool { return r.Spec.Step == step })
		return all[max(own, 0)] == object
	})
}

// reportDrift records an Event for a repair that has been made, on the ClusterSetRollout of the object's step, or else
// on any of the Application's.
func (r *Reconciler) reportDrift(t *target, drift delivery.Drift) {
	state := r.state(t.app)
	if state == nil {
		return
	}
	state.mu.Lock()
	defer state.mu.Unlock()
	about := state.rollouts[drift.Step]
	for _, other := range state.rollouts {
		about = cmp.Or(about, other)
	}
	if about != nil {
		r.events.Event(about, corev1.EventTypeWarning, v1alpha1.ReasonDriftRepaired, rollout.Truncate("cluster "+t.cluster+": "+drift.String(), maxEventMessage))
	}
}
