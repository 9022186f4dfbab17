package rollout

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

const deadline = 10 * time.Minute

// A schedulerRun drives the scheduler through a list of events, and calls scheduleTurns after each.
type schedulerRun struct {
	schedule Schedule
	clusters map[string]clusterFacts
	controls turnControls
	now      time.Time
	turnDecision
}

type event func(*schedulerRun)

func wave(concurrency int, clusters ...string) Wave {
	return Wave{Clusters: clusters, MaxConcurrency: concurrency}
}

func canaries(clusters ...string) Wave {
	return Wave{Clusters: clusters, MaxConcurrency: 1, Canary: true}
}

func play(schedule Schedule, events []event) *schedulerRun {
	s := &schedulerRun{schedule: schedule, clusters: map[string]clusterFacts{}, now: epoch}
	s.schedule.Deadline = deadline
	for _, w := range schedule.Waves {
		for _, name := range w.Clusters {
			s.clusters[name] = clusterFacts{Content: "v2", Health: turnUnhealthy, Verified: true}
		}
	}
	for _, happen := range events {
		happen(s)
		s.turnDecision = scheduleTurns(s.schedule, s.StepProgress, s.clusters, s.controls, s.now)
		for name, c := range s.clusters {
			if s.Admits(name) && !c.HasContent && !c.Invalid {
				c.HasContent, c.Verified, c.InFlight = true, false, true
				s.clusters[name] = c
			}
		}
	}
	return s
}

