package rollout

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

// report writes each step's status to its ClusterSetRollout, and the components' health to the Application.
func (r *Reconciler) report(ctx context.Context, seen *appObjects, state *appState, in rollout.Input, result rollout.Result) error {
	rollouts := seen.rollouts
	if in.Latest != nil {
		var err error
		if rollouts, err = r.rolloutsFor(ctx, seen, in.Latest); err != nil {
			return err
		}
	}
	reported, byStep := make([]*v1alpha1.ClusterSetRollout, len(rollouts)), map[string]*v1alpha1.ClusterSetRollout{}
	for i, object := range rollouts {
		reported[i] = &v1alpha1.ClusterSetRollout{ObjectMeta: object.ObjectMeta, Spec: object.Spec, Status: result.Status(object, state.repairsOf(object, rollouts)...)}
		byStep[object.Spec.Step] = &v1alpha1.ClusterSetRollout{ObjectMeta: *object.ObjectMeta.DeepCopy(), Spec: object.Spec}
	}
	state.mu.Lock()
	state.rollouts = byStep
	state.mu.Unlock()

	var errs []error
	if in.Latest != nil {
		// The Application's health goes first: its workflow may end as soon as a rollout is ready.
		errs = append(errs, r.writeServices(ctx, seen.app, servicesOf(state.plans.newest, in, result, reported, r.urlDescriber(ctx))))
	}
	for i, object := range rollouts {
		if equality.Semantic.DeepEqual(object.Status, reported[i].Status) {
			continue
		}
		// The client decodes the response into the object that it sends, and the status shares slices with the record.
		err := r.hub.Status().Update(ctx, reported[i].DeepCopy())
		errs = append(errs, client.IgnoreNotFound(err))
		if err == nil {
			for _, t := range transitions(object.Status, reported[i].Status) {
				r.events.Event(object, t.eventType, t.reason, t.message)
			}
		}
	}
	return errors.Join(errs...)
}
