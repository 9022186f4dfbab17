package rollout

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"
)

const (
	fleets = 10_000
	// Every fault, pause and edit of a simulation is over by the tick quietAfter.
	quietAfter = 40
	maxTicks   = 1000
)

func seconds(n int) time.Duration { return time.Duration(n) * time.Second }

// A period is a range of ticks. It includes the first and excludes the second.
type period [2]int

func (s period) covers(tick int) bool { return s[0] <= tick && tick < s[1] }

// A schedulerCluster is the real state of a cluster in a schedulerSimulation.
type schedulerCluster struct {
	// startup is how long a write takes to become healthy.
	startup         int
	down, unhealthy period

	content      string
	writtenAt    int
	healthySince int
	// unverified is true from a write until a turn passes. starting is true from a write until the cluster is
	// first healthy.
	unverified, starting bool
}

func (m *schedulerCluster) health(content string, tick int) turnHealth {
	switch {
	case m.down.covers(tick):
		return turnUnreachable
	case m.content != content || m.unhealthy.covers(tick) || tick < m.writtenAt+m.startup:
		return turnUnhealthy
	}
	return turnHealthy
}

// A schedulerSimulation tests the scheduler alone, with a random fleet and random faults.
type schedulerSimulation struct {
	schedule   Schedule
	clusters   map[string]*schedulerCluster
	approvedAt map[string]int
	paused     period
	// editedAt is when a new revision arrives, and restartedAt when the state goes through storage.
	editedAt, restartedAt int

	content string
	state   StepProgress
	tick    int
}

func newSchedulerSimulation(seed uint64) *schedulerSimulation {
	r := rand.New(rand.NewPCG(seed, 0))
	sometimes := func(oneIn, n int) int {
		if r.IntN(oneIn) > 0 {
			return 0
		}
		return 1 + r.IntN(n)
	}
	someSpell := func(oneIn int) period {
		from := r.IntN(quietAfter / 2)
		return period{from, from + sometimes(oneIn, quietAfter/2)}
	}
	s := &schedulerSimulation{
		schedule: Schedule{
			MaxFailures: sometimes(2, 3), Soak: seconds(sometimes(2, 3)), Deadline: seconds(4 + r.IntN(5)), Timeout: seconds(sometimes(6, quietAfter)),
		},
		clusters: map[string]*schedulerCluster{}, approvedAt: map[string]int{}, content: "v2",
		paused: someSpell(4), editedAt: sometimes(3, quietAfter/2), restartedAt: r.IntN(quietAfter / 2),
	}
	for i := range 1 + r.IntN(4) {
		wave := Wave{Name: fmt.Sprint("wave", i), MaxConcurrency: 1 + r.IntN(3)}
		if wave.Canary = i == 0 && r.IntN(2) == 0; wave.Canary {
			wave.MaxConcurrency = 1
		} else if r.IntN(4) == 0 {
			wave.Gates, s.approvedAt[wave.Name] = []string{wave.Name}, r.IntN(quietAfter/2)
		}
		for j := range 1 + r.IntN(5) {
			m := &schedulerCluster{content: "v1", startup: 1 + r.IntN(3), down: someSpell(8), unhealthy: someSpell(8)}
			switch r.IntN(30) {
			case 0:
				m.startup = maxTicks
			case 1:
				m.down[1] = maxTicks
			}
			wave.Clusters = append(wave.Clusters, fmt.Sprintf("c%d%d", i, j))
			s.clusters[wave.Clusters[j]] = m
		}
		s.schedule.Waves, s.schedule.Limit = append(s.schedule.Waves, wave), max(s.schedule.Limit, wave.MaxConcurrency)
	}
	return s
}

func (s *schedulerSimulation) now() time.Time { return epoch.Add(seconds(s.tick)) }

func (s *schedulerSimulation) observe() (map[string]clusterFacts, turnControls) {
	clusters := make(map[string]clusterFacts, len(s.clusters))
	for name, m := range s.clusters {
		m.starting = m.starting && m.health(m.content, s.tick) != turnHealthy
		c := clusterFacts{
			Content: s.content, HasContent: m.content == s.content, Health: m.health(s.content, s.tick), CheckedAt: s.now(),
			Verified: !m.unverified, InFlight: m.starting && seconds(s.tick-m.writtenAt) < s.schedule.Deadline,
		}
		if c.Health != turnHealthy {
			m.healthySince = s.tick + 1
		}
		clusters[name] = c
	}
	controls := turnControls{Held: s.paused.covers(s.tick)}
	for set, at := range s.approvedAt {
		if s.tick >= at {
			controls.Approved = append(controls.Approved, set)
		}
	}
	return clusters, controls
}

// A schedulerCall is one call of scheduleTurns, with the clusters that are written because of it.
type schedulerCall struct {
	Schedule
	before, after StepProgress
	clusters      map[string]clusterFacts
	controls      turnControls
	written       []string
}

