package rollout

import (
	"fmt"
	"slices"
	"testing"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// A scenario is a simulation with one step and no random events.
type scenario struct {
	*simulation
	*testing.T
}

func newScenario(t *testing.T) scenario {
	s := scenario{newSimulation(1, map[string]int{}), t}
	s.revisions, s.draft.steps = nil, []draftStep{{name: "ship", clusters: []string{"a", "b"}, components: []string{"web", "db"}, limit: 1, longDeadline: true}}
	s.ship()
	return s
}

func (s scenario) await(what string, done func() bool) {
	s.Helper()
	if err := s.runUntil(func() error {
		if !done() {
			return fmt.Errorf("timed out waiting for %s: %+v", what, s.statuses["ship"].Conditions)
		}
		return nil
	}); err != nil {
		s.Fatal(err)
	}
}

func (s scenario) ship() {
	s.Helper()
	s.publish()
	s.await("the revision", func() bool { return s.record.HasCompleted(s.latest().ID) && s.app.Workflow.Succeeded })
}

func (s scenario) answerTo(spec v1alpha1.RolloutRequestSpec) (a answer) {
	s.Helper()
	uid := s.send(spec)
	s.await("an answer", func() bool { a = s.record.Answers[uid]; return a.Answer != "" })
	return a
}

func (s scenario) rollBackTo(revision string) answer {
	s.Helper()
	return s.answerTo(v1alpha1.RolloutRequestSpec{Action: v1alpha1.ActionRollback, To: revision})
}

// awaitObjects waits until both clusters have some objects and no others, and the rollout is at rest.
func (s scenario) awaitObjects(reason string, names ...string) {
	s.Helper()
	s.await(fmt.Sprint(reason, " with ", names), func() bool {
		return len(s.statuses["ship"].Conditions) > 0 && s.statuses["ship"].Conditions[0].Reason == reason && !slices.ContainsFunc([]string{"a", "b"}, func(cluster string) bool {
			var has []string
			for ref := range s.clusters[cluster].objects {
				has = append(has, ref.Name)
			}
			return !slices.Equal(slices.Sorted(slices.Values(has)), slices.Sorted(slices.Values(names)))
		})
	})
}

// awaitObjectsOn waits until the rollout has the given reason, and a cluster has the given number of objects.
func (s scenario) awaitObjectsOn(cluster, reason string, objects int) {
	s.Helper()
	s.await(reason, func() bool {
		return s.statuses["ship"].Conditions[0].Reason == reason && len(s.clusters[cluster].objects) == objects
	})
}

func (s scenario) deploy(component string, objects ...string) {
	step := &s.draft.steps[0]
	step.components = without(step.components, []string{component})
	if delete(s.draft.components, component); len(objects) > 0 {
		s.draft.components[component], step.components = objects, append(step.components, component)
	}
}
