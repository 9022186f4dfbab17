package v1alpha1

import (
	"strings"
	"testing"
)

func TestFitStatusDropsChecksBeforeClusters(t *testing.T) {
	const clusters = 1000
	var status ClusterSetRolloutStatus
	for range clusters {
		c := ClusterStatus{Name: "cluster", State: ClusterInProgress, Traffic: &TrafficStatus{Percent: 10}}
		for range 20 {
			c.Checks = append(c.Checks, CheckStatus{Name: "check", State: CheckWaiting, Message: strings.Repeat("x", 300)})
		}
		status.Clusters = append(status.Clusters, c)
	}
	status.Clusters[clusters-1].State = ClusterFailed

	FitStatus(&status)
	if size := encodedSize(status); size > maxStatusSize || len(status.Clusters) != clusters {
		t.Fatalf("want every cluster in at most %d bytes, got %d in %d", maxStatusSize, len(status.Clusters), size)
	}
	if failed := status.Clusters[clusters-1]; len(failed.Checks) != 20 || failed.Traffic == nil {
		t.Errorf("want the failed cluster to keep its checks and traffic, got %+v", failed)
	}
}

func TestFitStatusBoundsTheSeriesOfChecks(t *testing.T) {
	var status ClusterSetRolloutStatus
	for range 1000 {
		check := CheckStatus{Name: "check", State: CheckRunning, Series: &CheckSeries{Samples: make([]CheckSample, 20)}}
		status.Clusters = append(status.Clusters, ClusterStatus{Name: "cluster", Checks: []CheckStatus{check}})
	}
	failed := &status.Clusters[999].Checks[0]
	failed.State = CheckFailed

	FitStatus(&status)
	size := 0
	for _, c := range status.Clusters {
		if series := c.Checks[0].Series; series != nil {
			size += encodedSize(series)
		}
	}
	if size > maxSeriesSize || failed.Series == nil || status.Clusters[0].Checks[0].Series == nil {
		t.Errorf("want the failed check's series and the first in at most %d bytes, got %d and %+v", maxSeriesSize, size, failed)
	}
}
