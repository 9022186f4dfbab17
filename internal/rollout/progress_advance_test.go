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

// A scene is a rollout that a test plays out. Each event is followed by a call of Advance.
type scene struct {
	schedule Schedule
	clusters map[string]ClusterObservation
	controls Controls
	now      time.Time
	ProgressDecision
}

type event func(*scene)

func wave(concurrency int, clusters ...string) Wave {
	return Wave{Clusters: clusters, MaxConcurrency: concurrency}
}

func canaries(clusters ...string) Wave {
	return Wave{Clusters: clusters, MaxConcurrency: 1, Canary: true}
}

func play(schedule Schedule, events []event) *scene {
	s := &scene{schedule: schedule, clusters: map[string]ClusterObservation{}, now: progressEpoch}
	s.schedule.Deadline = deadline
	for _, w := range schedule.Waves {
		for _, name := range w.Clusters {
			s.clusters[name] = ClusterObservation{Content: "v2", Health: TurnUnhealthy, Proven: true}
		}
	}
	for _, happen := range events {
		happen(s)
		s.ProgressDecision = Advance(s.schedule, s.Progress, s.clusters, s.controls, s.now)
		for name, c := range s.clusters {
			if s.Admits(name) && !c.Carried && !c.Invalid {
				c.Carried, c.Proven, c.Busy = true, false, true
				s.clusters[name] = c
			}
		}
	}
	return s
}

