package rollout

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// A stageScenario is a scenario whose Service web has been installed on a and b, with checks and traffic steps.
type stageScenario struct {
	scenario
	model *stageModel
}

func newStageScenario(t *testing.T) stageScenario {
	s := newSimulation(1, map[string]int{})
	scene := stageScenario{scenario{s, t}, withStages(s, draftStep{name: "ship", clusters: []string{"a", "b"}, components: []string{"web"}})}
	scene.ship()
	return scene
}

// release publishes a new version of web, which fails on the given clusters from 10% of the traffic.
func (s stageScenario) release(failsOn ...string) {
	s.draft.versions["web"]++
	for _, cluster := range failsOn {
		s.model.spoil(cluster, "web", 10)
	}
	s.publish()
}

// tolerateFailureOnA completes app-v2, which fails on a.
func (s stageScenario) tolerateFailureOnA() {
	s.Helper()
	s.model.maxFailures = 1
	s.release("a")
	s.expect("a CheckFailed 0%", "b Healthy")
}

func (s stageScenario) statusOf(cluster string) v1alpha1.ClusterStatus {
	for _, c := range s.statuses["ship"].Clusters {
		if c.Name == cluster {
			return c
		}
	}
	return v1alpha1.ClusterStatus{}
}

// expect waits until each cluster is described as given: by its name, its reason and, if it is split, its share.
func (s stageScenario) expect(want ...string) {
	s.Helper()
	if err := s.runUntil(func() error {
		for _, line := range want {
			got := line[:2] + s.statusOf(line[:1]).Reason
			if percent, split := s.model.share(line[:1], "web"); split {
				got += fmt.Sprintf(" %d%%", percent)
			}
			if got != line {
				return fmt.Errorf("got %q, want %q: %+v", got, line, s.statuses["ship"])
			}
		}
		return nil
	}); err != nil {
		s.Fatal(err)
	}
}

// idle runs for longer than any deadline or wait.
func (s stageScenario) idle() {
	s.Helper()
	until := s.tick + 25
	s.await("time to pass", func() bool { return s.tick >= until })
}

func (s stageScenario) says(text, want string) {
	s.Helper()
	if !strings.Contains(text, want) {
		s.Errorf("got %q, want it to contain %q", text, want)
	}
}

func (s stageScenario) ask(spec v1alpha1.RolloutRequestSpec, want string) {
	s.Helper()
	a := s.answerTo(spec)
	s.says(string(a.Answer)+": "+a.Message, want)
}

func (s stageScenario) do(action v1alpha1.Action, want string) {
	s.Helper()
	s.ask(v1alpha1.RolloutRequestSpec{Action: action}, want)
}

func (s stageScenario) entry() v1alpha1.RevisionRecord { return *s.record.currentEntry() }

