package telemetry

import (
	"slices"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// NewlyFailedChecks returns the checks that have failed between two statuses of a cluster.
func NewlyFailedChecks(before, after v1alpha1.ClusterStatus) []v1alpha1.CheckStatus {
	var failed []v1alpha1.CheckStatus
	for _, check := range after.Checks {
		hadFailed := func(old v1alpha1.CheckStatus) bool {
			return old.Name == check.Name && old.State == v1alpha1.CheckFailed
		}
		if check.State == v1alpha1.CheckFailed && !slices.ContainsFunc(before.Checks, hadFailed) {
			failed = append(failed, check)
		}
	}
	return failed
}

// TrafficShifted reports whether the new revision's share of requests has changed between two statuses
// of a cluster. A share of 0 after no split at all is no change for users.
func TrafficShifted(before, after v1alpha1.ClusterStatus) bool {
	return after.Traffic != nil && trafficPercent(before) != trafficPercent(after)
}

func trafficPercent(c v1alpha1.ClusterStatus) int32 {
	if c.Traffic == nil {
		return 0
	}
	return c.Traffic.Percent
}
