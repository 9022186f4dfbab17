package faults

import (
	"context"
	"errors"
	"maps"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/lab/fleet"
	"github.com/flotilla-oam/flotilla/e2e/user"
)

// progress is how far the new revision has come, by the rollout's account.
type progress struct {
	begun, ended bool
	reason       string
}

func progressOf(r *v1alpha1.ClusterSetRollout) progress {
	p := progress{begun: r.Spec.Revision == r.Spec.Application+"-v2"}
	ready := meta.FindStatusCondition(r.Status.Conditions, v1alpha1.ConditionReady)
	if p.begun && ready != nil && r.Status.ObservedGeneration == r.Generation {
		p.reason = ready.Reason
		p.ended = meta.IsStatusConditionTrue(r.Status.Conditions, v1alpha1.ConditionReady) ||
			meta.IsStatusConditionTrue(r.Status.Conditions, v1alpha1.ConditionStalled)
	}
	return p
}

// A watcher follows what the controller writes for a rollout: its ledger, its
// children's specs and its status.
type watcher struct {
	stream   fleet.Stream
	progress progress
	// inFlight are the clusters whose child has a spec that has not been healthy.
	// It comes from the children alone, and takes the controller's word for nothing.
	inFlight sets.Set[string]

	generations map[string]int64
	status      v1alpha1.ClusterSetRolloutStatus
}

func watch(ctx context.Context, app fleet.Deployment, generations map[string]int64) (*watcher, error) {
	w := &watcher{stream: fleet.NewStream(), inFlight: sets.New[string](), generations: maps.Clone(generations)}
	hub := app.User.Hub
	return w, errors.Join(
		app.WatchChildren(ctx, w.stream),
		w.stream.Watch(ctx, hub, &v1alpha1.ClusterSetRolloutList{}, client.InNamespace(user.Namespace), client.MatchingFields{"metadata.name": app.RolloutName()}),
		w.stream.Watch(ctx, hub, &corev1.SecretList{}, client.InNamespace(systemNamespace), client.HasLabels{"flotilla.oam.dev/ledger"}),
	)
}

// next takes in one event, and reports whether it was a write of the controller's.
func (w *watcher) next(ctx context.Context) (wrote bool, err error) {
	event, err := w.stream.Next(ctx)
	switch o := event.Object.(type) {
	case *corev1.Secret:
		wrote = true
	case *v1alpha1.ClusterSetRollout:
		wrote = !equality.Semantic.DeepEqual(o.Status, w.status)
		w.status, w.progress = o.Status, progressOf(o)
	case *v1beta1.Application:
		name := fleet.ClusterOf(o)
		if wrote = o.Generation > w.generations[name]; wrote {
			w.generations[name] = o.Generation
			w.inFlight.Insert(name)
		}
		if fleet.Finished(o) {
			w.inFlight.Delete(name)
		}
	}
	return wrote, err
}
