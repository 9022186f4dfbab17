package rollout

import (
	"slices"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// newSleepScenario returns a scenario whose first revision has completed, and whose cluster b has fallen asleep since.
func newSleepScenario(t *testing.T) (scenario, *sleepModel) {
	s := newScenario(t)
	m := s.withSleep()
	m.sleepy["b"] = true
	s.awaitAsleep()
	return s, m
}

func (s scenario) statusOfB() v1alpha1.ClusterStatus {
	status := s.statuses["ship"]
	for _, c := range status.AllClusters() {
		if c.Name == "b" {
			return c
		}
	}
	return v1alpha1.ClusterStatus{}
}

// awaitWithoutFailure is like await, but fails the test if a cluster is reported as failed meanwhile.
func (s scenario) awaitWithoutFailure(what string, done func() bool) {
	s.Helper()
	s.await(what, func() bool {
		if s.statuses["ship"].Summary.Failed > 0 {
			s.Fatalf("while waiting for %s, a cluster failed: %+v", what, s.statuses["ship"].Clusters)
		}
		return done()
	})
}

func (s scenario) awaitAsleep() {
	s.Helper()
	s.awaitWithoutFailure("b to sleep", func() bool {
		return s.sleep.states["b"].Phase == v1alpha1.PhaseAsleep && s.statusOfB().Reason == v1alpha1.ReasonAsleep && s.statuses["ship"].Summary.InProgress == 0
	})
}

func (s scenario) idle(ticks int) {
	s.Helper()
	until := s.tick + ticks
	s.awaitWithoutFailure("time to pass", func() bool { return s.tick >= until })
}

func (s scenario) expectWakes(want int) {
	s.Helper()
	if got := s.sleep.wakes["b"]; got != want {
		s.Errorf("b was woken %d times, want %d", got, want)
	}
}

func TestASleepingClusterIsCompleteButNotHealthy(t *testing.T) {
	s, _ := newSleepScenario(t)
	s.crash()
	s.idle(50)
	s.awaitAsleep()
	s.expectWakes(0)
	b, ready := s.statusOfB(), meta.FindStatusCondition(s.statuses["ship"].Conditions, v1alpha1.ConditionReady)
	if b.State != v1alpha1.ClusterComplete || b.Components["web"] != v1alpha1.ComponentAsleep || b.Revision != "app-v1" {
		t.Errorf("b is %+v", b)
	}
	if ready.Reason != v1alpha1.ReasonHealthy || ready.Message != "2 of 2 clusters complete (1 asleep)" {
		t.Errorf("Ready is %+v", ready)
	}
}

func TestARevisionThatChangesNothingWakesNobody(t *testing.T) {
	s, _ := newSleepScenario(t)
	s.ship()
	s.idle(20)
	s.expectWakes(0)
	if b := s.statusOfB(); b.Revision != "app-v2" || b.Reason != v1alpha1.ReasonAsleep {
		t.Errorf("b is %+v", b)
	}
}

func TestWakingCountsAgainstNoLimit(t *testing.T) {
	s, m := newSleepScenario(t)
	m.wakeTicks = 100
	s.draft.versions["web"]++
	s.publish()
	schedule := &s.latest().Steps[0].Schedule
	schedule.Deadline, schedule.Timeout = 30*time.Second, time.Minute
	// The approval comes so late that b has gone back to sleep after its dry run.
	schedule.Waves[1].Gates = []string{gatedSet}
	s.latest().Steps[0].ApproveBefore = []string{gatedSet}
	s.awaitWithoutFailure("b to wake for the dry run", func() bool { return s.statusOfB().Reason == v1alpha1.ReasonWaking })
	s.awaitWithoutFailure("b to sleep before its turn", func() bool {
		return m.states["b"].Phase == v1alpha1.PhaseAsleep && s.statusOfB().Reason == v1alpha1.ReasonAwaitingApproval
	})
	s.request(v1alpha1.ActionApprove)
	s.awaitWithoutFailure("the revision", func() bool { return s.record.HasCompleted(s.latest().ID) })
	s.awaitAsleep()
	s.expectWakes(2)
}

func TestWorkloadsHaveOnlySomeTimeToStartAfterASleep(t *testing.T) {
	s, m := newSleepScenario(t)
	for _, live := range s.clusters["b"].objects {
		s.neverReady["b"+live.digest] = true
	}
	m.sleepy["b"] = false
	s.awaitWithoutFailure("b to wake", func() bool { return m.states["b"].Phase == v1alpha1.PhaseAwake })
	s.idle(int(startupGrace/time.Second) - 2)
	if b := s.statusOfB(); b.Reason != v1alpha1.ReasonWaking {
		t.Errorf("within the grace, b is %+v", b)
	}
	if got, want := Decide(s.input()).Deadline, m.states["b"].Since.Add(startupGrace); !got.Equal(want) {
		t.Errorf("the next decision is at %s, want %s", got, want)
	}
	s.await("b to be unhealthy", func() bool { return s.statusOfB().State == v1alpha1.ClusterFailed })
}

func TestABadRevisionGetsNoGraceAndIsRolledBack(t *testing.T) {
	s, _ := newSleepScenario(t)
	s.draft.broken, s.draft.steps[0].rollsBack = "b", true
	s.publish()
	s.latest().Steps[0].Schedule.Deadline = 30 * time.Second
	s.awaitObjectsOn("b", v1alpha1.ReasonRolledBack, 4)
}

func TestRequestsAndRemovalsWakeTheCluster(t *testing.T) {
	hasWeb := func(s scenario) bool {
		return anyValue(s.clusters["b"].objects, func(live liveObject) bool { return live.digest == "web.web.0" })
	}
	for name, c := range map[string]struct {
		before, act func(scenario)
		done        func(scenario) bool
	}{
		"Rollback": {
			before: func(s scenario) { s.draft.versions["web"]++; s.ship(); s.awaitAsleep() },
			act:    func(s scenario) { s.rollBackTo("app-v1") },
			done:   hasWeb,
		},
		"Restart": {
			act: func(s scenario) { s.request(v1alpha1.ActionRestart) },
			done: func(s scenario) bool {
				return anyValue(s.clusters["b"].objects, func(live liveObject) bool { return live.stamp != "" })
			},
		},
		"Prune": {
			before: func(s scenario) { s.draft.steps[0].clusters = []string{"a"}; s.ship(); s.expectWakes(0) },
			act:    func(s scenario) { s.request(v1alpha1.ActionPrune) },
			done:   func(s scenario) bool { return !hasWeb(s) },
		},
		"Deletion": {
			act:  func(s scenario) { s.app.Deleting = true },
			done: func(s scenario) bool { return len(s.clusters["b"].objects) == 0 },
		},
	} {
		t.Run(name, func(t *testing.T) {
			s, m := newSleepScenario(t)
			if c.before != nil {
				c.before(s)
			}
			clear(m.wakes)
			c.act(s)
			s.awaitWithoutFailure("the change", func() bool { return c.done(s) })
			s.awaitWithoutFailure("b to sleep again", func() bool { return m.states["b"].Phase == v1alpha1.PhaseAsleep })
			s.idle(30)
			s.expectWakes(1)
		})
	}
}

func TestAVClusterThatIsBeingDeletedIsNotWoken(t *testing.T) {
	s, _ := newSleepScenario(t)
	s.app.Deleting = true
	in := s.input()
	b := in.Clusters["b"]
	b.Membership = Destroying
	in.Clusters["b"] = b
	result := Decide(in)
	if removal := result.Orders["b"].Removal; slices.Contains(result.decision.keepsAwake, "b") || len(removal.Forget) != 4 {
		t.Errorf("it keeps %v awake, and b's removal is %+v", result.decision.keepsAwake, removal)
	}
}

func TestAPlanWakesAClusterOnlyToReadFromIt(t *testing.T) {
	s, _ := newSleepScenario(t)
	s.publish()
	s.runWorkflow()
	s.latest().Steps[0].Placements["b"] = Placement{Waiting: "fetching the chart"}
	for _, reads := range []bool{false, true} {
		in := s.input()
		b := in.Clusters["b"]
		b.Sleep.AwaitedByPlan = reads
		in.Clusters["b"] = b
		result := Decide(in)
		if woken := slices.Contains(result.decision.keepsAwake, "b"); woken != reads || len(result.Record.Run.Steps) > 0 {
			t.Errorf("the plan reads from b: %t; b is woken: %t; started: %v", reads, woken, result.Record.Run.Steps)
		}
	}
}

func TestAFailureKeepsItsCauseDuringASleep(t *testing.T) {
	s, m := newSleepScenario(t)
	s.draft.broken = "b"
	s.publish()
	s.latest().Steps[0].Schedule.Deadline = 30 * time.Second
	s.await("b to fail", func() bool { return s.statusOfB().State == v1alpha1.ClusterFailed })
	object := &v1alpha1.ClusterSetRollout{Spec: v1alpha1.ClusterSetRolloutSpec{Step: "ship"}, Status: s.statuses["ship"]}
	failed := s.statusOfB()
	s.await("b to sleep", func() bool { return m.states["b"].Phase == v1alpha1.PhaseAsleep })
	s.statuses["ship"] = Decide(s.input()).Status(object)
	if b := s.statusOfB(); b.State != failed.State || b.Reason != failed.Reason || b.Message != failed.Message {
		t.Errorf("b was %+v, and is now %+v", failed, b)
	}
}

// newBrokenSleepScenario returns a scenario whose cluster b has broken after its turn, and then fallen asleep.
func newBrokenSleepScenario(t *testing.T) (scenario, *sleepModel) {
	s := newScenario(t)
	m := s.withSleep()
	s.neverReady["bweb.web.0"] = true
	// The simulation would take the status from before the next health check for a false one.
	for s.clusters["b"].observation.Components["ns/web"].State == Healthy {
		s.deliver("b", Order{})
	}
	s.await("b to fail", func() bool { return s.statusOfB().State == v1alpha1.ClusterFailed })
	m.sleepy["b"] = true
	s.await("b to sleep", func() bool { return m.states["b"].Phase == v1alpha1.PhaseAsleep })
	s.crash()
	until := s.tick + 10
	s.await("time to pass", func() bool { return s.tick >= until })
	return s, m
}

func TestSleepHidesNoFailure(t *testing.T) {
	s, m := newBrokenSleepScenario(t)
	s.expectWakes(0)
	b := s.statusOfB()
	if b.State != v1alpha1.ClusterFailed || b.Components["web"] != v1alpha1.ComponentNonCompliant || b.Components["db"] != v1alpha1.ComponentAsleep {
		t.Fatalf("asleep, b is %+v", b)
	}
	m.sleepy["b"] = false
	until := s.tick + 30
	s.await("time to pass", func() bool {
		if b := s.statusOfB(); b.State == v1alpha1.ClusterComplete {
			t.Fatalf("in the phase %s, b is %+v", m.states["b"].Phase, b)
		}
		return s.tick >= until
	})

	clear(s.neverReady)
	s.await("b to recover", func() bool { return s.statusOfB().Reason == v1alpha1.ReasonHealthy })
	m.sleepy["b"] = true
	s.awaitAsleep()
	if len(s.record.LastSeen) > 0 {
		t.Errorf("the record still has %v", s.record.LastSeen)
	}
}

func TestAClusterThatFellAsleepBrokenPassesNoRevisionWithoutATurn(t *testing.T) {
	s, _ := newBrokenSleepScenario(t)
	s.publish()
	s.latest().Steps[0].Schedule.Deadline = 30 * time.Second
	s.await("the revision to end", func() bool { return s.app.Workflow.Finished })
	if turn := s.record.Run.Steps["ship"].Turns["b"]; turn.Phase != TurnFailed {
		t.Errorf("b's turn is %+v", turn)
	}
	s.expectWakes(1)
}

func TestAHaltWakesAClusterOnceToReturnItsTraffic(t *testing.T) {
	s := newStageScenario(t)
	m := s.withSleep()
	s.draft.versions["web"]++
	s.model.spoil("b", "web", allTraffic)
	s.publish()
	s.expect("a Healthy 100%")
	m.sleepy["a"] = true
	s.expect("a Asleep 100%")
	s.crash()

	s.expect("b CheckFailed 0%", "a TrafficReturned 0%")
	s.idle()
	s.idle()
	s.expect("a TrafficReturned 0%")
	if phase := m.states["a"].Phase; phase != v1alpha1.PhaseAsleep || m.wakes["a"] != 1 {
		t.Errorf("a is %s, and was woken %d times", phase, m.wakes["a"])
	}

	clear(s.model.failsAt)
	s.do(v1alpha1.ActionRetry, "Accepted")
	s.expect("b Healthy")
	m.sleepy["a"] = false
	s.expect("a Healthy")
}
