package rollout

import (
	"fmt"
	"slices"
	"testing"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

type requestSpec = v1alpha1.RolloutRequestSpec

func (s scenario) steering() *v1alpha1.SteeringStatus { return s.statuses["ship"].Steering }

// bound returns a request whose precondition is the state that the status shows now.
func (s scenario) bound(spec requestSpec) requestSpec {
	s.Helper()
	s.await("the status", func() bool {
		return s.steering() != nil && s.steering().Sequence == s.record.Sequence && s.steering().ApplicationUID == s.record.Parent
	})
	now := s.steering()
	spec.Precondition = &v1alpha1.Precondition{ApplicationUID: now.ApplicationUID, Sequence: now.Sequence}
	if now.Waits != nil {
		spec.Precondition.WaitsStartedBy = &now.Waits.LastStartedAt
	}
	return spec
}

// expectOutdated expects a request to be refused for its precondition, and not to be recorded.
func (s scenario) expectOutdated(spec requestSpec) {
	s.Helper()
	before := len(s.record.currentEntry().Actions)
	if a := s.answerTo(spec); a.Answer != v1alpha1.AnswerRefused || !a.Outdated || len(s.record.currentEntry().Actions) > before {
		s.Errorf("want %s to be refused as outdated, got %+v and the history %+v", spec.Action, a, s.record.currentEntry().Actions)
	}
}

func TestPreconditions(t *testing.T) {
	pause, promote := requestSpec{Action: v1alpha1.ActionPause}, requestSpec{Action: v1alpha1.ActionPromote}
	for name, play := range map[string]func(s stageScenario){
		"of two equal requests in one decision, only the first takes effect": func(s stageScenario) {
			restart := s.bound(requestSpec{Action: v1alpha1.ActionRestart})
			first := s.send(restart)
			if a := s.answerTo(restart); !a.Outdated || s.record.Run.Restart.Request != first || len(s.entry().Actions) != 1 {
				s.Errorf("want only the first restart, got %+v and the history %+v", a, s.entry().Actions)
			}
		},
		"a new revision outdates even a pause": func(s stageScenario) {
			old := s.bound(pause)
			s.release()
			if s.expectOutdated(old); s.record.paused() {
				s.Error("the rollouts are paused")
			}
		},
		"so does another Application with the same name": func(s stageScenario) {
			old := s.bound(pause)
			s.record.Parent = "second"
			s.expectOutdated(old)
			s.ask(s.bound(pause), "Accepted")
		},
		"so does an automatic rollback": func(s stageScenario) {
			s.draft.steps[0].rollsBack = true
			s.release("b")
			s.expect("a Checking 10%")
			old := s.bound(requestSpec{Action: v1alpha1.ActionRetry})
			s.expect("a RolledBack", "b RolledBack")
			s.expectOutdated(old)
		},
		"progress, a refusal and a crash outdate nothing": func(s stageScenario) {
			s.release()
			old := s.bound(pause)
			s.expect("a Healthy", "b Healthy")
			s.do(v1alpha1.ActionRetry, "Refused")
			s.crash()
			s.ask(old, "Accepted")
		},
		"a promotion ends the wait that was shown": func(s stageScenario) {
			s.model.soak = 5000 * stageTick
			s.release()
			s.expect("a Soaking 100%")
			if got := s.steering().Promote; !slices.Equal(got.Clusters, []string{"a"}) {
				s.Errorf("want a to be waiting, got %+v", got)
			}
			shown := s.bound(promote)
			s.ask(shown, "Accepted: skipped the current wait of a")
			s.expect("b Soaking 100%")
			s.expectOutdated(shown)
		},
		"a promotion ends no later wait": func(s stageScenario) {
			s.model.soak = 5000 * stageTick
			s.release()
			s.await("a traffic step", func() bool { return s.steering() != nil && s.steering().Waits != nil })
			shown := s.bound(promote)
			s.expect("a Soaking 100%")
			s.expectOutdated(shown)
			s.idle()
			s.expect("a Soaking 100%")
		},
	} {
		t.Run(name, func(t *testing.T) { play(newStageScenario(t)) })
	}
}

func TestEveryActionIsRecordedWithItsUser(t *testing.T) {
	s := newStageScenario(t)
	s.draft.steps[0].gated = true
	var want []string
	take := func(spec requestSpec) {
		t.Helper()
		s.ask(s.bound(spec), "Accepted")
		want = append(want, string(spec.Action)+" by someone")
	}
	s.release("b")
	take(requestSpec{Action: v1alpha1.ActionPause})
	take(requestSpec{Action: v1alpha1.ActionResume})
	take(requestSpec{Action: v1alpha1.ActionApprove, Set: gatedSet})
	take(requestSpec{Action: v1alpha1.ActionPromote, Full: true})
	s.expect("b CheckFailed 0%")
	clear(s.model.failsAt)
	take(requestSpec{Action: v1alpha1.ActionRetry})
	s.expect("a Healthy", "b Healthy")
	take(requestSpec{Action: v1alpha1.ActionRestart})
	take(requestSpec{Action: v1alpha1.ActionRollback, To: "app-v1"})
	s.expect("a RolledBack", "b RolledBack")

	var got []string
	for _, a := range s.statuses["ship"].History[1].Actions {
		got = append(got, fmt.Sprint(a.Action, " by ", a.User))
	}
	if !slices.Equal(got, want) {
		t.Errorf("the history has %v, want %v", got, want)
	}
}
