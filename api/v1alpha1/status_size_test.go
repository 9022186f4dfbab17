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
