package rollout

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// checkMilestones expects a decision to record each new result, and no result that the history does not have.
func checkMilestones(before, after Record) error {
	if len(after.History) == 0 {
		return nil
	}
	entry, reached := after.currentEntry(), map[v1alpha1.NotificationEvent]bool{}
	for i, m := range after.Milestones {
		if i > 0 && !m.Time.After(after.Milestones[i-1].Time.Time) {
			return fmt.Errorf("the milestones are out of order: %+v", after.Milestones)
		}
		if n := len(before.Milestones); n > 0 && !m.Time.After(before.Milestones[n-1].Time.Time) {
			continue
		}
		outcome, isResult := map[v1alpha1.NotificationEvent]v1alpha1.Outcome{
			v1alpha1.EventSucceeded: v1alpha1.OutcomeCompleted, v1alpha1.EventRolledBack: v1alpha1.OutcomeRolledBack,
		}[m.Event]
		if reached[m.Event] = true; m.Revision != entry.Revision || isResult && entry.Outcome != outcome {
			return fmt.Errorf("the milestone %+v contradicts the history's %+v", m, entry)
		}
	}
	sameRun := before.Run.Revision == after.Run.Revision
	completed := after.Run.Completed && len(after.Run.Steps) > 0 && (!sameRun || !before.Run.Completed)
	abandoned := after.hasRollback() && !after.Run.Rollback.Requested && (!sameRun || before.currentEntry().Outcome == v1alpha1.OutcomeInProgress)
	if completed && !reached[v1alpha1.EventSucceeded] || abandoned && !reached[v1alpha1.EventFailed] {
		return fmt.Errorf("%+v has no milestone", entry)
	}
	return nil
}

// expectMilestones compares the status's milestones, after the two of the scenario's first revision.
func (s scenario) expectMilestones(want ...string) {
	s.Helper()
	var got []string
	for _, m := range s.statuses["ship"].Milestones[2:] {
		words := slices.Concat([]string{m.Revision, string(m.Action), string(m.Event), m.RolledBackTo}, m.Clusters, m.Sets)
		if len(m.Unapproved) > 0 {
			words = append(words, "(unapproved)")
		}
		got = append(got, strings.Join(strings.Fields(strings.Join(words, " ")), " "))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		s.Errorf("-want, +got:\n%s", diff)
	}
}

func (s scenario) awaitReason(reason string) {
	s.Helper()
	s.await(reason, func() bool {
		return len(s.statuses["ship"].Conditions) > 0 && s.statuses["ship"].Conditions[0].Reason == reason
	})
}

func TestMilestonesOutlastAFailureARetryAndTheNextRevision(t *testing.T) {
	s := newScenario(t)
	step := &s.draft.steps[0]
	s.draft.broken, step.rollsBack, step.longDeadline, step.clusters = "a", true, false, []string{"a"}
	s.publish()
	s.awaitReason(v1alpha1.ReasonRolledBack)
	s.answerTo(v1alpha1.RolloutRequestSpec{Action: v1alpha1.ActionRetry})
	s.await("the second rollback", func() bool { return s.record.currentEntry().Outcome == v1alpha1.OutcomeRolledBack })
	s.draft.broken, step.longDeadline = "", true
	s.ship()
	s.expectMilestones(
		"app-v2 Started a", "app-v2 Failed app-v1 a", "app-v2 RolledBack app-v1",
		"app-v2 Started a", "app-v2 Failed app-v1 a", "app-v2 RolledBack app-v1",
		"app-v3 Started a", "app-v3 Succeeded a",
	)
}

func TestARequestedRollbackIsNoFailure(t *testing.T) {
	s := newScenario(t)
	s.draft.versions["web"]++
	s.ship()
	s.rollBackTo("app-v1")
	s.awaitReason(v1alpha1.ReasonRolledBack)
	s.expectMilestones("app-v2 Started a b", "app-v2 Succeeded a b", "app-v2 RolledBack app-v1")
}

func TestAnApprovalIsAskedForOnceByEachRevisionAndRestart(t *testing.T) {
	s := newScenario(t)
	s.draft.steps[0].clusters, s.draft.steps[0].gated = []string{"a", "d"}, true
	s.publish()
	s.awaitReason(v1alpha1.ReasonAwaitingApproval)
	s.answerTo(v1alpha1.RolloutRequestSpec{Action: v1alpha1.ActionPause})
	s.answerTo(v1alpha1.RolloutRequestSpec{Action: v1alpha1.ActionResume})
	s.awaitReason(v1alpha1.ReasonAwaitingApproval)
	s.expectMilestones("app-v2 Started a d", "app-v2 AwaitingApproval prod (unapproved)")

	s.publish()
	s.awaitReason(v1alpha1.ReasonAwaitingApproval)
	s.answerTo(v1alpha1.RolloutRequestSpec{Action: v1alpha1.ActionApprove, Set: gatedSet})
	s.awaitReason(v1alpha1.ReasonHealthy)
	s.answerTo(v1alpha1.RolloutRequestSpec{Action: v1alpha1.ActionRestart})
	s.awaitReason(v1alpha1.ReasonAwaitingApproval)
	s.expectMilestones(
		"app-v2 Started a d", "app-v2 AwaitingApproval prod",
		"app-v3 Started a d", "app-v3 AwaitingApproval prod", "app-v3 Succeeded a d", "app-v3 restart AwaitingApproval prod (unapproved)",
	)
}

func TestTheRunOfAnEarlierReleaseIsNotNews(t *testing.T) {
	s := newScenario(t)
	s.record.Milestones, s.record.Run.Reached = nil, nil
	if got := Decide(s.input()).Record.Milestones; len(got) > 0 {
		t.Errorf("want no milestones, got %+v", got)
	}
}
