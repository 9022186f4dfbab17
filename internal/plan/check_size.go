package plan

import (
	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/input"
)

// maxSizeWithMargin is the largest status that a rollout may grow to as clusters join it. Without the margin, one
// cluster too many would fail all the others.
const maxSizeWithMargin = v1alpha1.MaxStatusEntriesSize + v1alpha1.MaxStatusEntriesSize/10

// checkSize refuses a step with so many targets that their status would not fit in one ClusterSetRollout. While
// withinMargin is true, a rollout that has already started can still serve them.
func (s *Step) checkSize(targets []Target) (problems input.Problems, withinMargin bool) {
	needed, waveOf := 0, map[string]string{}
	for _, wave := range s.Schedule(targets).Waves {
		needed += v1alpha1.WaveStatusSize(wave.Name, wave.Gates)
		for _, cluster := range wave.Clusters {
			waveOf[cluster] = wave.Name
		}
	}
	for _, t := range targets {
		needed += v1alpha1.ClusterStatusSize(t.Cluster.Name, s.app.Name, waveOf[t.Cluster.Name], t.Components) + s.progressSize(t)
	}
	if needed <= v1alpha1.MaxStatusEntriesSize || s.BuiltIn != nil {
		return nil, true
	}
	return input.Problems{input.ProblemAt(s.path.Child("policies"),
		"the status of %d clusters needs %d KiB, over the limit of %d, which holds about %d with these names and components; share them among several steps",
		len(targets), needed>>10, v1alpha1.MaxStatusEntriesSize>>10, len(targets)*v1alpha1.MaxStatusEntriesSize/needed)}, needed <= maxSizeWithMargin
}

// progressSize returns the bytes that a target's checks and traffic add to its status.
func (s *Step) progressSize(t Target) int {
	size := 0
	if s.Strategy.Traffic != nil {
		size = v1alpha1.TrafficStatusSize()
	}
	for _, check := range s.checks {
		copies := 1
		if check.Prometheus == nil {
			copies = len(t.Namespaces) * (1 + len(s.extraReplicaKeys[check.Component()]))
		}
		if check.AppliesTo(t.Cluster) {
			size += copies * v1alpha1.CheckStatusSize(check.Name, check.Limit())
		}
	}
	return size
}
