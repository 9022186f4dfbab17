package rollout

import (
	"slices"
	"time"
)

// A Schedule is a step's rollout strategy, resolved for the current fleet.
type Schedule struct {
	// Waves run one after another. Each has at least one cluster, and no cluster is in two.
	Waves []Wave
	// Limit is the most clusters that may be in flight across all waves, or zero for no limit. It matters
	// when an earlier revision has left clusters in flight.
	Limit       int
	MaxFailures int
	// Soak is how long a cluster must stay healthy.
	Soak time.Duration
	// Deadline is how long a cluster may spend unhealthy during its turn.
	Deadline time.Duration
	// Timeout limits the duration of the whole rollout. Zero means no limit.
	Timeout time.Duration
}

// A Wave is a group of clusters that are deployed together.
type Wave struct {
	Name string
	// Clusters are in the order that they start.
	Clusters       []string
	MaxConcurrency int
	// Gates are the sets that must be approved first.
	Gates []string
	// Canary is true if the clusters must start strictly in order, and none may fail.
	Canary bool
}

// Unapproved returns the wave's gates that are not among the approved sets.
func (w Wave) Unapproved(approved []string) []string {
	return slices.DeleteFunc(slices.Clone(w.Gates), func(set string) bool { return slices.Contains(approved, set) })
}

// SoakEnd returns when a cluster will have been healthy for long enough, at the current stage of its turn.
func (s Schedule) SoakEnd(turn Turn) time.Time {
	end := turn.HealthySince.Add(s.Soak)
	if turn.Stage.isTrafficStep() {
		end = turn.HealthySince.Add(turn.Stage.Interval)
	}
	if promoted := turn.Stage.PromotedAt; !promoted.IsZero() && promoted.Before(end) {
		return laterOf(promoted, turn.HealthySince)
	}
	return end
}

// narrowSchedule returns the schedule for only the given clusters. It never tolerates the failure of all of them.
func narrowSchedule[T any](whole Schedule, clusters map[string]T) Schedule {
	schedule := whole
	schedule.Waves, schedule.MaxFailures = nil, min(whole.MaxFailures, max(0, len(clusters)-1))
	for _, wave := range whole.Waves {
		wave.Clusters = slices.DeleteFunc(slices.Clone(wave.Clusters), func(name string) bool {
			_, has := clusters[name]
			return !has
		})
		if len(wave.Clusters) > 0 {
			schedule.Waves = append(schedule.Waves, wave)
		}
	}
	return schedule
}

// strictestSchedule returns a schedule without waves that has the lowest limits and the longest deadline of the steps.
func strictestSchedule(steps []*Step) Schedule {
	var pace Schedule
	for i, s := range steps {
		pace.Deadline = max(pace.Deadline, s.Schedule.Deadline)
		if i == 0 || s.Schedule.MaxFailures < pace.MaxFailures {
			pace.MaxFailures = s.Schedule.MaxFailures
		}
		if limit := s.Schedule.Limit; limit > 0 && (pace.Limit == 0 || limit < pace.Limit) {
			pace.Limit = limit
		}
	}
	return pace
}
