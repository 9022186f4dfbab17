package rollout

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// checkSteering makes each request that the steering status describes, and compares the answer with it.
func (s *simulation) checkSteering() error {
	in := s.input()
	in.Application.Requests = nil
	result := Decide(in)
	decided, _ := json.Marshal(result.Record)
	steering := result.decision.steeringStatus()
	if !sameJSON(decided, result.Record) {
		return errors.New("the status has changed the record")
	}
	next := *s
	next.record = result.Record
	in = next.input()
	for name, inventory := range result.Inventories {
		c := in.Clusters[name]
		c.Inventory = inventory
		in.Clusters[name] = c
	}
	ask := func(spec requestSpec) answer {
		spec.Revision, spec.Precondition = s.latest().Name, &v1alpha1.Precondition{Sequence: steering.Sequence}
		in.Application.Requests = []Request{{"asked", spec}}
		return Decide(in).Record.Answers["asked"]
	}
	for action, p := range map[v1alpha1.Action]v1alpha1.Prospect{v1alpha1.ActionRetry: steering.Retry, v1alpha1.ActionRestart: steering.Restart} {
		a := ask(requestSpec{Action: action})
		if accepted := a.Answer == v1alpha1.AnswerAccepted; accepted != (p.Refusal == "") || p.Deferred && a.Answer != "" || a.Outdated {
			return fmt.Errorf("the status says %+v of %s, but the answer is %+v", p, action, a)
		}
		s.seen[fmt.Sprint(action, " ", a.Answer)]++
	}
	if len(steering.RollbackTargets) == 0 {
		return nil
	}
	if kept := result.Record.LastGood(s.latest().ID); kept != nil && !result.Record.hasRollback() && kept.Name() != steering.RollbackTargets[0] {
		return fmt.Errorf("the targets %v do not begin with the last good revision, %s", steering.RollbackTargets, kept.Name())
	}
	to := s.pick(steering.RollbackTargets)
	if a := ask(requestSpec{Action: v1alpha1.ActionRollback, To: to}); !strings.HasPrefix(a.Message, "rolling back") {
		return fmt.Errorf("%s is a target, but the answer is %+v", to, a)
	}
	s.seen["rollback Accepted"]++
	return nil
}

func TestTheSteeringStatusForetellsTheAnswers(t *testing.T) {
	const applications, ticks = 40, 120
	seen := map[string]int{}
	for seed := range uint64(applications) {
		s := newSimulation(seed, seen)
		for range ticks {
			s.randomEvent()
			if err := errors.Join(s.step(), s.checkSteering()); err != nil {
				t.Fatalf("seed %d, tick %d: %v", seed, s.tick, err)
			}
		}
	}
	for _, event := range []string{"retry Accepted", "retry Refused", "restart Accepted", "restart Refused", "rollback Accepted"} {
		if seen[event] < applications {
			t.Errorf("too few of %q for the simulation to show much: %v", event, seen)
		}
	}
}

func TestTheSteeringStatusShowsWhatTheReasonsHide(t *testing.T) {
	s := newScenario(t)
	s.answerTo(requestSpec{Action: v1alpha1.ActionPause})
	s.awaitObjects(v1alpha1.ReasonHealthy, "web", "settings", "db", "claim")
	s.await("the pause of a healthy rollout", func() bool { return s.steering().Paused && s.steering().PausedBy == "someone" })
	s.answerTo(requestSpec{Action: v1alpha1.ActionResume})

	step := &s.draft.steps[0]
	step.clusters = []string{"a", "d"}
	s.ship()
	step.clusters, step.gated, step.prune = []string{"a"}, true, true
	s.ship()
	s.await("a prune that needs approval", func() bool { return slices.Equal(s.steering().UnapprovedPrunes, []string{gatedSet}) })
}