func TestChecksAndTrafficSteps(t *testing.T) {
	for name, play := range map[string]func(s stageScenario){
		"a good release holds its traffic until every cluster has passed": func(s stageScenario) {
			s.release()
			s.expect("a Checking 10%", "b Pending")
			s.expect("a Healthy 100%", "b Checking 50%")
			s.expect("a Healthy", "b Healthy")
			s.idle()
			stored, _ := json.Marshal(s.record)
			if s.idle(); !sameJSON(stored, s.record) || strings.Contains(string(stored), `"stage"`) || len(s.record.Holding) > 0 {
				s.Errorf("want a small record that stays as it is, got %s", stored)
			}
			if checks := s.entry().Checks; len(checks) != 2 || checks[1].State != v1alpha1.CheckPassed || checks[1].Value != "100% succeed" {
				s.Errorf("want both checks in the history, got %+v", checks)
			}
		},
		"a halt returns all traffic, and a retry gives it back": func(s stageScenario) {
			s.release("b")
			s.expect("a TrafficReturned 0%", "b CheckFailed 0%")
			s.idle()
			s.says(s.statusOf("b").Message, "check errors failed at 10% of the traffic: 50% succeed (limit: at least 99% succeed); all traffic goes to the old")
			s.says(fmt.Sprint(s.entry().Checks), "errors Failed 50% succeed")
			s.do(v1alpha1.ActionPromote, "Refused: revision app-v2 has halted")
			clear(s.model.failsAt)
			s.do(v1alpha1.ActionRetry, "Accepted")
			s.expect("a Healthy 100%", "b Checking 0%")
			s.expect("a Healthy", "b Healthy")
			if slices.ContainsFunc(s.entry().Checks, func(c v1alpha1.CheckRecord) bool { return c.State != v1alpha1.CheckPassed }) {
				s.Errorf("the history still has the failure: %+v", s.entry().Checks)
			}
		},
		"a rollback keeps the check that caused it": func(s stageScenario) {
			s.draft.steps[0].rollsBack = true
			s.release("b")
			s.expect("a RolledBack", "b RolledBack")
			s.says(s.statusOf("b").Message, "failed at app-v2: check errors failed")
			s.says(fmt.Sprint(s.statusOf("b").Checks), "errors Failed 50% succeed at least 99% succeed")
			s.do(v1alpha1.ActionRestart, "Accepted")
		},
		"a check without data fails at the deadline": func(s stageScenario) {
			s.model.silent = "a"
			s.release()
			s.await("a measurement", func() bool { return strings.Contains(s.statusOf("a").Message, "too few requests") })
			s.expect("a CheckFailed 0%", "b Halted")
			s.says(s.statusOf("a").Message, "no result within 20m0s (limit: at least 99% succeed): too few requests")
		},
		"a revision that only loosens a failed check runs the stages again": func(s stageScenario) {
			s.release("a")
			s.expect("a CheckFailed 0%")
			s.model.lenient = true
			s.publish()
			s.expect("a Checking 10%")
			s.expect("a Healthy", "b Healthy")
		},
		"a revision that only tightens a check runs it": func(s stageScenario) {
			s.model.lenient = true
			s.release("b")
			s.expect("a Healthy", "b Healthy")
			s.model.lenient = false
			s.publish()
			s.expect("a Healthy", "b CheckFailed")
		},
		"a tolerated failure stays on the old revision, and cannot be restarted": func(s stageScenario) {
			s.tolerateFailureOnA()
			s.do(v1alpha1.ActionRestart, "Refused: the traffic of a is pinned")
			s.ask(v1alpha1.RolloutRequestSpec{Action: v1alpha1.ActionRestart, Cluster: "b"}, "Accepted")
			s.publish()
			s.expect("a Checking 10%")
		},
		"a rollback gives no traffic to a revision where it had failed": func(s stageScenario) {
			s.tolerateFailureOnA()
			s.draft.steps[0].rollsBack, s.model.maxFailures = true, 0
			s.release("b")
			s.expect("a RollbackFailed 0%", "b RolledBack")
			s.crash()
			s.idle()
			s.expect("a RollbackFailed 0%", "b RolledBack")
			s.says(s.statusOf("a").Message, "app-v2 had failed here, so the rollback gives it no traffic")
			s.says(s.statuses["ship"].Conditions[0].Message, "on every cluster except a")
			s.says(s.model.routes["a"]["web"].stable, "web.web.0")
			s.ask(v1alpha1.RolloutRequestSpec{Action: v1alpha1.ActionRollback, To: "app-v1"}, "Accepted")
			s.expect("a RolledBack", "b RolledBack")
		},
		"nor does a rollback from a revision that has completed": func(s stageScenario) {
			s.tolerateFailureOnA()
			s.release()
			s.await("the next revision", func() bool { return s.record.HasCompleted("app-v3") })
			s.expect("a Healthy", "b Healthy")
			request := Request{UID: "dry", RolloutRequestSpec: v1alpha1.RolloutRequestSpec{Action: v1alpha1.ActionRollback, Revision: "app-v3"}}
			s.says(fmt.Sprint(DryRun(s.input(), request).Notes), "the rollback will fail on a (app-v2 had failed here")
			s.do(v1alpha1.ActionRollback, "Accepted")
			s.expect("a RollbackFailed 0%", "b RolledBack")
			s.release()
			s.expect("a Healthy", "b Healthy")
		},
		"a rollback gives traffic to a revision that has passed its retry": func(s stageScenario) {
			s.tolerateFailureOnA()
			clear(s.model.failsAt)
			s.do(v1alpha1.ActionRetry, "Accepted")
			s.expect("a Healthy", "b Healthy")
			s.release()
			s.expect("a Checking 10%")
			s.do(v1alpha1.ActionRollback, "Accepted")
			s.expect("a RolledBack")
		},
		"a later step's halt returns an earlier step's traffic": func(s stageScenario) {
			s.draft.steps = append(s.draft.steps, draftStep{name: "more", clusters: []string{"a"}, components: []string{"worker"}})
			s.model.spoil("a", "worker", 0)
			s.release()
			s.expect("a TrafficReturned 0%", "b TrafficReturned 0%")
			s.says(s.statuses["ship"].Conditions[0].Reason, v1alpha1.ReasonTrafficReturned)
		},
		"a later step runs its checks when only an earlier step's component changes": func(s stageScenario) {
			s.draft.steps = append(s.draft.steps, draftStep{name: "more", clusters: []string{"a"}, components: []string{"worker"}})
			s.ship()
			s.release()
			s.await("the later step's checks", func() bool { return !s.record.Run.Steps["more"].Turns["a"].Stage.ChecksSince.IsZero() })
			s.await("the revision", func() bool { return s.record.Run.Completed })
		},
		"a cluster that excludes every component is still judged": func(s stageScenario) {
			s.draft.steps[0].clusters, s.model.silent = []string{"a", "c"}, "c"
			s.release()
			placements := s.latest().Steps[0].Placements
			placements["c"] = Placement{Namespaces: []string{"ns"}, Checks: placements["c"].Checks}
			s.expect("c CheckFailed")
			s.model.silent = ""
			s.do(v1alpha1.ActionRetry, "Accepted")
			s.expect("c Checking")
			s.expect("a Healthy", "c Healthy")
		},
		"a cluster that is resumed after completion runs its checks": func(s stageScenario) {
			s.ask(v1alpha1.RolloutRequestSpec{Action: v1alpha1.ActionPause, Cluster: "a"}, "Accepted")
			s.ask(v1alpha1.RolloutRequestSpec{Action: v1alpha1.ActionResume, Cluster: "a"}, "Accepted")
			s.expect("a Checking", "b Healthy")
			s.expect("a Healthy", "b Healthy")
		},
		"a later step with the same component takes over its traffic": func(s stageScenario) {
			s.draft.steps = append(s.draft.steps, draftStep{name: "more", clusters: []string{"a"}, components: []string{"web"}, gated: true})
			s.release()
			s.await("the second step", func() bool { return inFlight(s.record.Run.Steps["more"].Turns["a"]) })
			s.await("the revision", func() bool {
				if percent, _ := s.model.share("a", "web"); percent < allTraffic {
					s.Fatalf("a went back to %d%%", percent)
				}
				return s.record.Run.Completed
			})
		},
		"a new revision ends a step, but not a cluster's hold": func(s stageScenario) {
			s.release()
			s.expect("a Healthy 100%", "b Checking 50%")
			s.do(v1alpha1.ActionPause, "Accepted")
			s.release()
			s.idle()
			s.expect("a Paused 100%", "b Paused 0%")
			s.do(v1alpha1.ActionResume, "Accepted")
			s.expect("a Healthy", "b Healthy")
		},
		"a user rolls back in mid-step, in a closed window": func(s stageScenario) {
			s.release()
			s.expect("a Healthy 100%", "b Checking 10%")
			s.model.frozen = []string{"a", "b"}
			s.do(v1alpha1.ActionRollback, "Accepted")
			s.expect("a RolledBack", "b RolledBack")
			s.do(v1alpha1.ActionBypass, "Refused: revision app-v2 has been rolled back")
		},
		"a user rolls back after completion": func(s stageScenario) {
			s.release()
			s.expect("a Healthy", "b Healthy")
			s.do(v1alpha1.ActionRollback, "Accepted")
			s.expect("a RolledBack", "b RolledBack")
		},
		"a paused rollout stays at its step": func(s stageScenario) {
			s.release()
			s.expect("a Checking 10%")
			s.do(v1alpha1.ActionPause, "Accepted")
			s.idle()
			s.expect("a Paused 10%")
		},
		"a halt returns the traffic of a paused cluster": func(s stageScenario) {
			s.release("b")
			s.expect("a Healthy 100%", "b Checking 0%")
			s.ask(v1alpha1.RolloutRequestSpec{Action: v1alpha1.ActionPause, Cluster: "a"}, "it still returns the traffic there")
			s.expect("a ClusterPaused 0%", "b CheckFailed 0%")
		},
		"a retry gives no traffic back in a closed window": func(s stageScenario) {
			s.release("b")
			s.expect("a TrafficReturned 0%", "b CheckFailed 0%")
			clear(s.model.failsAt)
			s.model.frozen = []string{"a"}
			s.do(v1alpha1.ActionRetry, "Accepted")
			s.idle()
			s.expect("a OutsideWindow 0%", "b Pending 0%")
			s.model.frozen = nil
			s.expect("a Checking 10%")
			s.expect("a Healthy", "b Healthy")
		},
		"a failed check outlasts a pause of its cluster": func(s stageScenario) {
			s.release("a")
			s.expect("a CheckFailed 0%")
			clear(s.model.failsAt)
			s.ask(v1alpha1.RolloutRequestSpec{Action: v1alpha1.ActionPause, Cluster: "a"}, "Accepted")
			s.ask(v1alpha1.RolloutRequestSpec{Action: v1alpha1.ActionResume, Cluster: "a"}, "Accepted")
			s.idle()
			s.expect("a CheckFailed 0%")
		},
		"a lost record gives no traffic, and repeats the stages": func(s stageScenario) {
			s.release()
			s.expect("a Checking 50%")
			s.record = Record{}.Rebuilt(s.input().Clusters, []CompletedRevision{{KeptRevision: s.record.Kept[0], Name: "app-v1", At: stageEpoch}})
			s.idle()
			s.expect("a Paused 0%")
			s.do(v1alpha1.ActionResume, "Accepted")
			s.expect("a Checking 10%")
		},
		"a cluster that gets other checks after completion runs them": func(s stageScenario) {
			p := s.latest().Steps[0].Placements["b"]
			p.Checks = p.Checks[1:]
			s.latest().Steps[0].Placements["b"], s.model.silent = p, "b"
			s.expect("a Healthy", "b Checking")
			s.expect("a Healthy", "b CheckFailed")
		},
		"a cluster that departs in mid-step returns its traffic": func(s stageScenario) {
			s.release()
			s.expect("b Checking 50%")
			s.draft.steps[0].clusters = []string{"a"}
			s.publish()
			s.idle()
			s.expect("a Healthy", "b Departed 0%")
			s.says(s.statusOf("b").Message, oldRevisionServes)
		},
		"orphaning leaves users only on checked revisions": func(s stageScenario) {
			s.release()
			s.expect("a Healthy 100%", "b Checking 50%")
			s.app.Deleting, s.app.Orphaning = true, true
			s.await("the orphaning", func() bool {
				return len(s.clusters["a"].inventory.Components)+len(s.clusters["b"].inventory.Components) == 0
			})
			if percent, _ := s.model.share("b", "web"); percent != 0 || len(s.model.pinned("a")) > 0 {
				s.Errorf("want a released and b at 0%%, got %+v", s.model.routes)
			}
		},
		"a promotion skips waits, but no check": func(s stageScenario) {
			s.do(v1alpha1.ActionPromote, "Refused: revision app-v1 has completed")
			s.model.soak = 5000 * stageTick
			s.release("b")
			s.expect("a Soaking 100%")
			s.do(v1alpha1.ActionPromote, "Accepted: skipped the current wait of a")
			s.expect("a Healthy 100%")
			s.ask(v1alpha1.RolloutRequestSpec{Action: v1alpha1.ActionPromote, Full: true}, "Accepted")
			s.expect("b CheckFailed 0%")
			s.says(s.statusOf("b").Message, "failed at 100% of the traffic")
			if actions := s.entry().Actions; len(actions) != 2 || !actions[1].Full {
				s.Errorf("want both promotions in the history, got %+v", actions)
			}
		},
		"a closed window holds a cluster without a timeout, until a bypass": func(s stageScenario) {
			s.model.frozen, s.model.timeout = []string{"b"}, 70*stageTick
			s.do(v1alpha1.ActionBypass, "Refused: revision app-v1 has completed")
			s.release()
			s.expect("a Healthy 100%", "b OutsideWindow")
			for range 3 {
				s.idle()
			}
			s.says(s.statuses["ship"].Conditions[0].Message, "waiting for the deployment window of b (DeploymentWindow freeze denies")
			s.do(v1alpha1.ActionPromote, "Refused: no cluster is waiting at a traffic step")
			s.ask(v1alpha1.RolloutRequestSpec{Action: v1alpha1.ActionBypass, Reason: "a hotfix"}, "Accepted")
			s.expect("a Healthy", "b Healthy")
			s.says(s.entry().Actions[0].Reason, "a hotfix")
			s.release()
			s.expect("b OutsideWindow")
		},
		"a closed window holds a restart and a prune": func(s stageScenario) {
			s.model.frozen = []string{"b"}
			s.do(v1alpha1.ActionRestart, "Accepted")
			s.expect("a Healthy", "b OutsideWindow")
			s.draft.steps[0].clusters, s.draft.steps[0].prune = []string{"a"}, true
			s.ship()
			s.idle()
			s.says(s.statusOf("b").Message, "to be pruned; DeploymentWindow freeze")
			s.do(v1alpha1.ActionBypass, "Accepted")
			s.await("the prune", func() bool { return s.clusters["b"].inventory.Empty() })
		},
	} {
		t.Run(name, func(t *testing.T) { play(newStageScenario(t)) })
	}
}

