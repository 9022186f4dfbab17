package rollout

import (
	"encoding/json"
	"maps"
	"testing"
)

// partlyPlanned returns an input in which a cluster's placements wait for a few ticks
// after each edit and each crash, and then for as long as the cluster stays down.
func (s *simulation) partlyPlanned(in Input) Input {
	if s.plannedAt == nil {
		return in
	}
	partly := func(whole *Revision) *Revision {
		if whole == nil {
			return nil
		}
		r := whole.Clone()
		for _, step := range r.Steps {
			for _, cluster := range s.fleet() {
				key := r.ID + "/" + cluster
				if _, asked := s.plannedAt[key]; !asked {
					s.plannedAt[key] = s.tick + s.IntN(4)
				}
				if p, selected := step.Placements[cluster]; selected && len(p.Problems) == 0 && s.tick < s.plannedAt[key] {
					p.Waiting, s.plannedAt[key] = "reading the cluster", max(s.plannedAt[key], s.clusters[cluster].downUntil)
					step.Placements[cluster] = p
					s.seen["waiting"]++
				}
			}
		}
		r.PropagateWaiting()
		return r
	}
	in.Latest, in.LastGood, in.Targets = partly(in.Latest), partly(in.LastGood), maps.Clone(in.Targets)
	for id, target := range in.Targets {
		in.Targets[id] = partly(target)
	}
	return in
}

func TestThePromisesHoldWhilePlansWaitForCharts(t *testing.T) {
	const applications = 120
	seen := map[string]int{}
	for seed := range uint64(applications) {
		s := newSimulation(seed, seen)
		s.plannedAt = map[string]int{}
		if err := s.run(); err != nil {
			record, _ := json.Marshal(s.record.Run)
			t.Fatalf("seed %d, tick %d: %v\nrun: %s\nplanned at: %v\ndraft: %+v", seed, s.tick, err, record, s.plannedAt, s.draft)
		}
	}
	for _, event := range []string{"waiting", "deletion by an edit", "deletion by a rollback"} {
		if seen[event] == 0 {
			t.Errorf("no simulation had any %s", event)
		}
	}
}
