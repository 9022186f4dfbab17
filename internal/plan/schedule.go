package plan

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/flotilla-oam/flotilla/internal/rollout"
)

const defaultProgressDeadline = 10 * time.Minute

// These are the names of the waves that are not named after a set.
const (
	waveCanaries = "canaries"
	waveAll      = "all"
	waveOthers   = "others"
)

// Schedule divides the step's targets into waves. It takes the targets as Select returned them.
func (s *Step) Schedule(targets []Target) rollout.Schedule {
	strategy := s.Strategy
	schedule := rollout.Schedule{
		MaxFailures: scaled(strategy.MaxFailures, len(targets)),
		Soak:        durationOr(strategy.MinSuccessTime, 0),
		Deadline:    strategy.deadline(),
		Timeout:     durationOr(strategy.Timeout, 0),
	}
	canaries := rollout.Wave{Name: waveCanaries, MaxConcurrency: 1, Canary: true}
	for _, name := range strategy.Canaries {
		if slices.ContainsFunc(targets, func(t Target) bool { return t.Cluster.Name == name }) {
			canaries.Clusters = append(canaries.Clusters, name)
		}
	}
	if len(canaries.Clusters) > 0 {
		schedule.Waves = append(schedule.Waves, canaries)
	}
	for _, wave := range s.waves(targets) {
		switch {
		case strategy.MaxConcurrency != nil && strategy.Type == typePerGroup:
			wave.MaxConcurrency = scaled(strategy.MaxConcurrency, len(wave.Clusters))
		case strategy.MaxConcurrency != nil:
			wave.MaxConcurrency = scaled(strategy.MaxConcurrency, len(targets))
		case strategy.Type == typeProgressive:
			wave.MaxConcurrency = 1
		default:
			wave.MaxConcurrency = len(wave.Clusters)
		}
		if strategy.MaxConcurrency != nil || strategy.Type == typeProgressive {
			schedule.Limit = max(schedule.Limit, wave.MaxConcurrency)
		}
		schedule.Waves = append(schedule.Waves, wave)
	}
	return schedule
}

// waves groups the targets that are not canaries. Under ProgressivePerGroup, each set has its own wave, and clusters
// that are in no set come last. Under the other types, only sets that need approval have their own wave, and they
// come after all other clusters.
func (s *Step) waves(targets []Target) []rollout.Wave {
	sets, perGroup := s.sets(), s.Strategy.Type == typePerGroup
	if !perGroup {
		sets = slices.DeleteFunc(sets, func(set string) bool { return !slices.Contains(s.Strategy.ApproveBefore, set) })
	}
	waves, rest := make([]rollout.Wave, len(sets)), rollout.Wave{Name: waveAll}
	for _, t := range targets {
		if slices.Contains(s.Strategy.Canaries, t.Cluster.Name) {
			continue
		}
		wave := &rest
		for i, set := range sets {
			if slices.Contains(t.Cluster.Sets, set) {
				wave = &waves[i]
				wave.Name = set
			}
		}
		wave.Clusters = append(wave.Clusters, t.Cluster.Name)
		// A cluster in several sets is in the wave of the last one, but still needs the approval of the earlier ones.
		for _, set := range s.Strategy.ApproveBefore {
			if slices.Contains(t.Cluster.Sets, set) && !slices.Contains(wave.Gates, set) {
				wave.Gates = append(wave.Gates, set)
			}
		}
	}
	if perGroup {
		rest.Name = waveOthers
		waves = append(waves, rest)
	} else {
		waves = slices.Insert(waves, 0, rest)
	}
	return slices.DeleteFunc(waves, func(w rollout.Wave) bool { return len(w.Clusters) == 0 })
}

// sets returns the sets that the step's topologies list, in rollout order.
func (s *Step) sets() []string {
	var sets []string
	for _, t := range s.topologies {
		for _, set := range t.Sets {
			sets = append(slices.DeleteFunc(sets, func(earlier string) bool { return earlier == set }), set)
		}
	}
	return sets
}

// scaled returns the amount as a number. A percentage is taken of total and rounded up, and nil is zero.
func scaled(amount *intstr.IntOrString, total int) int {
	n, _ := intstr.GetScaledValueFromIntOrPercent(amount, total, true) // checkAmount has refused invalid amounts.
	return n
}

func durationOr(given *metav1.Duration, otherwise time.Duration) time.Duration {
	if given == nil {
		return otherwise
	}
	return given.Duration
}
