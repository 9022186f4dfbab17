package rollout

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/input"
)

// shippedChart returns a simulation whose first revision, of the chart db, has completed on cluster a in one step, and on b in the next.
func shippedChart(t *testing.T) *simulation {
	t.Helper()
	s := newSimulation(0, map[string]int{})
	s.revisions, s.draft.steps = nil, []draftStep{
		{name: "staging", clusters: []string{"a"}, components: []string{"db"}, longDeadline: true},
		{name: "prod", clusters: []string{"b"}, components: []string{"db"}, longDeadline: true},
	}
	s.publish()
	s.replan(s.latest(), nil)
	if s.idle(t); !s.record.Run.Completed {
		t.Fatal("the first revision did not complete")
	}
	return s
}

// replan plans a revision from the draft again. With problems, planning fails instead.
func (s *simulation) replan(r *Revision, problems input.Problems) {
	for i, step := range r.Steps {
		step.Charts, step.Problems = []string{"db"}, problems
		for cluster := range step.Placements {
			p := s.place(s.draft.steps[i], cluster)
			if len(problems) > 0 {
				p.Components, p.Content, p.Problems = nil, "", problems
			}
			step.Placements[cluster] = p
		}
	}
}

// idle lets time pass, with nobody doing anything.
func (s *simulation) idle(t *testing.T) {
	t.Helper()
	for range 40 {
		if err := s.step(); err != nil {
			t.Fatal(err)
		}
	}
}

func (s *simulation) digestOn(cluster string) string {
	return s.clusters[cluster].inventory.Components[0].Digest
}

func TestAChartThatCannotBePlannedAgainChangesNothingOnceItCan(t *testing.T) {
	s := shippedChart(t)
	s.crash()
	s.replan(s.latest(), input.Problems{{Message: "the registry is down", Clusters: []string{"a", "b"}}})
	s.idle(t)
	if got := s.statuses["staging"].Summary; got != (v1alpha1.RolloutSummary{Total: 1, Complete: 1}) {
		t.Errorf("the cluster runs the revision, and the status says %+v", got)
	}
	s.draft.versions["db"]++
	s.replan(s.latest(), nil)
	if changed := Decide(s.input()).Inventories; len(changed) > 0 {
		t.Errorf("clusters change with no new revision: %v", changed)
	}
}

func TestAChartThatRendersDifferentlyStaysUntilTheNextRevision(t *testing.T) {
	s := shippedChart(t)
	first := s.digestOn("b")
	s.draft.versions["db"]++
	s.replan(s.latest(), nil)

	s.draft.broken = "a"
	s.publish()
	s.replan(s.latest(), nil)
	s.idle(t)
	if diff := cmp.Diff([]string{s.latest().placement("a").Content, first}, []string{s.digestOn("a"), s.digestOn("b")}); diff != "" {
		t.Errorf("staging has not passed, so prod must stay as it is (-want +got):\n%s", diff)
	}
}
