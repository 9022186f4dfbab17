package rollout

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// A sleepModel adds vClusters that sleep to a simulation. It does what the controller of environments does.
type sleepModel struct {
	*simulation
	states map[string]v1alpha1.SleepState
	// sleepy has the clusters whose schedule says to sleep.
	sleepy map[string]bool
	// changedAt is the tick at which a cluster's phase last changed, or it was last needed.
	changedAt map[string]int
	// wakes counts how often each cluster has begun to wake.
	wakes map[string]int
	// wakeTicks is how long waking takes. It is longer than the short deadline.
	wakeTicks int
}

const lingerTicks = 4

func (s *simulation) withSleep() *sleepModel {
	s.sleep = &sleepModel{s, map[string]v1alpha1.SleepState{}, map[string]bool{}, map[string]int{}, map[string]int{}, 8}
	s.patience *= 3
	return s.sleep
}

func (m *sleepModel) enter(cluster string, phase v1alpha1.SleepPhase) {
	m.states[cluster], m.changedAt[cluster] = v1alpha1.SleepState{Phase: phase, Since: m.now()}, m.tick
}

func (m *sleepModel) addTo(in Input) {
	for name, c := range in.Clusters {
		if c.Sleep = (Sleep{Possible: true, SleepState: m.states[name], AwaitedByPlan: true}); c.asleep() {
			m.clusters[name].observation.Components = nil
			c.Reach, c.Observation.Components = Reachability{}, nil
		}
		in.Clusters[name] = c
	}
}

// advance checks a decision, and moves each cluster through its phases.
func (m *sleepModel) advance(in Input, result Result) error {
	for _, name := range m.fleet() {
		if err := m.checkDecision(name, in, result); err != nil {
			return fmt.Errorf("%s sleeps, but %w", name, err)
		}
		needed, waited := slices.Contains(result.decision.keepsAwake, name), m.tick-m.changedAt[name]
		switch phase := m.states[name].Phase; {
		case phase == v1alpha1.PhaseAsleep && (needed || !m.sleepy[name]):
			m.wakes[name]++
			m.enter(name, v1alpha1.PhaseWaking)
		case phase == v1alpha1.PhaseWaking && waited >= m.wakeTicks:
			m.enter(name, v1alpha1.PhaseAwake)
			for ref, live := range m.clusters[name].objects {
				live.readyAt = m.tick + 3 // Its pods are still starting.
				m.clusters[name].objects[ref] = live
			}
		case phase.Dormant():
		case needed:
			m.changedAt[name] = m.tick
		case m.sleepy[name] && waited >= lingerTicks && m.tick >= m.clusters[name].downUntil:
			m.enter(name, v1alpha1.PhaseAsleep)
		}
	}
	return nil
}

func (m *sleepModel) checkDecision(cluster string, in Input, result Result) error {
	if !in.Clusters[cluster].asleep() {
		return nil
	}
	if o, has := result.Orders[cluster]; has && (!o.HubOnly || len(o.Preflights)+len(o.Checks) > 0) {
		return fmt.Errorf("its order would send it requests: %+v", o)
	}
	for step, state := range result.Record.Run.Steps {
		if state.Turns[cluster].Phase == TurnFailed && in.Record.Run.Steps[step].Turns[cluster].Phase != TurnFailed {
			return errors.New("its turn has failed")
		}
	}
	for _, status := range m.statuses {
		for _, c := range status.AllClusters() {
			compliant := anyValue(c.Components, func(state v1alpha1.ComponentState) bool { return state == v1alpha1.ComponentCompliant })
			if in.Latest != nil && c.Name == cluster && (compliant || c.Reason == v1alpha1.ReasonUnreachable) {
				return fmt.Errorf("its status is %+v", c)
			}
		}
	}
	return nil
}

func (m *sleepModel) randomEvent() {
	switch cluster := m.pick(m.fleet()); m.IntN(20) {
	case 0, 1:
		m.sleepy[cluster] = true
	case 2:
		m.sleepy[cluster] = false
	case 3: // It falls asleep before the controller of environments has seen that it is needed.
		if m.sleepy[cluster] && !m.states[cluster].Phase.Dormant() && m.tick >= m.clusters[cluster].downUntil {
			m.enter(cluster, v1alpha1.PhaseAsleep)
		}
	}
}

func TestSimulatedSleepKeepsThePromises(t *testing.T) {
	const applications = 150
	seen := map[string]int{}
	for seed := range uint64(applications) {
		s := newSimulation(seed, seen)
		m := s.withSleep()
		if err := s.run(); err != nil {
			t.Fatalf("seed %d, tick %d: %v\nsleep: %v\nrun: %+v\ndraft: %+v", seed, s.tick, err, m.states, s.record.Run, s.draft)
		}
	}
	for _, event := range []string{v1alpha1.ReasonAsleep, v1alpha1.ReasonWaking, v1alpha1.ReasonRolledBack, "prune", "restart", "deletion by an edit"} {
		if seen[event] < applications/20 {
			t.Errorf("too few of %q for the simulation to show much: %v", event, seen)
		}
	}
}
