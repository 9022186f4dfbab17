package v1alpha1

import (
	"encoding/json"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A rollout must fit in etcd, whose default limit for one object is 1.5 MiB.
const (
	// MaxStatusEntriesSize is the space for the entries of waves and clusters, not counting their messages and URLs.
	MaxStatusEntriesSize = 1280 << 10
	// maxStatusSize is the space for the whole status. The rest of the limit is for the metadata and the spec.
	maxStatusSize = 1472 << 10
	// maxSeriesSize is the space for the series of all checks. It is small, because they change with every measurement.
	maxSeriesSize = 64 << 10
)

// ClusterStatusSize returns the most bytes of MaxBareStatusSize that a cluster's entry can use.
func ClusterStatusSize(cluster, application, wave string, components []string) int {
	entry := ClusterStatus{
		Name: cluster, State: ClusterInProgress, Reason: ReasonAwaitingApproval,
		Revision: application + "-v9999", Wave: wave, Components: map[string]ComponentState{},
	}
	for _, name := range components {
		entry.Components[name] = ComponentNonCompliant
	}
	return encodedSize(entry)
}

// CheckStatusSize returns the most bytes that a check adds to a cluster's entry, not counting its value and message.
func CheckStatusSize(name, limit string) int {
	const many = 9999
	return encodedSize(CheckStatus{Name: name, State: CheckRunning, Limit: limit, Passes: many, Failures: many})
}

// TrafficStatusSize returns the most bytes that traffic steps add to a cluster's entry.
func TrafficStatusSize() int {
	traffic := &TrafficStatus{Percent: 100, NextStepAt: new(metav1.Unix(0, 0))}
	return encodedSize(ClusterStatus{Traffic: traffic}) - encodedSize(ClusterStatus{})
}

// WaveStatusSize returns the most bytes of MaxBareStatusSize that a wave's entry can use.
func WaveStatusSize(name string, gates []string) int {
	const many = 9999
	return encodedSize(WaveStatus{
		Name: name, MaxConcurrency: many, Unapproved: gates,
		Summary: RolloutSummary{Total: many, Complete: many, InProgress: many, Failed: many},
	})
}

// FitStatus truncates a status until it can be stored. Messages, URLs, checks and traffic share the space that the
// entries leave, and failed clusters get it first. Whole entries are dropped only for a step that is refused as
// too large. The series of checks are dropped before anything else.
func FitStatus(status *ClusterSetRolloutStatus) {
	fitSeries(status, maxSeriesSize)
	if encodedSize(status) <= maxStatusSize {
		return
	}
	fitSeries(status, 0)
	rest := *status
	rest.Waves, rest.CanaryClusters, rest.Clusters = nil, nil, nil
	room := maxStatusSize - encodedSize(rest)
	fits := func(bytes int) bool {
		if bytes > room {
			return false
		}
		room -= bytes
		return true
	}
	status.Waves = slices.DeleteFunc(status.Waves, func(w WaveStatus) bool { return !fits(encodedSize(w)) })
	lists := []*[]ClusterStatus{&status.CanaryClusters, &status.Clusters}
	for _, list := range lists {
		*list = slices.DeleteFunc(*list, func(c ClusterStatus) bool { return !fits(encodedSize(withoutDetails(c))) })
	}
	for _, state := range []ClusterState{ClusterFailed, ClusterInProgress, ClusterComplete} {
		for _, list := range lists {
			for i, c := range *list {
				if c.State == state && !fits(encodedSize(c)-encodedSize(withoutDetails(c))) {
					(*list)[i] = withoutDetails(c)
				}
			}
		}
	}
}

// fitSeries drops the series that do not fit in some bytes. Failed checks get the space first, and then canaries.
func fitSeries(status *ClusterSetRolloutStatus, room int) {
	clusters := status.AllClusters()
	for _, failed := range []bool{true, false} {
		for _, c := range clusters {
			for i, check := range c.Checks {
				if check.Series == nil || (check.State == CheckFailed) != failed {
					continue
				}
				if room > 0 {
					room -= encodedSize(check.Series)
				}
				if room <= 0 {
					c.Checks[i].Series = nil
				}
			}
		}
	}
}

func withoutDetails(c ClusterStatus) ClusterStatus {
	c.Message, c.URLs, c.Retained, c.DepartedNamespaces = "", nil, nil, nil
	c.Checks, c.Traffic = nil, nil
	return c
}

// encodedSize returns the size of a value as JSON, including the comma that follows it.
func encodedSize(value any) int {
	data, _ := json.Marshal(value) // A status is plain data.
	return len(data) + 1
}
