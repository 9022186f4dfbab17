package rollout

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

const (
	fleets = 10_000
	// Every fault, pause and edit of a simulation is over by calm.
	calm    = 40
	horizon = 1000
)

var progressEpoch = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func seconds(n int) time.Duration { return time.Duration(n) * time.Second }

// A spell is some ticks, from the first up to the second.
type spell [2]int

func (s spell) covers(tick int) bool { return s[0] <= tick && tick < s[1] }

// A member is the truth about a simulated cluster.
type member struct {
	// startup is how long a write takes to become healthy.
	startup    int
	down, sick spell

	content      string
	writtenAt    int
	healthySince int
	// unproven is set from a write until a turn passes, and starting until it is first healthy.
	unproven, starting bool
}

func (m *member) health(content string, tick int) TurnHealth {
	switch {
	case m.down.covers(tick):
		return TurnUnreachable
	case m.content != content || m.sick.covers(tick) || tick < m.writtenAt+m.startup:
		return TurnUnhealthy
	}
	return TurnHealthy
}

// A progressSimulation is a fleet, and all that will befall it.
type progressSimulation struct {
	schedule   Schedule
	members    map[string]*member
	approvedAt map[string]int
	paused     spell
	// editedAt is when a new revision arrives, and restartedAt when the state goes through storage.
	editedAt, restartedAt int

	content string
	state   Progress
	tick    int
}

func newProgressSimulation(seed uint64) *progressSimulation {
	r := rand.New(rand.NewPCG(seed, 0))
	sometimes := func(oneIn, n int) int {
		if r.IntN(oneIn) > 0 {
			return 0
		}
		return 1 + r.IntN(n)
	}
	someSpell := func(oneIn int) spell {
		from := r.IntN(calm / 2)
		return spell{from, from + sometimes(oneIn, calm/2)}
	}
	s := &progressSimulation{
		schedule: Schedule{
			MaxFailures: sometimes(2, 3), Soak: seconds(sometimes(2, 3)), Deadline: seconds(4 + r.IntN(5)), Timeout: seconds(sometimes(6, calm)),
		},
		members: map[string]*member{}, approvedAt: map[string]int{}, content: "v2",
		paused: someSpell(4), editedAt: sometimes(3, calm/2), restartedAt: r.IntN(calm / 2),
	}
	for i := range 1 + r.IntN(4) {
		wave := Wave{Name: fmt.Sprint("wave", i), MaxConcurrency: 1 + r.IntN(3)}
		if wave.Canary = i == 0 && r.IntN(2) == 0; wave.Canary {
			wave.MaxConcurrency = 1
		} else if r.IntN(4) == 0 {
			wave.Gates, s.approvedAt[wave.Name] = []string{wave.Name}, r.IntN(calm/2)
		}
		for j := range 1 + r.IntN(5) {
			m := &member{content: "v1", startup: 1 + r.IntN(3), down: someSpell(8), sick: someSpell(8)}
			switch r.IntN(30) {
			case 0:
				m.startup = horizon
			case 1:
				m.down[1] = horizon
			}
			wave.Clusters = append(wave.Clusters, fmt.Sprintf("c%d%d", i, j))
			s.members[wave.Clusters[j]] = m
		}
		s.schedule.Waves, s.schedule.Limit = append(s.schedule.Waves, wave), max(s.schedule.Limit, wave.MaxConcurrency)
	}
	return s
}

func (s *progressSimulation) now() time.Time { return progressEpoch.Add(seconds(s.tick)) }

func (s *progressSimulation) observe() (map[string]ClusterObservation, Controls) {
	clusters := make(map[string]ClusterObservation, len(s.members))
	for name, m := range s.members {
		m.starting = m.starting && m.health(m.content, s.tick) != TurnHealthy
		c := ClusterObservation{
			Content: s.content, Carried: m.content == s.content, Health: m.health(s.content, s.tick), LookedAt: s.now(),
			Proven: !m.unproven, Busy: m.starting && seconds(s.tick-m.writtenAt) < s.schedule.Deadline,
		}
		if c.Health != TurnHealthy {
			m.healthySince = s.tick + 1
		}
		clusters[name] = c
	}
	controls := Controls{Held: s.paused.covers(s.tick)}
	for set, at := range s.approvedAt {
		if s.tick >= at {
			controls.Approved = append(controls.Approved, set)
		}
	}
	return clusters, controls
}