func TestAnObservationFromBeforeAnOrderBeginsNoStage(t *testing.T) {
	schedule := Schedule{Waves: []Wave{wave(1, "a")}, Deadline: deadline}
	state := StepProgress{Turns: map[string]Turn{"a": {
		Content: "v2", Phase: TurnRunning, Due: epoch.Add(deadline), Stage: Stage{Percent: 10, OrderedAt: epoch, Interval: deadline},
	}}}
	for age, begins := range map[int]bool{1: false, 0: true} {
		facts := clusterFacts{Content: "v2", HasContent: true, Health: turnHealthy, CheckedAt: epoch.Add(-seconds(age)), Stages: stageFacts{
			Traffic: TrafficSteps{Percents: []int{10}}, Observed: ObservedTraffic{Split: true, Percent: 10},
		}}
		turn := scheduleTurns(schedule, state, map[string]clusterFacts{"a": facts}, turnControls{}, epoch).Turns["a"]
		if turn.HealthySince.IsZero() == begins {
			t.Errorf("with an observation that is %d s older than the order, got %+v", age, turn)
		}
	}
}

func TestAStageWaitsForACheckWhoseSourceHasStoppedAnswering(t *testing.T) {
	schedule := Schedule{Waves: []Wave{wave(1, "a")}, Deadline: deadline}
	stage, now := Stage{ChecksSince: epoch, WatchedSince: epoch}, epoch.Add(deadline/2)
	for _, tc := range []struct {
		check Check
		last  Verdict
		want  TurnPhase
	}{
		{Check{Name: "home", HTTP: &HTTPCheck{}}, Inconclusive, TurnRunning},
		{Check{Name: "home", HTTP: &HTTPCheck{}}, WithinLimit, TurnPassed},
		{Check{Name: "orders", Prometheus: &PrometheusCheck{}}, Inconclusive, TurnRunning},
		{Check{Name: "smoke", Job: &JobCheck{}}, Inconclusive, TurnPassed},
	} {
		result := CheckResult{}.With(Measurement{Verdict: WithinLimit}, epoch).With(Measurement{Verdict: tc.last}, now)
		stages := stageFacts{Checks: []Check{tc.check}}
		stages.Measured = map[string]CheckResult{stages.checkID(stage, tc.check): result}
		state := StepProgress{Turns: map[string]Turn{"a": {Content: "v2", Phase: TurnRunning, Due: epoch.Add(deadline), HealthySince: epoch, Stage: stage}}}
		facts := clusterFacts{Content: "v2", HasContent: true, Health: turnHealthy, CheckedAt: now, Stages: stages}
		if got := scheduleTurns(schedule, state, map[string]clusterFacts{"a": facts}, turnControls{}, now).Turns["a"].Phase; got != tc.want {
			t.Errorf("%s, whose last verdict is %q: got %s, want %s", tc.check.Name, tc.last, got, tc.want)
		}
	}
}