// String returns the state of the step followed by the turns, as in "halted by failures a=failed".
func (s *schedulerRun) String() string {
	words := []string{"going"}
	switch {
	case s.Halt != "":
		words[0] = "halted by " + string(s.Halt)
	case s.Completed():
		words[0] = "completed"
	case len(s.AwaitedSets) > 0:
		words[0] = "awaiting " + strings.Join(s.AwaitedSets, ",")
	}
	for _, name := range slices.Sorted(maps.Keys(s.Turns)) {
		word := name + "=" + string(s.Turns[name].Phase)
		if s.Turns[name].Missed {
			word += "(missed)"
		}
		if slices.Contains(s.NeedCheck, name) {
			word += "(check)"
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

func begin(*schedulerRun) {}

func setFacts(name string, how func(*clusterFacts)) event {
	return func(s *schedulerRun) {
		c := s.clusters[name]
		how(&c)
		s.clusters[name] = c
	}
}

func healthIs(health turnHealth, names ...string) event {
	return func(s *schedulerRun) {
		for _, name := range names {
			setFacts(name, func(c *clusterFacts) {
				c.Health, c.CheckedAt, c.InFlight = health, s.now, c.InFlight && health != turnHealthy
			})(s)
		}
	}
}

func breaks(name string) event {
	return func(s *schedulerRun) {
		setFacts(name, func(c *clusterFacts) { c.Broken, c.CheckedAt = true, s.now })(s)
	}
}

func runsJob(name string, running bool) event {
	return setFacts(name, func(c *clusterFacts) { c.JobRunning = running })
}

func paused(name string, on bool) event {
	return func(s *schedulerRun) { setFacts(name, func(c *clusterFacts) { c.Paused = on })(s) }
}

func after(d time.Duration) event { return func(s *schedulerRun) { s.now = s.now.Add(d) } }
func onHold(on bool) event        { return func(s *schedulerRun) { s.controls.Held = on } }
func retried(cluster string) event {
	return func(s *schedulerRun) { s.StepProgress = s.Retry(cluster) }
}

func edited(s *schedulerRun) {
	s.StepProgress = StepProgress{}
	for name := range s.clusters {
		setFacts(name, func(c *clusterFacts) { c.Content, c.HasContent, c.Health = "v3", false, turnUnhealthy })(s)
	}
}

func joins(name string) event {
	return func(s *schedulerRun) {
		s.schedule.Waves = append(slices.Clone(s.schedule.Waves), wave(1, name))
		s.clusters[name] = clusterFacts{Content: "v2", Health: turnUnhealthy, Empty: true}
	}
}

func TestScheduleTurns(t *testing.T) {
	var (
		oneByOne = Schedule{Waves: []Wave{wave(1, "a", "b")}, Limit: 1}
		tolerant = Schedule{Waves: oneByOne.Waves, Limit: 1, MaxFailures: 1}
		soaking  = Schedule{Waves: oneByOne.Waves, Soak: time.Minute}
		timed    = Schedule{Waves: oneByOne.Waves, Timeout: time.Minute}
		canaried = Schedule{Waves: []Wave{canaries("b", "a"), wave(2, "c", "d")}, MaxFailures: 2}
		gated    = Schedule{Waves: []Wave{wave(1, "a"), {Clusters: []string{"b"}, MaxConcurrency: 1, Gates: []string{"prod"}}}}
	)
	cases := map[string]struct {
		reason   string
		schedule Schedule
		events   []event
		want     string
	}{
		"SlidingWindow": {
			"A cluster starts as soon as any other has passed.",
			Schedule{Waves: []Wave{wave(2, "a", "b", "c", "d")}}, []event{begin, healthIs(turnHealthy, "b")}, "going a=running b=passed c=running",
		},
		"PausedClusterIsSkipped": {"The rest of its wave goes on.", oneByOne, []event{paused("a", true), healthIs(turnHealthy, "b")}, "going b=passed"},
		"PausedCanary":           {"Nothing goes before a canary.", canaried, []event{paused("b", true)}, "going"},
		"PausedInItsTurn": {
			"It keeps its place, and neither its health nor the time ends its turn.",
			timed, []event{begin, paused("a", true), after(2 * deadline), healthIs(turnHealthy, "a")}, "going a=running",
		},
		"Resumed": {
			"One that had passed must be healthy without the manual fix, and has the whole deadline for that.",
			oneByOne, []event{begin, healthIs(turnHealthy, "a"), healthIs(turnHealthy, "b"), paused("a", true), after(deadline), healthIs(turnUnhealthy, "a"), paused("a", false), after(deadline / 2)},
			"completed a=running b=passed",
		},
		"CanariesAsListed": {"Canaries go one at a time.", canaried, []event{begin, healthIs(turnHealthy, "b")}, "going a=running b=passed"},
		"CanaryFails":      {"No failure of a canary is tolerated.", canaried, []event{begin, after(deadline)}, "halted by failures b=failed"},
		"CanaryBreaksLater": {
			"A canary that breaks stops what has not begun.",
			canaried, []event{begin, healthIs(turnHealthy, "b"), healthIs(turnUnhealthy, "b"), healthIs(turnHealthy, "a")}, "going a=passed b=running",
		},
		"FailureTolerated": {"Within the budget the rest go on.", tolerant, []event{begin, after(deadline), healthIs(turnHealthy, "b")}, "completed a=failed b=passed"},
		"BrokenFailsAtOnce": {
			"A cluster that cannot recover does not wait for the deadline.", oneByOne, []event{begin, after(time.Second), breaks("a")}, "halted by failures a=failed",
		},
		"JobTakesItsTime": {
			"The time that a Job runs does not count.",
			oneByOne, []event{begin, runsJob("a", true), after(3 * deadline), runsJob("a", false), after(deadline - time.Second)}, "going a=running",
		},
		"DeadlineAfterJob": {
			"The time before and after a Job counts against the deadline.",
			oneByOne, []event{begin, after(deadline / 2), runsJob("a", true), after(deadline), runsJob("a", false), after(deadline / 2)}, "halted by failures a=failed",
		},
		"RetryNeedsAFreshCheck": {
			"What was seen before a retry does not fail the new turn.",
			oneByOne, []event{begin, breaks("a"), after(time.Second), retried("")}, "going a=running",
		},
		"PruningTakesASlot": {"A cluster that is being pruned counts as in flight.", oneByOne, []event{func(s *schedulerRun) { s.controls.OthersInFlight = 1 }}, "going"},
		"HaltLasts":         {"A late recovery starts nobody.", oneByOne, []event{begin, after(deadline), healthIs(turnHealthy, "a")}, "halted by failures a=passed"},
		"Retry":             {"A retry is a new turn.", oneByOne, []event{begin, after(deadline), retried(""), after(deadline - 1)}, "going a=running"},
		"SoakAsksForCheck": {
			"Health from before the end of the soak does not end it.",
			soaking, []event{begin, healthIs(turnHealthy, "a"), after(time.Minute)}, "going a=running(check)",
		},
		"Soaked": {"A check after the soak ends the turn.", soaking, []event{begin, healthIs(turnHealthy, "a"), after(time.Minute), healthIs(turnHealthy, "a")}, "going a=passed b=running"},
		"SoakStartsAgain": {
			"Health must be unbroken.",
			soaking, []event{begin, healthIs(turnHealthy, "a"), after(time.Second), healthIs(turnUnhealthy, "a"), healthIs(turnHealthy, "a"), after(59 * time.Second), healthIs(turnHealthy, "a")},
			"going a=running",
		},
		"SoakOutlastsDeadline": {
			"Only time spent unhealthy counts against the deadline.",
			Schedule{Waves: oneByOne.Waves, Soak: time.Hour}, []event{begin, healthIs(turnHealthy, "a"), after(2 * deadline), healthIs(turnUnhealthy, "a")}, "going a=running",
		},
		"UnchangedCluster": {
			"A cluster that has what it should, and has proved it, takes no time.",
			soaking, []event{setFacts("a", func(c *clusterFacts) { c.HasContent, c.Health = true, turnHealthy })}, "going a=passed b=running",
		},
		"Gate": {"A wave waits for approval.", gated, []event{begin, healthIs(turnHealthy, "a")}, "awaiting prod a=passed"},
		"Approved": {
			"An approval may come early.",
			gated, []event{func(s *schedulerRun) { s.controls.Approved = []string{"prod"} }, healthIs(turnHealthy, "a")}, "going a=passed b=running",
		},
		"Paused":  {"A cluster in flight finishes, and no other starts.", oneByOne, []event{begin, onHold(true), healthIs(turnHealthy, "a")}, "going a=passed"},
		"Timeout": {"The timeout fails what is in flight.", timed, []event{begin, after(time.Minute)}, "halted by timeout a=failed"},
		"PauseStopsTimeout": {
			"Time spent paused does not count.", timed, []event{begin, onHold(true), after(5 * time.Minute), onHold(false)}, "going a=running",
		},
		"UnreachableKeepsItsSlot": {"Its failure would halt the rollout, so the rest wait.", oneByOne, []event{healthIs(turnUnreachable, "a")}, "going a=running(missed)"},
		"UnreachableIsSkipped":    {"Its failure is tolerated, so nobody waits.", tolerant, []event{healthIs(turnUnreachable, "a")}, "going a=running(missed) b=running"},
		"UnreachableWaitsForASlot": {
			"On its return it keeps to maxConcurrency.", tolerant, []event{healthIs(turnUnreachable, "a"), healthIs(turnUnhealthy, "a")}, "going a=running(missed) b=running",
		},
		"UnreachableCatchesUp": {
			"It gets the content when it returns, even after the end.",
			tolerant, []event{healthIs(turnUnreachable, "a"), healthIs(turnHealthy, "b"), after(deadline), healthIs(turnUnhealthy, "a")}, "completed a=running b=passed",
		},
		"Unprobed": {"A restart of the controller changes no order.", oneByOne, []event{healthIs(turnHealthUnknown, "a")}, "going"},
		"Superseded": {
			"A new revision goes first to the cluster that the old one left in flight.",
			oneByOne, []event{begin, healthIs(turnHealthy, "a"), edited}, "going b=running",
		},
		"SupersededCanary": {
			"A canary waits for the old revision's cluster, if there is no room for both.",
			Schedule{Waves: []Wave{canaries("a"), wave(1, "b")}, Limit: 1}, []event{begin, healthIs(turnHealthy, "a"), edited}, "going",
		},
		"UncertainSchedule": {
			"A schedule that may be missing clusters does not complete.",
			Schedule{Waves: []Wave{wave(1, "a")}}, []event{begin, func(s *schedulerRun) { s.controls.Uncertain = true }, healthIs(turnHealthy, "a")}, "going a=passed",
		},
		"LateJoinerFails": {
			"It halts nothing, and keeps no other joiner waiting.",
			Schedule{Waves: []Wave{wave(1, "a")}}, []event{begin, healthIs(turnHealthy, "a"), joins("y"), after(deadline), joins("z")}, "completed a=passed y=failed z=running",
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(tc.want, play(tc.schedule, tc.events).String()); diff != "" {
				t.Errorf("%s\n-want, +got:\n%s", tc.reason, diff)
			}
		})
	}
}