// A moment is one call of Advance, with the clusters that are written because of it.
type moment struct {
	Schedule
	before, after Progress
	clusters      map[string]ClusterObservation
	controls      Controls
	written       []string
}

func (s *progressSimulation) step() (moment, error) {
	s.tick++
	if s.tick == s.editedAt {
		s.content, s.state = "v3", Progress{}
	}
	if s.tick == s.restartedAt {
		stored, err := json.Marshal(s.state)
		if s.state = (Progress{}); err != nil || json.Unmarshal(stored, &s.state) != nil {
			return moment{}, fmt.Errorf("the state cannot be stored: %s", stored)
		}
	}
	m := moment{Schedule: s.schedule, before: s.state}
	m.clusters, m.controls = s.observe()
	turns := maps.Clone(s.state.Turns)
	m.after = Advance(s.schedule, s.state, m.clusters, m.controls, s.now()).Progress
	if !maps.Equal(turns, s.state.Turns) {
		return m, errors.New("the state that was passed in has changed")
	}
	s.state = m.after
	for name, c := range s.members {
		switch {
		case m.after.Admits(name) && c.content != s.content:
			c.content, c.writtenAt, c.unproven, c.starting = s.content, s.tick, true, true
			m.written = append(m.written, name)
		case m.after.Turns[name].Phase == TurnPassed && c.unproven:
			if c.unproven = false; c.content != s.content || seconds(s.tick-c.healthySince) < s.schedule.Soak {
				return m, fmt.Errorf("%s passed with %s, healthy since %d", name, c.content, c.healthySince)
			}
		}
	}
	return m, nil
}

func count(names []string, is func(string) bool) int {
	n := 0
	for _, name := range names {
		if is(name) {
			n++
		}
	}
	return n
}

func (m moment) all() []string { return slices.Collect(maps.Keys(m.clusters)) }

func (m moment) changing(name string) bool {
	return m.after.Turns[name].Phase == TurnRunning && m.after.Admits(name)
}

func (m moment) begins(name string) bool {
	return m.before.Turns[name].Phase == "" && m.after.Turns[name].Phase != "" && !m.clusters[name].Carried
}

func (m moment) keepsConcurrency() error {
	for _, wave := range m.Waves {
		if n := count(wave.Clusters, m.changing); n > wave.MaxConcurrency {
			return fmt.Errorf("%s has %d clusters in flight", wave.Name, n)
		}
	}
	inFlight := count(m.all(), func(name string) bool {
		return m.changing(name) || m.clusters[name].Busy && m.after.Turns[name].Phase == ""
	})
	if inFlight > m.Limit && slices.ContainsFunc(m.written, func(name string) bool { return !m.clusters[name].Busy }) {
		return fmt.Errorf("writing %v makes %d clusters in flight, with those of the earlier revision", m.written, inFlight)
	}
	return nil
}

func (m moment) keepsOrder() error {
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

func (m moment) keepsBudget() error {
	if m.before.Completed() {
		return nil
	}
	failed := m.after.Failed()
	if spent := len(failed) > m.MaxFailures || m.before.Halt != ""; spent && slices.ContainsFunc(m.all(), m.begins) {
		return fmt.Errorf("a turn began after a halt, or with %v failed", failed)
	}
	// One that never answered is no evidence against the content, and may catch up.
	if tried := count(failed, func(name string) bool { return m.clusters[name].Carried }); tried > m.MaxFailures && len(m.written) > 0 {
		return fmt.Errorf("%v written with %v failed", m.written, failed)
	}
	if m.after.Completed() && (len(failed) > m.MaxFailures || len(m.after.Turns) < len(m.clusters)) {
		return fmt.Errorf("completed with %d turns, and %v failed", len(m.after.Turns), failed)
	}
	return nil
}

// run checks every moment of a simulation, and says how it ended.
func (s *progressSimulation) run() (ending string, err error) {
	for s.tick < horizon {
		m, err := s.step()
		if err != nil {
			return "", err
		}
		for _, check := range []func() error{m.keepsConcurrency, m.keepsOrder, m.keepsBudget} {
			if err := check(); err != nil {
				return "", err
			}
		}
		switch inFlight := slices.ContainsFunc(m.all(), func(name string) bool { return m.after.Turns[name].Phase == TurnRunning }); {
		case s.tick < calm || inFlight:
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

func TestSimulatedFleets(t *testing.T) {
	endings := map[string]int{}
	for seed := range uint64(fleets) {
		s := newProgressSimulation(seed)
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
