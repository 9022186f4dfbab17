// Package rollout deploys the plans of an Application's clusterset-deploy
// steps through child Applications, and reports on every cluster.
//
// The unit of work is the Application, not the ClusterSetRollout, because all
// of its steps share one child for each cluster.
package rollout

import (
	"slices"
	"time"

	workflowv1alpha1 "github.com/kubevela/workflow/api/v1alpha1"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/ledger"
	"github.com/flotilla-oam/flotilla/internal/reachability"
	"github.com/flotilla-oam/flotilla/internal/workflow"
)

// A world is everything that the decisions about one Application rest on.
type world struct {
	now time.Time
	// parent is nil once the Application is gone.
	parent *v1beta1.Application
	// latest is nil while the parent has no revision, and while it is being deleted.
	latest *revision
	// baseline is the last revision that completed before, if it may be needed.
	baseline *revision
	// missing names the definitions that the baseline needs and the hub no longer has.
	missing  []string
	ledger   *ledger.Ledger
	rollouts []*v1alpha1.ClusterSetRollout
	// requests are oldest first.
	requests []*v1alpha1.RolloutRequest
	// children are by cluster.
	children map[string]*v1beta1.Application
	// leaving are clusters that the parent itself created and is removing.
	leaving sets.Set[string]
	// detached are clusters that have a child and are no longer in the fleet.
	detached sets.Set[string]
	reach    func(cluster string) reachability.Result
	// healthInterval is for children whose parent does not set one.
	healthInterval time.Duration

	// tracks are the steps of the latest revision that are deploying, in order, and
	// fallback deploys the baseline. Both are set by advance.
	tracks   []*track
	fallback *track
	// refused has, by cluster, why its child could not be written just now.
	refused map[string]error
}

// started reports whether a rollout's present revision has passed its checks.
func started(r *v1alpha1.ClusterSetRollout) bool {
	return r.Status.ObservedGeneration == r.Generation && r.Status.StartedAt != nil
}

// isLatest reports whether a rollout is of the parent's latest revision.
func (w world) isLatest(r *v1alpha1.ClusterSetRollout) bool {
	return w.latest != nil && r.Spec.Revision == w.latest.name
}

// stepOf returns the step that a rollout of the latest revision points at.
func (w world) stepOf(r *v1alpha1.ClusterSetRollout) *step {
	if !w.isLatest(r) {
		return nil
	}
	return w.latest.step(r.Spec.Step)
}

// rolloutOf returns the rollout that points at a step of the latest revision, or nil.
func (w world) rolloutOf(s *step) *v1alpha1.ClusterSetRollout {
	return find(w.rollouts, func(r *v1alpha1.ClusterSetRollout) bool { return w.stepOf(r) == s && !isDeleted(r) })
}

// trackOf returns the track of a rollout that is deploying, or nil.
func (w world) trackOf(r *v1alpha1.ClusterSetRollout) *track {
	return find(w.tracks, func(t *track) bool { return t.step == w.stepOf(r) && !isDeleted(r) })
}

func find[T any](list []*T, is func(*T) bool) *T {
	if i := slices.IndexFunc(list, is); i >= 0 {
		return list[i]
	}
	return nil
}

// hasStarted reports whether a step of the latest revision has begun to deploy.
func (w world) hasStarted(s *step) bool {
	_, has := w.ledger.Run.Steps[s.name]
	return has
}

// deploying reports whether a step may change clusters. It starts only when all
// of its plan is sound and the workflow has reached it, so that nobody gets past
// a suspend step by writing a ClusterSetRollout. Once started, a problem can
// only come from the fleet.
func (w world) deploying(s *step) bool {
	if s.disabled || w.rolloutOf(s) == nil {
		return false
	}
	return w.hasStarted(s) || len(s.problems) == 0 && (w.isRunning(s) || w.hasRun(s))
}

func (w world) isRunning(s *step) bool {
	return workflow.Statuses(w.parent)[s.name].Phase == workflowv1alpha1.WorkflowStepPhaseRunning
}

// pruning reports whether what the latest revision does not want may go. Like
// KubeVela, we collect it only when the workflow has succeeded.
func (w world) pruning() bool { return workflow.Succeeded(w.parent) && w.ledger.Run.Completed }

// departed returns the clusters that a step has selected at this revision, and no longer does.
func (w world) departed(s *step) []string {
	if s.prune && !s.unsure() && w.pruning() {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(w.ledger.Run.Selected[s.name]), func(cluster string) bool {
		_, selected := s.placements[cluster]
		return selected || w.leaving.Has(cluster)
	})
}

func (w world) hasRun(s *step) bool {
	return workflow.Statuses(w.parent)[s.name].Phase == workflowv1alpha1.WorkflowStepPhaseSucceeded
}

// unclaimed names the components of a cluster that no step which selects it speaks for.
func (w world) unclaimed(cluster string) []string {
	names := carried(w.children[cluster])
	for _, s := range w.latest.steps {
		if _, selected := s.placements[cluster]; selected {
			names = without(names, s.components)
		}
	}
	return names
}

// carried names the components of a child, which may be nil.
func carried(existing *v1beta1.Application) []string {
	if existing == nil {
		return nil
	}
	names := make([]string, len(existing.Spec.Components))
	for i, component := range existing.Spec.Components {
		names[i] = component.Name
	}
	return names
}
