package rollout

import (
	"slices"
	"strings"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// A wait is why a cluster has not had its turn.
type wait struct {
	reason, message string
	// approvals lists the sets whose approval the cluster waits for.
	approvals []string
}

var awaitingTurn = wait{reason: v1alpha1.ReasonPending, message: "waiting for its turn"}

func awaitingApproval(sets []string) wait {
	return wait{v1alpha1.ReasonAwaitingApproval, "waiting for the approval of set " + strings.Join(sets, " and "), sets}
}

// notStartedWait returns what the clusters of a step that has not started are waiting for.
func (s *stepRollout) notStartedWait() wait {
	switch {
	case s.Disabled:
		return wait{reason: v1alpha1.ReasonDisabled, message: "the step has enable: false"}
	case len(s.Record.Run.Refused[s.Name]) > 0:
		return wait{reason: v1alpha1.ReasonHalted, message: "other clusters have refused the dry run"}
	case s.reached() && s.holdReason() != "":
		return wait{reason: v1alpha1.ReasonPaused, message: s.holdReason()}
	}
	return wait{reason: v1alpha1.ReasonPending, message: "the rollout has not started"}
}

// turnWait returns what a cluster without a turn is waiting for.
func (s *stepRollout) turnWait(cluster string) wait {
	switch {
	case s.Placements[cluster].Waiting != "":
		return wait{reason: v1alpha1.ReasonPending, message: s.Placements[cluster].Waiting}
	case s.isLastGood() && s.OutsideWindow[cluster]:
		return s.windowWait(cluster)
	case s.isLastGood():
		return awaitingTurn
	case s.Stopped:
		return wait{reason: v1alpha1.ReasonHalted, message: "other clusters have failed"}
	case s.invalidReason() != "":
		return wait{reason: v1alpha1.ReasonHalted, message: "the plan is no longer valid"}
	case s.holdReason() != "":
		return wait{reason: v1alpha1.ReasonPaused, message: s.holdReason()}
	case len(s.AwaitedSets) > 0:
		return gateWait(s.Schedule, s.Record.Run.Approved, cluster)
	case s.OutsideWindow[cluster] || s.Completed() && s.isClosed(cluster):
		return s.windowWait(cluster)
	}
	return awaitingTurn
}

func (d *decision) windowWait(cluster string) wait {
	return wait{reason: v1alpha1.ReasonOutsideWindow, message: d.closedWindow(cluster)}
}

// gateWait returns the approvals that a cluster is waiting for, or awaitingTurn if it needs none.
func gateWait(schedule Schedule, approved []string, cluster string) wait {
	for _, wave := range schedule.Waves {
		if gates := wave.Unapproved(approved); len(gates) > 0 && slices.Contains(wave.Clusters, cluster) {
			return awaitingApproval(gates)
		}
	}
	return awaitingTurn
}
