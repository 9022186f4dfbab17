package rollout

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

const oldRevisionServes = "all traffic goes to the old revision"

// checkStatuses returns the state of each check that a stage runs.
func (f stageFacts) checkStatuses(stage Stage) []v1alpha1.CheckStatus {
	var statuses []v1alpha1.CheckStatus
	for _, check := range f.checksAt(stage) {
		result := f.resultOf(stage, check)
		status := v1alpha1.CheckStatus{
			Name: check.Name, State: v1alpha1.CheckRunning, Value: result.Value, Limit: check.Limit, Message: result.Message,
			Passes: int32(result.Passes), Failures: int32(result.Failures),
		}
		switch {
		case check.Name == stage.FailedCheck || check.Failed(result):
			status.State = v1alpha1.CheckFailed
		case result.Verdict == Inconclusive || result.MeasuredAt.After(result.JudgedAt):
			status.State = v1alpha1.CheckWaiting
		case check.Passed(result):
			status.State = v1alpha1.CheckPassed
		}
		statuses = append(statuses, status)
	}
	return statuses
}

// describeCheck returns a check's last value beside its limit, and why it has no newer one.
func describeCheck(check v1alpha1.CheckStatus) string {
	value := fmt.Sprintf("%s (limit: %s)", cmp.Or(check.Value, "no result"), check.Limit)
	return strings.TrimSuffix(value+": "+check.Message, ": ")
}

// withStage returns the status of a healthy cluster in its turn, with what the turn's stage is waiting for.
func (s *stepRollout) withStage(status v1alpha1.ClusterStatus) v1alpha1.ClusterStatus {
	turn, f := s.Turns[status.Name], s.observed[status.Name].Stages
	stage, end := turn.Stage, s.Schedule.SoakEnd(turn)
	until, share := end.UTC().Format(time.RFC3339), fmt.Sprintf("the new revision has %d%% of the traffic", stage.Percent)
	switch waiting := f.awaitsFirstStep(stage); {
	case waiting && !f.Observed.Split:
	case waiting && turn.Phase == TurnFailed:
		status.Message = fmt.Sprintf("healthy now, but %s until you run %s", oldRevisionServes, s.retryCommand())
	case waiting && s.isHalted():
		status.Reason, status.Message = v1alpha1.ReasonTrafficReturned, s.trafficReturnedMessage()
	case waiting:
		status.Reason, status.Message = v1alpha1.ReasonShiftingTraffic, "the new revision has no traffic yet"
	case turn.HealthySince.IsZero() && stage.isTrafficStep():
		status.Reason, status.Message = v1alpha1.ReasonShiftingTraffic, fmt.Sprintf("moving %d%% of the traffic to the new revision", stage.Percent)
	case turn.HealthySince.IsZero() && f.Observed.Split:
		status.Reason, status.Message = v1alpha1.ReasonShiftingTraffic, "moving all traffic to the new revision"
	case turn.HealthySince.IsZero():
	case s.awaitsChecks(turn, f):
		status.Reason, status.Message = v1alpha1.ReasonChecking, checkingMessage(f.checkStatuses(stage))
		if stage.isTrafficStep() {
			status.Message += "; " + share
		}
	case stage.isTrafficStep() && s.holdReason() != "":
		status.Reason, status.Message = v1alpha1.ReasonPaused, s.holdReason()+"; "+share
	case stage.isTrafficStep():
		status.Reason, status.Message = v1alpha1.ReasonShiftingTraffic, share+" until "+until
	default:
		status.Reason, status.Message = v1alpha1.ReasonSoaking, "healthy, and must stay healthy until "+until
	}
	return status
}

// awaitsChecks reports whether a stage could not end even if its wait were over.
func (s *stepRollout) awaitsChecks(turn Turn, f stageFacts) bool {
	if end := s.Schedule.SoakEnd(turn); !s.Now.Before(end) {
		return !f.checksPassed(turn.Stage, end)
	}
	return slices.ContainsFunc(f.checkStatuses(turn.Stage), func(c v1alpha1.CheckStatus) bool { return c.State != v1alpha1.CheckPassed })
}

// checkingMessage describes the checks that have not passed, or all if they only need a newer measurement.
func checkingMessage(checks []v1alpha1.CheckStatus) string {
	if left := slices.DeleteFunc(slices.Clone(checks), func(c v1alpha1.CheckStatus) bool { return c.State == v1alpha1.CheckPassed }); len(left) > 0 {
		checks = left
	}
	var parts []string
	for _, check := range checks {
		parts = append(parts, "check "+check.Name+": "+describeCheck(check))
	}
	return "waiting for " + strings.Join(parts, "; ")
}

// checkFailureMessage returns how a check failed a turn.
func (s *stepRollout) checkFailureMessage(cluster string) string {
	stage, f := s.Turns[cluster].Stage, s.observed[cluster].Stages
	message := "check " + stage.FailedCheck + " failed"
	if stage.isOrdered() {
		message += fmt.Sprintf(" at %d%% of the traffic", stage.Percent)
	}
	for _, check := range f.Checks {
		switch result := stage.Results[check.Name]; {
		case check.Name != stage.FailedCheck:
		case check.Failed(result):
			message += ": " + describeCheck(v1alpha1.CheckStatus{Value: result.Value, Limit: check.Limit, Message: result.Message})
		default:
			message += fmt.Sprintf(": no result within %s (limit: %s): %s", s.Schedule.Deadline, check.Limit, cmp.Or(result.Message, "no measurement has finished"))
		}
	}
	return message
}

// clusterChecks returns the checks of a cluster's current stage, or of the stage in which one failed. Their
// series continue those of the previous status.
func (s *stepRollout) clusterChecks(cluster string, previous []v1alpha1.CheckStatus) []v1alpha1.CheckStatus {
	turn := s.Record.Run.Steps[s.Name].Turns[cluster]
	stopped := s.Record.hasRollback() || turn.Paused
	if turn.Stage.ChecksSince.IsZero() || stopped && turn.Stage.FailedCheck == "" {
		return nil
	}
	f := s.stageFactsFor(cluster, nil)
	statuses := f.checkStatuses(turn.Stage)
	for i, check := range f.checksAt(turn.Stage) {
		statuses[i].Series = f.seriesOf(turn.Stage, check, previous)
	}
	return statuses
}
