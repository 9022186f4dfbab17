package rollout

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"time"
)

// allTraffic is the percentage of a turn's last stage.
const allTraffic = 100

// A Stage is the part of a turn in which the new revision has one share of the traffic. A turn has one stage
// for each traffic step, and a last one with all traffic. The zero value is the only stage of a turn without
// traffic steps. In a turn with them, it means that the new revision gets no traffic yet.
type Stage struct {
	// Percent is the new revision's share, and OrderedAt is when it was ordered. An older observation does not count.
	Percent   int       `json:"percent,omitempty"`
	OrderedAt time.Time `json:"orderedAt,omitzero"`
	// Interval is the least duration of a traffic step.
	Interval time.Duration `json:"interval,omitempty"`
	// Unsplit is true if the traffic steps were left out, because there is no old revision to share the traffic with.
	Unsplit bool `json:"unsplit,omitempty"`
	// PromotedAt is when a user ended the stage's wait.
	PromotedAt time.Time `json:"promotedAt,omitzero"`
	// ChecksSince is when the checks began.
	ChecksSince time.Time `json:"checksSince,omitzero"`
	// WatchedSince is since when the stage could have ended, but for its checks and its wait. A restart of the
	// controller or a pause resets it, so that neither looks like a check without data.
	WatchedSince time.Time `json:"watchedSince,omitzero"`
	// Results has the checks' results, by name. It omits measurements that change no check's state.
	Results map[string]CheckResult `json:"results,omitempty"`
	// FailedCheck is the name of the check that failed the turn.
	FailedCheck string `json:"failedCheck,omitempty"`
}

// isOrdered reports whether the stage splits the traffic, or has done so and now gives all to the new revision.
func (s Stage) isOrdered() bool { return !s.OrderedAt.IsZero() }

// isTrafficStep reports whether another stage follows this one.
func (s Stage) isTrafficStep() bool { return s.isOrdered() && s.Percent < allTraffic }

// stageFacts is what the scheduler knows about the stages of one cluster's turn. The zero value is for a turn
// that needs only health and a soak.
type stageFacts struct {
	// Step is the name of the workflow step.
	Step   string
	Checks []Check
	// Digest identifies the checks together with the content that they judge. It is empty if there are no checks.
	Digest string
	// Measured is Cluster.CheckResults.
	Measured map[string]CheckResult
	Traffic  TrafficSteps
	Observed ObservedTraffic
	// Holding is true if the content has passed a turn, and still has all traffic from it.
	Holding bool
}

func (f stageFacts) hasTrafficSteps() bool { return len(f.Traffic.Percents) > 0 }

// awaitsFirstStep reports whether a turn with traffic steps has not begun any stage.
func (f stageFacts) awaitsFirstStep(stage Stage) bool {
	return f.hasTrafficSteps() && !stage.isOrdered() && !stage.Unsplit
}

// checksAt returns the checks that a stage runs.
func (f stageFacts) checksAt(stage Stage) []Check {
	if stage.isTrafficStep() && stage.Percent == 0 {
		return slices.DeleteFunc(slices.Clone(f.Checks), Check.needsUsers)
	}
	return f.Checks
}

func (f stageFacts) checkID(stage Stage, check Check) string {
	return fmt.Sprintf("%s/%s/%d/%d", f.Step, check.Name, stage.Percent, stage.ChecksSince.UnixNano())
}

// resultOf returns the latest result of a check in a stage. Once a check has failed the turn, the results are final.
func (f stageFacts) resultOf(stage Stage, check Check) CheckResult {
	stored := stage.Results[check.Name]
	measured, has := f.Measured[f.checkID(stage, check)]
	if !has || stage.FailedCheck != "" || measured.Passes < stored.Passes || measured.Failures < stored.Failures {
		return stored
	}
	return measured
}

// checkOrders returns the checks that must be measured for a turn.
func (f stageFacts) checkOrders(turn Turn, awaited bool) []CheckOrder {
	stage := turn.Stage
	if stage.ChecksSince.IsZero() || stage.FailedCheck != "" || turn.Paused {
		return nil
	}
	var orders []CheckOrder
	for _, check := range f.checksAt(stage) {
		orders = append(orders, CheckOrder{
			Check: check, ID: f.checkID(stage, check), Since: stage.ChecksSince, Result: stage.Results[check.Name], Awaited: awaited,
		})
	}
	return orders
}

// checkDue returns when a check fails for lack of a conclusive measurement. The time until its next
// measurement does not count, because a check's interval may be longer than the deadline.
func (f stageFacts) checkDue(stage Stage, check Check, deadline time.Duration) time.Time {
	return laterOf(stage.WatchedSince, f.resultOf(stage, check).JudgedAt.Add(check.Interval)).Add(deadline)
}

// checksPassed reports whether every check of a stage has passed, with a measurement that is recent at the end of its wait.
func (f stageFacts) checksPassed(stage Stage, waitEnd time.Time) bool {
	end := laterOf(waitEnd, stage.WatchedSince)
	return !slices.ContainsFunc(f.checksAt(stage), func(check Check) bool {
		result := f.resultOf(stage, check)
		return !check.Passed(result) || check.lacksData(result) || result.JudgedAt.Before(end.Add(-check.Interval))
	})
}

// digestChecks returns stageFacts.Digest. It is short, because the record has it for every cluster.
func digestChecks(content string, checks []Check) string {
	if len(checks) == 0 {
		return ""
	}
	encoded, _ := json.Marshal(checks) // Only NaN cannot be encoded, and no Application can contain it.
	sum := sha256.Sum256(append(encoded, content...))
	return hex.EncodeToString(sum[:6])
}

func laterOf(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