func (s *schedulerSimulation) step() (schedulerCall, error) {
	s.tick++
	if s.tick == s.editedAt {
		s.content, s.state = "v3", StepProgress{}
	}
	if s.tick == s.restartedAt {
		stored, err := json.Marshal(s.state)
		if s.state = (StepProgress{}); err != nil || json.Unmarshal(stored, &s.state) != nil {
			return schedulerCall{}, fmt.Errorf("the state cannot be stored: %s", stored)
		}
	}
	m := schedulerCall{Schedule: s.schedule, before: s.state}
	m.clusters, m.controls = s.observe()
	turns := maps.Clone(s.state.Turns)
	m.after = scheduleTurns(s.schedule, s.state, m.clusters, m.controls, s.now()).StepProgress
	if !reflect.DeepEqual(turns, s.state.Turns) {
		return m, errors.New("the state that was passed in has changed")
	}
	s.state = m.after
	for name, c := range s.clusters {
		switch {
		case m.after.Admits(name) && c.content != s.content:
			c.content, c.writtenAt, c.unverified, c.starting = s.content, s.tick, true, true
			m.written = append(m.written, name)
		case m.after.Turns[name].Phase == TurnPassed && c.unverified:
			if c.unverified = false; c.content != s.content || seconds(s.tick-c.healthySince) < s.schedule.Soak {
				return m, fmt.Errorf("%s passed with %s, healthy since %d", name, c.content, c.healthySince)
			}
		}
	}
	return m, nil
}

func count(names []string, matches func(string) bool) int {
	n := 0
	for _, name := range names {
		if matches(name) {
			n++
		}
	}
	return n
}

func (m schedulerCall) all() []string { return slices.Collect(maps.Keys(m.clusters)) }

func (m schedulerCall) changing(name string) bool {
	return m.after.Turns[name].Phase == TurnRunning && m.after.Admits(name)
}

func (m schedulerCall) begins(name string) bool {
	return m.before.Turns[name].Phase == "" && m.after.Turns[name].Phase != "" && !m.clusters[name].HasContent
}

func (m schedulerCall) checkConcurrency() error {
	for _, wave := range m.Waves {
		if n := count(wave.Clusters, m.changing); n > wave.MaxConcurrency {
			return fmt.Errorf("%s has %d clusters in flight", wave.Name, n)
		}
	}
	inFlight := count(m.all(), func(name string) bool {
		return m.changing(name) || m.clusters[name].InFlight && m.after.Turns[name].Phase == ""
	})
	if inFlight > m.Limit && slices.ContainsFunc(m.written, func(name string) bool { return !m.clusters[name].InFlight }) {
		return fmt.Errorf("writing %v makes %d clusters in flight, with those of the earlier revision", m.written, inFlight)
	}
	return nil
}

func (m schedulerCall) checkOrder() error {
	if m.controls.Held && len(m.written) > 0 {
		return fmt.Errorf("%v written during a pause", m.written)
	}
	if m.before.Completed() {
		return nil
	}
	var unfinished []string
	for _, wave := range m.Waves {
		earlier := len(unfinished)
		for _, name := range wave.Clusters {
			switch {
			case !m.begins(name):
			case earlier > 0 || wave.Canary && len(unfinished) > 0:
				return fmt.Errorf("%s began ahead of %v", name, unfinished)
			case len(wave.Gates) > 0 && !slices.Contains(m.controls.Approved, wave.Gates[0]):
				return fmt.Errorf("%s began without approval", name)
			}
			if phase := m.after.Turns[name].Phase; phase != TurnPassed && (phase != TurnFailed || wave.Canary) {
				unfinished = append(unfinished, name)
			}
		}
	}
	return nil
}

func (m schedulerCall) checkMaxFailures() error {
	if m.before.Completed() {
		return nil
	}
	failed := m.after.Failed()
	if spent := len(failed) > m.MaxFailures || m.before.Halt != ""; spent && slices.ContainsFunc(m.all(), m.begins) {
		return fmt.Errorf("a turn began after a halt, or with %v failed", failed)
	}
	// A cluster that was always unreachable does not count against the content, and may catch up.
	if tried := count(failed, func(name string) bool { return m.clusters[name].HasContent }); tried > m.MaxFailures && len(m.written) > 0 {
		return fmt.Errorf("%v written with %v failed", m.written, failed)
	}
	if m.after.Completed() && (len(failed) > m.MaxFailures || len(m.after.Turns) < len(m.clusters)) {
		return fmt.Errorf("completed with %d turns, and %v failed", len(m.after.Turns), failed)
	}
	return nil
}

// run checks every call of the scheduler, and returns how the rollout ended.
func (s *schedulerSimulation) run() (ending string, err error) {
	for s.tick < maxTicks {
		m, err := s.step()
		if err != nil {
			return "", err
		}
		for _, check := range []func() error{m.checkConcurrency, m.checkOrder, m.checkMaxFailures} {
			if err := check(); err != nil {
				return "", err
			}
		}
		switch inFlight := slices.ContainsFunc(m.all(), func(name string) bool { return m.after.Turns[name].Phase == TurnRunning }); {
		case s.tick < quietAfter || inFlight:
		case m.after.Halt != "":
			return "halted by " + string(m.after.Halt), nil
		case m.after.Completed() && len(m.after.Failed()) > 0:
			return "completed with failures", nil
		case m.after.Completed():
			return "completed", nil
		}
	}
	return "", errors.New("it does not end")
}

func TestSchedulerKeepsItsLimitsOnRandomFleets(t *testing.T) {
	endings := map[string]int{}
	for seed := range uint64(fleets) {
		s := newSchedulerSimulation(seed)
		ending, err := s.run()
		if err != nil {
			t.Fatalf("seed %d, tick %d: %v\nschedule: %+v\nstate: %+v", seed, s.tick, err, s.schedule, s.state)
		}
		endings[ending]++
	}
	for _, ending := range []string{"completed", "completed with failures", "halted by failures", "halted by timeout"} {
		if endings[ending] < fleets/50 {
			t.Errorf("Too few fleets %s for the simulation to show much: %v", ending, endings)
		}
	}
}
