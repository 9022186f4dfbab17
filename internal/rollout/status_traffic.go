package rollout

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

const returningTraffic = "moving all traffic back to the old revision"

// withTraffic returns a cluster's status with how it splits its traffic. A cluster whose users are on the old
// revision, or are being sent back to it, is not complete.
func (s *stepRollout) withTraffic(status v1alpha1.ClusterStatus) v1alpha1.ClusterStatus {
	if !s.Record.UsesTrafficSteps {
		return status
	}
	cluster := status.Name
	c, existing := s.Clusters[cluster], s.versionsOn(cluster)
	if ch := s.changes[cluster]; ch.recorded {
		existing = c.versionsOf(ch.put)
	}
	if c.asleep() {
		return s.withTrafficAsleep(status, existing)
	}
	split := slices.DeleteFunc(slices.Clone(existing), func(component v1alpha1.InventoryComponent) bool {
		// Just after the controller has restarted, only the previous status knows of a split.
		health := c.healthOf(component)
		return !health.Traffic.Split && (health.State != Unknown || status.Traffic == nil)
	})
	if len(split) == 0 {
		return status
	}
	ordered := allTraffic
	for _, component := range split {
		ordered = min(ordered, s.trafficOrder(cluster, component).Percent)
	}
	observed := c.trafficOf(split)
	switch {
	case observed.Split && observed.Percent >= 0:
		status.Traffic = &v1alpha1.TrafficStatus{Percent: int32(observed.Percent), NextStepAt: s.nextStepAt(cluster)}
	case observed.Split:
		status.Traffic = &v1alpha1.TrafficStatus{Percent: int32(observed.share())}
	}
	switch {
	case status.Reason == v1alpha1.ReasonCheckFailed && observed == ObservedTraffic{Split: true}:
		status.Message += "; " + oldRevisionServes
	case status.State != v1alpha1.ClusterComplete:
	case ordered < allTraffic && observed.share() > 0:
		status.State, status.Reason, status.Message = v1alpha1.ClusterInProgress, v1alpha1.ReasonShiftingTraffic, returningTraffic
	case ordered < allTraffic:
		status.State, status.Reason, status.Message = v1alpha1.ClusterInProgress, v1alpha1.ReasonTrafficReturned, s.trafficReturnedMessage()
	case !observed.servesLatest():
		status.State, status.Reason, status.Message = v1alpha1.ClusterInProgress, v1alpha1.ReasonShiftingTraffic, "moving all traffic to the new revision"
	}
	return status
}

// withTrafficAsleep is withTraffic for a cluster that sleeps, from how it last split its traffic.
func (s *stepRollout) withTrafficAsleep(status v1alpha1.ClusterStatus, existing []v1alpha1.InventoryComponent) v1alpha1.ClusterStatus {
	if status.State != v1alpha1.ClusterComplete {
		return status
	}
	for _, component := range existing {
		last, order := s.Clusters[status.Name].Sleep.lastSeen[component.ID()], s.trafficOrder(status.Name, component)
		switch {
		case !last.Split || order.Percent == allTraffic || order.Release:
		case last.ServesNew:
			status.State, status.Reason, status.Message = v1alpha1.ClusterInProgress, v1alpha1.ReasonShiftingTraffic, returningTraffic
			return status
		default:
			status.State, status.Reason, status.Message = v1alpha1.ClusterInProgress, v1alpha1.ReasonTrafficReturned, s.trafficReturnedMessage()
		}
	}
	return status
}

func (d *decision) trafficReturnedMessage() string {
	if d.isHalted() && !d.Record.hasRollback() {
		return "the rollout has halted, so " + oldRevisionServes + " until you run " + d.retryCommand()
	}
	return "the new revision has not passed a turn here, so " + oldRevisionServes
}

// withDepartedTraffic is like withTraffic, for a cluster that no step selects. No turn will move its traffic again.
func (d *decision) withDepartedTraffic(status v1alpha1.ClusterStatus, components []v1alpha1.InventoryComponent) v1alpha1.ClusterStatus {
	observed := d.Clusters[status.Name].trafficOf(components)
	if !observed.Split {
		return status
	}
	status.Traffic = &v1alpha1.TrafficStatus{Percent: int32(observed.share())}
	if !observed.servesLatest() {
		status.State, status.Message = v1alpha1.ClusterInProgress, status.Message+"; "+d.trafficReturnedMessage()
	}
	return status
}

// nextStepAt returns when the wait at a cluster's traffic step ends, or nil if it is not in one.
func (s *stepRollout) nextStepAt(cluster string) *metav1.Time {
	turn := s.Turns[cluster]
	if !inFlight(turn) || !turn.Stage.isTrafficStep() || turn.HealthySince.IsZero() || s.holdReason() != "" {
		return nil
	}
	return new(apiTime(s.Schedule.SoakEnd(turn)))
}
