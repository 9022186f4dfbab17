package rollout

import (
	"cmp"
	"slices"
	"time"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/oam-dev/kubevela/pkg/oam"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/child"
	"github.com/flotilla-oam/flotilla/internal/workflow"
)

const detachedNudgeGap = 30 * time.Second

// A verb is what happens to a child next.
type verb int

const (
	write verb = iota + 1
	remove
	tune
	unstick
	retry
	watch
	look
	nudge
)

// An action is the next thing to do about one cluster's child.
type action struct {
	verb verb
	// child is the object to write or tune, or else the existing one.
	child *v1beta1.Application
	// namespaces must exist on the cluster before a write, and handovers be the child's.
	namespaces []string
	handovers  []corev1.ObjectReference
}

// decideChildren returns, by cluster, the children that need something done.
func decideChildren(w world) map[string]action {
	clusters, decide := sets.KeySet(w.children), w.removal
	switch {
	case w.latest != nil:
		kept := w.kept()
		decide = func(cluster string) action { return w.decideChild(cluster, kept) }
		for _, t := range w.allTracks() {
			clusters = clusters.Union(sets.KeySet(t.Turns))
		}
	case !w.beingDeleted():
		return nil
	}
	actions := map[string]action{}
	for cluster := range clusters {
		if a := decide(cluster); a.verb != 0 {
			actions[cluster] = a
		}
	}
	return actions
}

func (w world) allTracks() []*track {
	if w.fallback == nil {
		return w.tracks
	}
	return append(slices.Clip(w.tracks), w.fallback)
}

// beingDeleted reports whether the workloads are to go with the parent. KubeVela
// says so by deleting the rollouts, which it does not do when orphaning.
func (w world) beingDeleted() bool {
	// A renamed step's rollout may happen to be going just as the parent is orphaned.
	if w.parent != nil && (w.parent.DeletionTimestamp == nil || slices.Contains(w.parent.Finalizers, oam.FinalizerOrphanResource)) {
		return false
	}
	return slices.ContainsFunc(w.rollouts, isDeleted)
}

func isDeleted(r *v1alpha1.ClusterSetRollout) bool { return r.DeletionTimestamp != nil }

// holdsRollouts reports whether deleted rollouts must stay. They are the only
// record that the workloads are to go, once the parent cannot say so itself.
func (w world) holdsRollouts() bool { return w.beingDeleted() && len(w.children) > 0 }

// removal deletes a child, and sees the deletion through. One that got stuck on
// a dead cluster can end once the cluster is detached, but KubeVela would not
// look at it again for minutes.
func (w world) removal(cluster string) action {
	existing, reach := w.children[cluster], w.reach(cluster)
	tuning := child.Tuning{Interval: child.TuningOf(existing).Interval, Paused: reach.Suspect()}
	switch {
	case tuning != child.TuningOf(existing):
		return retune(existing, tuning)
	case existing.DeletionTimestamp == nil:
		return action{verb: remove, child: existing}
	case !reach.Up && !reach.Suspect() && w.now.Sub(workflow.LastWake(existing).LastTransitionTime.Time) >= detachedNudgeGap:
		return action{verb: nudge, child: existing}
	}
	return action{}
}

func (w world) decideChild(cluster string, k kept) action {
	existing := w.children[cluster]
	if existing != nil && (existing.DeletionTimestamp != nil || w.leaving.Has(cluster)) {
		return w.removal(cluster)
	}
	switch a := w.change(cluster, k); {
	case a.verb == write && a.child == nil:
		return w.removal(cluster)
	case a.verb == write && w.answers(cluster):
		a.child = child.Tune(child.ToWrite(existing, a.child, w.now), w.tuning(cluster))
		return a
	case existing == nil:
		return action{}
	}
	return w.upkeep(cluster, existing)
}

// change returns the write that a cluster is due, if any. Its child is nil if the cluster is to have none.
func (w world) change(cluster string, k kept) action {
	if t := w.fallback; t != nil && t.mustWrite(cluster) {
		p := t.placements[cluster]
		return action{verb: write, child: w.baselineChild(cluster, p), namespaces: sets.List(sets.New(p.needed...))}
	}
	var parts []child.Part
	namespaces, due, wanted := sets.New[string](), false, false
	for _, t := range w.tracks {
		p := t.placements[cluster]
		due, wanted = due || t.mustWrite(cluster), wanted || len(p.parts) > 0
		if t.Admits(cluster) {
			parts = append(parts, w.offer(t.step, cluster)...)
			namespaces.Insert(p.needed...)
		}
	}
	if !due && (wanted || !w.pruning()) {
		return action{}
	}
	desired := w.latestChild(cluster, k, parts)
	if w.carries(cluster, desired) {
		return action{}
	}
	return action{verb: write, child: desired, namespaces: sets.List(namespaces), handovers: w.handovers(cluster, parts)}
}

func (w world) answers(cluster string) bool {
	reach := w.reach(cluster)
	return reach.Up && !reach.Suspect()
}

func (w world) tuning(cluster string) child.Tuning {
	existing, reach := w.children[cluster], w.reach(cluster)
	return child.Tuning{
		Interval: cmp.Or(w.parent.Annotations[oam.AnnotationReconcileInterval], stretched(w.healthInterval, w.latest.widest()).String()),
		Paused:   reach.Suspect() || !reach.Up && existing != nil && child.TuningOf(existing).Paused,
	}
}

// retune tunes a child. KubeVela would not notice the end of a pause that began
// while it was rendering, so there the phase must change first.
func retune(existing *v1beta1.Application, tuning child.Tuning) action {
	if child.TuningOf(existing).Paused && !tuning.Paused && existing.Status.Phase == common.ApplicationRendering {
		return action{verb: unstick, child: existing}
	}
	return action{verb: tune, child: child.Tune(existing, tuning)}
}

// upkeep keeps KubeVela at work on a child as it is.
func (w world) upkeep(cluster string, existing *v1beta1.Application) action {
	soaked := slices.ContainsFunc(w.tracks, func(t *track) bool { return slices.Contains(t.Look, cluster) })
	switch tuning := w.tuning(cluster); {
	case tuning != child.TuningOf(existing):
		return retune(existing, tuning)
	case !w.answers(cluster):
	case child.NeedsRetry(existing, w.now):
		return action{verb: retry, child: existing}
	case child.Unwatched(existing):
		return action{verb: watch, child: existing}
	case soaked && !child.LookedAt(existing).IsZero():
		return action{verb: look, child: existing}
	case child.NeedsNudge(existing, w.now):
		return action{verb: nudge, child: existing}
	}
	return action{}
}
