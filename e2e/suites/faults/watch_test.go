package faults

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/lab/proxyfleet"
	"github.com/flotilla-oam/flotilla/e2e/user"
)

// progress is how far the new revision has come.
type progress struct{ begun, rollingBack, ended bool }

// progressOf reads the progress from the rollout's status.
func progressOf(r *v1alpha1.ClusterSetRollout) progress {
	p := progress{begun: r.Spec.Revision == r.Spec.Application+"-v2"}
	if conditions := r.Status.Conditions; p.begun && r.Status.ObservedGeneration == r.Generation {
		p.rollingBack = meta.FindStatusCondition(conditions, v1alpha1.ConditionRolledBack) != nil
		p.ended = meta.IsStatusConditionTrue(conditions, v1alpha1.ConditionReady) || meta.IsStatusConditionTrue(conditions, v1alpha1.ConditionStalled)
	}
	return p
}

// A watcher follows what the controller writes for a rollout: its record, its
// inventories, its status and the objects on the clusters.
type watcher struct {
	stream   proxyfleet.Stream
	turns    *turnLog
	progress progress
	status   v1alpha1.ClusterSetRolloutStatus
}

func watch(ctx context.Context, app proxyfleet.Deployment, turns *turnLog) (*watcher, error) {
	w := &watcher{stream: proxyfleet.NewStream(), turns: turns}
	hub, record := app.User.Hub, "ledger."+user.Namespace+"."+app.Application
	return w, errors.Join(
		app.WatchInventories(ctx, w.stream),
		proxyfleet.WatchObjects(ctx, app.User, app.Application, w.stream),
		w.stream.Watch(ctx, hub, &v1alpha1.ClusterSetRolloutList{}, client.InNamespace(user.Namespace), client.MatchingFields{"metadata.name": app.RolloutName()}),
		w.stream.Watch(ctx, hub, &corev1.SecretList{}, client.InNamespace(systemNamespace), client.MatchingFields{"metadata.name": record}),
	)
}

// next processes one event, and reports whether it was a write by the controller.
func (w *watcher) next(ctx context.Context) (wrote bool, err error) {
	event, err := w.stream.Next(ctx)
	switch o := event.Object.(type) {
	case *corev1.Secret:
		wrote = w.turns.isNew(o)
	case *v1alpha1.ClusterSetRollout:
		wrote = !equality.Semantic.DeepEqual(o.Status, w.status)
		w.status, w.progress = o.Status, progressOf(o)
	case *v1alpha1.ClusterInventory:
		wrote = w.turns.isNew(o)
		w.turns.addInventory(o)
	case *corev1.ConfigMap:
		wrote = w.turns.isNew(o)
		w.turns.addObject(o)
	}
	// The status may be written some turns after a rollback has begun.
	w.progress.rollingBack = w.progress.rollingBack || len(w.turns.begun[broken]) > 1
	return wrote, err
}