// String has the state of the whole, and then the turns, as in "halted a=failed".
func (s *scene) String() string {
	words := []string{"going"}
	switch {
	case s.Halt != "":
		words[0] = "halted by " + string(s.Halt)
	case s.Completed():
		words[0] = "completed"
	case len(s.Awaited) > 0:
		words[0] = "awaiting " + strings.Join(s.Awaited, ",")
	}
	for _, name := range slices.Sorted(maps.Keys(s.Turns)) {
		word := name + "=" + string(s.Turns[name].Phase)
		if s.Turns[name].Missed {
			word += "(missed)"
		}
		if slices.Contains(s.Look, name) {
			word += "(look)"
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

func begin(*scene) {}

func progressChange(name string, how func(*ClusterObservation)) event {
	return func(s *scene) {
		c := s.clusters[name]
		how(&c)
		s.clusters[name] = c
	}
}

func is(health TurnHealth, names ...string) event {
	return func(s *scene) {
		for _, name := range names {
			progressChange(name, func(c *ClusterObservation) {
				c.Health, c.LookedAt, c.Busy = health, s.now, c.Busy && health != TurnHealthy
			})(s)
		}
	}
}

func breaks(name string) event {
	return func(s *scene) {
		progressChange(name, func(c *ClusterObservation) { c.Broken, c.LookedAt = true, s.now })(s)
	}
}

func runsJob(name string, running bool) event {
	return progressChange(name, func(c *ClusterObservation) { c.JobRunning = running })
}

func paused(name string, on bool) event {
	return func(s *scene) { progressChange(name, func(c *ClusterObservation) { c.Paused = on })(s) }
}

func after(d time.Duration) event { return func(s *scene) { s.now = s.now.Add(d) } }
func held(on bool) event          { return func(s *scene) { s.controls.Held = on } }
func retried(cluster string) event {
	return func(s *scene) { s.Progress = s.Retry(cluster) }
}

func edited(s *scene) {
	s.Progress = Progress{}
	for name := range s.clusters {
		progressChange(name, func(c *ClusterObservation) { c.Content, c.Carried, c.Health = "v3", false, TurnUnhealthy })(s)
	}
}

func joins(name string) event {
	return func(s *scene) {
		s.schedule.Waves = append(slices.Clone(s.schedule.Waves), wave(1, name))
		s.clusters[name] = ClusterObservation{Content: "v2", Health: TurnUnhealthy, New: true}
	}
}

func TestAdvance(t *testing.T) {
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
			Schedule{Waves: []Wave{wave(2, "a", "b", "c", "d")}}, []event{begin, is(TurnHealthy, "b")}, "going a=running b=passed c=running",
		},
		"PausedIsPassedBy": {"The rest of its wave goes on.", oneByOne, []event{paused("a", true), is(TurnHealthy, "b")}, "going b=passed"},
		"PausedCanary":     {"Nothing goes before a canary.", canaried, []event{paused("b", true)}, "going"},
		"PausedInItsTurn": {
			"It keeps its place, and neither its health nor the time ends its turn.",
			timed, []event{begin, paused("a", true), after(2 * deadline), is(TurnHealthy, "a")}, "going a=running",
		},
		"Resumed": {
			"One that had passed must be healthy without the hot fix, and has the whole deadline for that.",
			oneByOne, []event{begin, is(TurnHealthy, "a"), is(TurnHealthy, "b"), paused("a", true), after(deadline), is(TurnUnhealthy, "a"), paused("a", false), after(deadline / 2)},
			"completed a=running b=passed",
		},
		"CanariesAsListed": {"Canaries go one at a time.", canaried, []event{begin, is(TurnHealthy, "b")}, "going a=running b=passed"},
		"CanaryFails":      {"No failure of a canary is tolerated.", canaried, []event{begin, after(deadline)}, "halted by failures b=failed"},
		"CanaryBreaksLater": {
			"A canary that breaks stops what has not begun.",
			canaried, []event{begin, is(TurnHealthy, "b"), is(TurnUnhealthy, "b"), is(TurnHealthy, "a")}, "going a=passed b=running",
		},
		"FailureTolerated": {"Within the budget the rest go on.", tolerant, []event{begin, after(deadline), is(TurnHealthy, "b")}, "completed a=failed b=passed"},
		"BrokenFailsAtOnce": {
			"What cannot heal does not wait for the deadline.", oneByOne, []event{begin, after(time.Second), breaks("a")}, "halted by failures a=failed",
		},
		"JobTakesItsTime": {
			"The time that a Job runs does not count.",
			oneByOne, []event{begin, runsJob("a", true), after(3 * deadline), runsJob("a", false), after(deadline - time.Second)}, "going a=running",
		},
		"DeadlineAfterJob": {
			"The time before and after it does.",
			oneByOne, []event{begin, after(deadline / 2), runsJob("a", true), after(deadline), runsJob("a", false), after(deadline / 2)}, "halted by failures a=failed",
		},
		"RetryNeedsAFreshLook": {
			"What was seen before a retry does not fail the new turn.",
			oneByOne, []event{begin, breaks("a"), after(time.Second), retried("")}, "going a=running",
		},
		"PruningTakesAPlace": {"A cluster that is being pruned counts as in flight.", oneByOne, []event{func(s *scene) { s.controls.Occupied = 1 }}, "going"},
		"HaltLasts":          {"A late recovery starts nobody.", oneByOne, []event{begin, after(deadline), is(TurnHealthy, "a")}, "halted by failures a=passed"},
		"Retry":              {"A retry is a new turn.", oneByOne, []event{begin, after(deadline), retried(""), after(deadline - 1)}, "going a=running"},
		"SoakAsksForLook": {
			"Health from before the end of the soak does not end it.",
			soaking, []event{begin, is(TurnHealthy, "a"), after(time.Minute)}, "going a=running(look)",
		},
		"Soaked": {"A fresh look does.", soaking, []event{begin, is(TurnHealthy, "a"), after(time.Minute), is(TurnHealthy, "a")}, "going a=passed b=running"},
		"SoakStartsAgain": {
			"Health must be unbroken.",
			soaking, []event{begin, is(TurnHealthy, "a"), after(time.Second), is(TurnUnhealthy, "a"), is(TurnHealthy, "a"), after(59 * time.Second), is(TurnHealthy, "a")},
			"going a=running",
		},
		"SoakOutlastsDeadline": {
			"Only time spent unhealthy counts against the deadline.",
			Schedule{Waves: oneByOne.Waves, Soak: time.Hour}, []event{begin, is(TurnHealthy, "a"), after(2 * deadline), is(TurnUnhealthy, "a")}, "going a=running",
		},
		"UnchangedCluster": {
			"A cluster that has what it should, and has proved it, takes no time.",
			soaking, []event{progressChange("a", func(c *ClusterObservation) { c.Carried, c.Health = true, TurnHealthy })}, "going a=passed b=running",
		},
		"Gate": {"A wave waits for approval.", gated, []event{begin, is(TurnHealthy, "a")}, "awaiting prod a=passed"},
		"Approved": {
			"An approval may come early.",
			gated, []event{func(s *scene) { s.controls.Approved = []string{"prod"} }, is(TurnHealthy, "a")}, "going a=passed b=running",
		},
		"Paused":  {"A cluster in flight finishes, and no other starts.", oneByOne, []event{begin, held(true), is(TurnHealthy, "a")}, "going a=passed"},
		"Timeout": {"The timeout fails what is in flight.", timed, []event{begin, after(time.Minute)}, "halted by timeout a=failed"},
		"PauseStopsTimeout": {
			"Time spent paused does not count.", timed, []event{begin, held(true), after(5 * time.Minute), held(false)}, "going a=running",
		},
		"DeadHoldsItsPlace": {"Its failure would halt the rollout, so the rest wait.", oneByOne, []event{is(TurnUnreachable, "a")}, "going a=running(missed)"},
		"DeadIsPassedBy":    {"Its failure is tolerated, so nobody waits.", tolerant, []event{is(TurnUnreachable, "a")}, "going a=running(missed) b=running"},
		"DeadWaitsForRoom": {
			"On its return it keeps to maxConcurrency.", tolerant, []event{is(TurnUnreachable, "a"), is(TurnUnhealthy, "a")}, "going a=running(missed) b=running",
		},
		"DeadCatchesUp": {
			"It gets the content when it returns, even after the end.",
			tolerant, []event{is(TurnUnreachable, "a"), is(TurnHealthy, "b"), after(deadline), is(TurnUnhealthy, "a")}, "completed a=running b=passed",
		},
		"Unprobed": {"A restart of the controller changes no order.", oneByOne, []event{is(TurnHealthUnknown, "a")}, "going"},
		"Superseded": {
			"A new revision goes first to the cluster that the old one left in flight.",
			oneByOne, []event{begin, is(TurnHealthy, "a"), edited}, "going b=running",
		},
		"SupersededCanary": {
			"A canary waits for the old revision's cluster, if there is no room for both.",
			Schedule{Waves: []Wave{canaries("a"), wave(1, "b")}, Limit: 1}, []event{begin, is(TurnHealthy, "a"), edited}, "going",
		},
		"Unsure": {
			"A schedule that may lack clusters does not complete.",
			Schedule{Waves: []Wave{wave(1, "a")}}, []event{begin, func(s *scene) { s.controls.Unsure = true }, is(TurnHealthy, "a")}, "going a=passed",
		},
		"LateJoinerFails": {
			"It halts nothing, and keeps no other joiner waiting.",
			Schedule{Waves: []Wave{wave(1, "a")}}, []event{begin, is(TurnHealthy, "a"), joins("y"), after(deadline), joins("z")}, "completed a=passed y=failed z=running",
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
