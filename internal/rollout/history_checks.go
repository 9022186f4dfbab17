package rollout

import (
	"cmp"
	"maps"
	"slices"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// recordChecks adds the results of the step's checks to the run's history entry.
func (s *stepRollout) recordChecks() {
	for _, passed := range s.PassedStages {
		s.recordStage(passed.cluster, passed.stage, true)
	}
	for _, cluster := range slices.Sorted(maps.Keys(s.Turns)) {
		if stage := s.Turns[cluster].Stage; !stage.ChecksSince.IsZero() {
			s.recordStage(cluster, stage, false)
		}
	}
}

// recordStage keeps each result of a stage that is worse than the one in the history. An equally good result
// is kept only at the end of its stage, so that the record does not change with every measurement.
func (s *stepRollout) recordStage(cluster string, stage Stage, ended bool) {
	entry := s.Record.currentEntry()
	for _, status := range s.observed[cluster].Stages.checkStatuses(stage) {
		next := v1alpha1.CheckRecord{CheckStatus: status, Step: s.Name, Cluster: cluster}
		if stage.isOrdered() {
			next.TrafficPercent = new(int32(stage.Percent))
		}
		i := slices.IndexFunc(entry.Checks, func(r v1alpha1.CheckRecord) bool { return r.Step == s.Name && r.Name == status.Name })
		if i < 0 {
			entry.Checks = append(slices.Clip(entry.Checks), next)
			continue
		}
		before := entry.Checks[i]
		retried := before.Cluster == cluster && before.State == v1alpha1.CheckFailed && status.State != v1alpha1.CheckFailed
		if order := compareChecks(status, before.CheckStatus); order > 0 || order == 0 && ended || retried {
			entry.Checks = slices.Clone(entry.Checks)
			entry.Checks[i] = next
		}
	}
}

// compareChecks orders results by how much they say about a revision: a failed check most, then one with more
// failed measurements, then one that has come further.
func compareChecks(a, b v1alpha1.CheckStatus) int {
	states := []v1alpha1.CheckState{v1alpha1.CheckWaiting, v1alpha1.CheckRunning, v1alpha1.CheckPassed, v1alpha1.CheckFailed}
	byState := cmp.Compare(slices.Index(states, a.State), slices.Index(states, b.State))
	if a.State == v1alpha1.CheckFailed || b.State == v1alpha1.CheckFailed {
		return byState
	}
	return cmp.Or(cmp.Compare(a.Failures, b.Failures), byState)
}
