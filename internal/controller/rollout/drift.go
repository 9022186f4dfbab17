package rollout

import (
	"cmp"
	"context"
	"maps"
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
		step := drift.Step
		if about := state.rolloutFor(step); about != nil {
			step = about.Spec.Step
		}
		// The workload matters more than the report, so the repair goes ahead in any case.
		if err := state.repairs.Add(ctx, step, target.Cluster, drift.Object, drift.String()); err != nil && ctx.Err() == nil {
			ctrl.LoggerFrom(ctx).Error(err, "Cannot store a repair of drift", "application", state.key.String(), "cluster", target.Cluster)
		}
	}
	return syncer, err
}

// reportDrift records an Event for a repair that has been made.
func (r *Reconciler) reportDrift(t *target, drift delivery.Drift) {
	state := r.state(t.app)
	if state == nil {
		return
	}
	if about := state.rolloutFor(drift.Step); about != nil {
		r.events.Event(about, corev1.EventTypeWarning, v1alpha1.ReasonDriftRepaired, rollout.Truncate("cluster "+t.cluster+": "+drift.String(), maxEventMessage))
	}
}

// rolloutFor returns the ClusterSetRollout of a step, or else another of the Application's, or nil.
func (s *appState) rolloutFor(step string) *v1alpha1.ClusterSetRollout {
	s.mu.Lock()
	defer s.mu.Unlock()
	about := s.rollouts[step]
	for _, other := range slices.Sorted(maps.Keys(s.rollouts)) {
		about = cmp.Or(about, s.rollouts[other])
	}
	return about
}
