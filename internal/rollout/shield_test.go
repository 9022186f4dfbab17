package rollout

import (
	"testing"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/input"
)

func TestARunningRevisionThatNewChecksRefuseIsKeptAndRepaired(t *testing.T) {
	s := shippedChart(t)
	before := s.digestOn("a")
	s.crash()
	s.replan(s.latest(), input.Problems{{Message: "the name is too long", Clusters: []string{"a", "b"}}})
	for _, step := range s.latest().Steps {
		step.Charts = nil
	}
	s.idle(t)
	if got := s.statuses["staging"].Summary; got != (v1alpha1.RolloutSummary{Total: 1, Complete: 1}) {
		t.Errorf("the cluster runs the revision, and the status says %+v", got)
	}
	result := Decide(s.input())
	if order, has := result.Orders["a"]; !has || order.ReadOnly || order.HubOnly {
		t.Errorf("the cluster is no longer repaired: %+v", result.Orders)
	}
	if len(result.Inventories) > 0 || s.digestOn("a") != before {
		t.Errorf("clusters change with no new revision: %v", result.Inventories)
	}
}

func TestAPlanChangedByAnUpgradeWaitsForTheClustersNextTurn(t *testing.T) {
	s := shippedChart(t)
	before, first := s.digestOn("b"), s.latest()
	replan := func(r *Revision) {
		s.replan(r, nil)
		for _, step := range r.Steps {
			step.Charts = nil
		}
	}
	s.crash()
	s.draft.versions["db"]++
	replan(first)
	s.record = Decide(s.input()).Record

	s.draft.broken = "a"
	s.publish()
	replan(s.latest())
	if s.idle(t); s.digestOn("b") != before {
		t.Errorf("staging has not passed, and prod has gone from %s to %s", before, s.digestOn("b"))
	}

	relabelled := first.Step("prod").Placements["b"]
	relabelled.Inputs = "other labels"
	first.Step("prod").Placements["b"] = relabelled
	if changed := Decide(s.input()).Inventories["b"].Components; len(changed) != 1 || changed[0].Digest != relabelled.Components[0].Digest {
		t.Errorf("prod's labels have changed, and it gets %+v", changed)
	}
}

// upgrade restarts the controller as a version of Flotilla that plans a revision differently, or refuses it.
func (s *simulation) upgrade(r *Revision, problems input.Problems) {
	s.crash()
	s.draft.broken = ""
	s.draft.versions["db"]++
	s.replan(r, problems)
	for _, step := range r.Steps {
		step.Charts = nil
	}
}

func TestAnUpgradeChangesNoClusterThatHasTheLastGoodRevision(t *testing.T) {
	breakStaging := func(s *simulation) {
		s.draft.broken = "a"
		s.publish()
	}
	for name, tc := range map[string]struct {
		cluster string
		before  func(*testing.T, *simulation)
	}{
		"EditedWhileTheControllerWasDown": {"b", func(_ *testing.T, s *simulation) { breakStaging(s) }},
		"WaitingItsTurn": {"b", func(t *testing.T, s *simulation) {
			breakStaging(s)
			s.idle(t)
		}},
		"RolledBack": {"a", func(t *testing.T, s *simulation) {
			breakStaging(s)
			s.idle(t)
			s.request(v1alpha1.ActionRollback)
			s.idle(t)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			s := shippedChart(t)
			want, first := s.digestOn(tc.cluster), s.latest()
			tc.before(t, s)
			s.upgrade(first, nil)
			for range 3 {
				result := Decide(s.input())
				if changed, has := result.Inventories[tc.cluster]; has && changed.Components[0].Digest != want {
					t.Fatalf("the cluster goes from %s to %s", want, changed.Components[0].Digest)
				}
				s.record = result.Record
				s.deliver(tc.cluster, result.Orders[tc.cluster])
			}
		})
	}
}

func TestARevisionThatNewChecksRefuseCanBeRolledBackTo(t *testing.T) {
	for name, refuse := range map[string]func(*simulation){
		"ForEachCluster": func(s *simulation) {
			s.upgrade(s.latest(), input.Problems{{Message: "a reference would break", Clusters: []string{"a", "b"}}})
		},
		"AsAWhole": func(s *simulation) {
			s.upgrade(s.latest(), input.Problems{{Message: "a placeholder is out of place"}})
			for _, step := range s.latest().Steps {
				step.InvalidSpec, step.Placements, step.Schedule.Waves = true, nil, nil
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := shippedChart(t)
			want, first := s.digestOn("a"), s.latest()
			refuse(s)
			s.idle(t)
			s.publish()
			if s.idle(t); !s.record.Run.Completed || s.digestOn("a") == want {
				t.Fatal("the second revision did not complete")
			}
			s.crash()
			s.send(v1alpha1.RolloutRequestSpec{Action: v1alpha1.ActionRollback, To: first.Name})
			s.idle(t)
			if outcome := s.record.currentEntry().Outcome; outcome != v1alpha1.OutcomeRolledBack {
				t.Errorf("the outcome is %s", outcome)
			}
			for _, cluster := range []string{"a", "b"} {
				if c := s.clusters[cluster]; s.digestOn(cluster) != want || !s.ready(cluster, c.inventory.Components[0].Objects[0]) {
					t.Errorf("cluster %s has %v, want %s", cluster, c.objects, want)
				}
			}
		})
	}
}
