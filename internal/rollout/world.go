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
	"github.com/flotilla-oam/flotilla/internal/child"
	"github.com/flotilla-oam/flotilla/internal/problem"
	"github.com/flotilla-oam/flotilla/internal/reachability"
	"github.com/flotilla-oam/flotilla/internal/workflow"
)

// A world is everything that the decisions about one Application rest on.
type world struct {
	now time.Time
	// parent is nil once the Application is gone.
	parent *v1beta1.Application
	// latest is nil while the parent has no revision, and while it is being deleted.
	latest   *revision
	rollouts []*v1alpha1.ClusterSetRollout
	// children are by cluster.
	children map[string]*v1beta1.Application
	// leaving are clusters that the parent itself created and is removing.
	leaving sets.Set[string]
	reach   func(cluster string) reachability.Result
	// refused has, by cluster, why its child could not be written just now.
	refused map[string]error
}

// A revision is the parent's latest revision, planned for the present fleet.
type revision struct {
	name  string
	app   *v1beta1.Application
	steps []*step
	// effectful components are deployed by a mere check of their health, as helmchart is.
	effectful sets.Set[string]
}

type step struct {
	name       string
	deadline   time.Duration
	problems   problem.List
	placements map[string]placement
}

type placement struct {
	components []string
	parts      []child.Part
	// namespace is the target namespace.
	namespace string
	// needed are the namespaces to create if they are missing.
	needed   []string
	problems problem.List
}

// started reports whether a rollout's present revision has passed its checks.
func started(r *v1alpha1.ClusterSetRollout) bool {
	return r.Status.ObservedGeneration == r.Generation && r.Status.StartedAt != nil
}

// isLatest reports whether a rollout is of the parent's latest revision.
func (w world) isLatest(r *v1alpha1.ClusterSetRollout) bool {
	return w.latest != nil && r.Spec.Revision == w.latest.name
}

// hasStep reports whether the latest revision has a step of that name.
func (w world) hasStep(name string) bool {
	return w.latest != nil && slices.ContainsFunc(w.latest.steps, func(s *step) bool { return s.name == name })
}

// stepOf returns the step that a rollout of the latest revision points at.
func (w world) stepOf(r *v1alpha1.ClusterSetRollout) *step {
	if !w.isLatest(r) {
		return nil
	}
	if i := slices.IndexFunc(w.latest.steps, func(s *step) bool { return s.name == r.Spec.Step }); i >= 0 {
		return w.latest.steps[i]
	}
	return nil
}

// deploying reports whether a rollout may change clusters. It starts only when
// all of its plan is sound and the workflow has reached its step, so that
// nobody gets past a suspend step by writing a ClusterSetRollout. Once started,
// a problem can only come from the fleet, and holds up only its own cluster.
func (w world) deploying(r *v1alpha1.ClusterSetRollout) bool {
	s := w.stepOf(r)
	if s == nil || r.DeletionTimestamp != nil {
		return false
	}
	if started(r) {
		return true
	}
	phase := workflow.Statuses(w.parent)[s.name].Phase
	return len(s.problems) == 0 && (phase == workflowv1alpha1.WorkflowStepPhaseRunning || phase == workflowv1alpha1.WorkflowStepPhaseSucceeded)
}

// departed returns the clusters that a rollout has listed at this revision and
// no longer selects.
func (w world) departed(r *v1alpha1.ClusterSetRollout) []v1alpha1.ClusterStatus {
	s := w.stepOf(r)
	var listed []v1alpha1.ClusterStatus
	switch {
	case s == nil:
	case started(r):
		listed = slices.Clone(r.Status.Clusters)
	case w.hasRun(s):
		// The rollout was deleted, or restored without its status. Its list is lost.
		listed = w.unclaimed()
	}
	return slices.DeleteFunc(listed, func(c v1alpha1.ClusterStatus) bool {
		_, selected := s.placements[c.Name]
		return selected || w.children[c.Name] == nil || w.leaving.Has(c.Name)
	})
}

func (w world) hasRun(s *step) bool {
	return workflow.Statuses(w.parent)[s.name].Phase == workflowv1alpha1.WorkflowStepPhaseSucceeded
}

// unclaimed returns the clusters that have components which no step gives them.
func (w world) unclaimed() []v1alpha1.ClusterStatus {
	var clusters []v1alpha1.ClusterStatus
	for cluster, existing := range w.children {
		states := map[string]v1alpha1.ComponentState{}
		for _, name := range carried(existing) {
			if !slices.ContainsFunc(w.latest.steps, func(s *step) bool { return slices.Contains(s.placements[cluster].components, name) }) {
				states[name] = child.Observe(existing, name).State
			}
		}
		if len(states) > 0 {
			clusters = append(clusters, v1alpha1.ClusterStatus{Name: cluster, Revision: w.latest.name, Components: states})
		}
	}
	return clusters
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
