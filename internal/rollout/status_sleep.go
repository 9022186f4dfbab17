package rollout

import (
	"slices"
	"strings"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

func (c Cluster) sleepMessage() string { return "the cluster is " + c.Sleep.Describe() }

// asleepStatus returns a status whose health is not known, because the cluster sleeps or has just woken. What has
// been applied is complete, and its components are asleep instead of compliant.
func (c Cluster) asleepStatus(status v1alpha1.ClusterStatus) v1alpha1.ClusterStatus {
	status.State, status.Reason = v1alpha1.ClusterComplete, v1alpha1.ReasonWaking
	switch {
	case !c.asleep():
		status.Message = "starting again after its sleep: " + status.Message
	case c.Sleep.Phase == v1alpha1.PhaseWaking:
		status.Message = c.sleepMessage()
	default:
		status.Reason, status.Message = v1alpha1.ReasonAsleep, c.sleepMessage()
	}
	for name, state := range status.Components {
		if state == v1alpha1.ComponentNotApplied && c.asleep() {
			status.State = v1alpha1.ClusterInProgress
		} else if state != v1alpha1.ComponentCompliant || c.asleep() {
			status.Components[name] = v1alpha1.ComponentAsleep
		}
	}
	return status
}

// withFailedComponents returns a sleeping cluster's status with the components that had failed before it slept.
func (c Cluster) withFailedComponents(status v1alpha1.ClusterStatus, existing []v1alpha1.InventoryComponent) v1alpha1.ClusterStatus {
	for _, component := range existing {
		if c.Sleep.lastSeen[component.ID()].Unhealthy {
			status.Components[component.Name] = v1alpha1.ComponentNonCompliant
		}
	}
	return status
}

// withSleep returns the status of a cluster that is not complete, with its sleep. was is its previous status.
func (d *decision) withSleep(status, was v1alpha1.ClusterStatus) v1alpha1.ClusterStatus {
	c := d.Clusters[status.Name]
	_, needed := slices.BinarySearch(d.keepsAwake, status.Name)
	switch {
	case !c.asleep() || status.State == v1alpha1.ClusterComplete:
	case status.State == v1alpha1.ClusterFailed:
		// It failed before it slept, and the cause cannot be observed any more.
		if was.State == v1alpha1.ClusterFailed && strings.HasSuffix(status.Message, c.sleepMessage()) {
			status.Reason, status.Message = was.Reason, was.Message
		}
	case needed:
		if status.Message = "waking the cluster"; status.Reason != v1alpha1.ReasonRollingBack {
			status.Reason = v1alpha1.ReasonWaking
		}
	case !strings.HasSuffix(status.Message, c.sleepMessage()):
		status.Message += "; " + c.sleepMessage()
	}
	return status
}
