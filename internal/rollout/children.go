package rollout

import (
	"maps"
	"slices"
	"time"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/oam-dev/kubevela/pkg/oam"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/child"
	"github.com/flotilla-oam/flotilla/internal/plan"
	"github.com/flotilla-oam/flotilla/internal/workflow"
)

const detachedNudgeGap = 30 * time.Second

// A verb is what happens to a child next.
type verb int

const (
	// hold: the child is not what it should be, but its cluster does not answer.
	hold verb = iota + 1
	write
	remove
	retry
	nudge
)

// An action is the next thing to do about one cluster's child.
type action struct {
	verb verb
	// child is the object to write, or else the existing one.
	child *v1beta1.Application
	// namespaces must exist on the cluster before a write.
	namespaces []string
}

// decideChildren returns, by cluster, the children that need something done.
func decideChildren(w world) map[string]action {
	actions := map[string]action{}
	if w.latest == nil {
		if w.beingDeleted() {
			for cluster := range w.children {
				actions[cluster] = w.removal(cluster)
			}
		}
		return actions
	}
	wanted := w.wanted()
	for cluster := range wanted.clusters.Union(sets.KeySet(w.children)) {
		if a := w.decideChild(cluster, wanted); a.verb != 0 {
			actions[cluster] = a
		}
	}
	return actions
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
	detached := !reach.Up && reach.Down == ""
	if existing.DeletionTimestamp != nil && detached && w.now.Sub(workflow.LastWake(existing).LastTransitionTime.Time) >= detachedNudgeGap {
		return action{verb: nudge, child: existing}
	}
	return action{verb: remove, child: existing}
}

func (w world) decideChild(cluster string, wanted wanted) action {
	existing := w.children[cluster]
	if existing != nil && (existing.DeletionTimestamp != nil || w.leaving.Has(cluster)) {
		return w.removal(cluster)
	}
	// Like KubeVela, collect what a revision dropped only when its workflow has succeeded.
	if !wanted.clusters.Has(cluster) && !workflow.Succeeded(w.parent) {
		return action{}
	}
	parts, namespaces := wanted.parts(cluster, existing)
	if len(parts) == 0 {
		return w.removal(cluster)
	}
	slices.SortFunc(parts, func(a, b child.Part) int {
		return plan.CompareComponents(w.latest.app, a.Component.Name, b.Component.Name)
	})
	desired, up := child.New(w.parent, w.latest.app, cluster, parts), w.reach(cluster).Up
	switch outdated := existing == nil || !child.Matches(existing, desired); {
	case outdated && up:
		return action{verb: write, child: child.ToWrite(existing, desired, w.now), namespaces: namespaces}
	case outdated:
		return action{verb: hold}
	case up && child.NeedsRetry(existing, w.now):
		return action{verb: retry, child: existing}
	case up && child.NeedsNudge(existing, w.now):
		return action{verb: nudge, child: existing}
	}
	return action{}
}

// wanted is what the steps of the latest revision want, taken together.
type wanted struct {
	// deploying are the steps whose turn has come, in order.
	deploying []*step
	// clusters are those that they have something for.
	clusters sets.Set[string]
	// kept has, by cluster, the components that a child may go on carrying: those
	// of steps yet to run, and those of steps that the cluster has departed from.
	kept map[string][]string
	// keepAll is set while some step cannot tell which clusters it wants, or has
	// run and lacks the rollout that would tell which have departed.
	keepAll bool
}

func (w world) wanted() wanted {
	all := wanted{clusters: sets.New[string](), kept: map[string][]string{}}
	deploying := sets.New[string]()
	for _, r := range w.rollouts {
		if w.deploying(r) {
			deploying.Insert(r.Spec.Step)
		}
		for _, c := range w.departed(r) {
			all.kept[c.Name] = slices.AppendSeq(all.kept[c.Name], maps.Keys(c.Components))
		}
	}
	for _, s := range w.latest.steps {
		if deploying.Has(s.name) {
			all.deploying = append(all.deploying, s)
		} else if len(s.problems) > 0 || w.hasRun(s) {
			all.keepAll = true
		}
		for cluster, p := range s.placements {
			all.kept[cluster] = append(all.kept[cluster], p.components...)
			if len(p.problems) > 0 {
				// The exclusions of a faulty plan count no more than the rest of it.
				all.kept[cluster] = append(all.kept[cluster], carried(w.children[cluster])...)
			}
			if deploying.Has(s.name) && len(p.parts) > 0 {
				all.clusters.Insert(cluster)
			}
		}
	}
	return all
}

// parts returns what a cluster's child should carry. Where two steps give it
// one component, the later wins.
func (all wanted) parts(cluster string, existing *v1beta1.Application) (parts []child.Part, namespaces []string) {
	byName := map[string]child.Part{}
	if existing != nil {
		for _, part := range child.Parts(existing) {
			if all.keepAll || slices.Contains(all.kept[cluster], part.Component.Name) {
				byName[part.Component.Name] = part
			}
		}
	}
	for _, s := range all.deploying {
		for _, part := range s.placements[cluster].parts {
			byName[part.Component.Name] = part
		}
		namespaces = append(namespaces, s.placements[cluster].needed...)
	}
	return slices.Collect(maps.Values(byName)), sets.List(sets.New(namespaces...))
}
