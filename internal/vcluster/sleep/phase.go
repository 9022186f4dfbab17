package sleep

import (
	"time"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

const (
	// linger is how long a vCluster stays awake after it has become ready, or a rollout has finished with it.
	// Otherwise it would fall asleep between a dry run and a turn, or between two steps.
	linger = 30 * time.Second
	// stopLimit is how long a vCluster that is wanted again waits for Helm to stop its control plane. Until then
	// an upgrade may be under way, so the control plane that still runs proves nothing.
	stopLimit = time.Minute
	// WakeLimit is how long a vCluster may take to wake. After that, it is reported like any cluster that is down.
	WakeLimit = 10 * time.Minute
	// pollInterval is how often the pods are read while they stop, because nothing watches them.
	pollInterval = time.Second
)

// Facts are everything that a vCluster's next phase depends on.
type Facts struct {
	Now   time.Time
	State v1alpha1.SleepState
	Wish  Wish
	// Needed is true if a rollout has work on the vCluster.
	Needed bool
	// IdleSince is since when the vCluster has been ready and not needed. It is zero if it is not both.
	IdleSince time.Time
	// Stopped is true if the control plane has no pod. Empty is true if no other pod is left either, and Helm has finished.
	Stopped, Empty bool
	// Serving is true if the vCluster and its add-ons have been seen to work since the phase began.
	Serving bool
}

// Next returns a vCluster's next state, and when to ask again even if nothing changes. That time may be zero.
func Next(f Facts) (v1alpha1.SleepState, time.Time) {
	state := f.State
	phase, due := f.nextPhase()
	if phase != state.Phase {
		state = v1alpha1.SleepState{Phase: phase, Since: f.Now.UTC().Truncate(time.Second)}
	}
	if phase == v1alpha1.PhaseAsleep {
		state.Until = f.Wish.WakesAt
	}
	if due.IsZero() || !f.Wish.ChangesAt.IsZero() && f.Wish.ChangesAt.Before(due) {
		due = f.Wish.ChangesAt
	}
	return state, due
}

func (f Facts) nextPhase() (_ v1alpha1.SleepPhase, due time.Time) {
	sleepy, age := f.Wish.Asleep && !f.Needed, f.Now.Sub(f.State.Since)
	switch f.State.Phase {
	case v1alpha1.PhaseFallingAsleep, v1alpha1.PhaseAsleep:
		switch {
		case !sleepy && (f.Stopped || f.State.Phase == v1alpha1.PhaseAsleep || age >= stopLimit):
			return v1alpha1.PhaseWaking, due
		case sleepy && f.Empty:
			return v1alpha1.PhaseAsleep, due
		}
		return v1alpha1.PhaseFallingAsleep, f.Now.Add(pollInterval)
	case v1alpha1.PhaseWaking:
		if f.Serving || age >= WakeLimit {
			return v1alpha1.PhaseAwake, due
		}
		return v1alpha1.PhaseWaking, f.State.Since.Add(WakeLimit)
	}
	if !sleepy || f.IdleSince.IsZero() {
		return f.State.Phase, due
	}
	// Someone who asks an idle vCluster to sleep has seen that its work is done.
	askedWhileIdle := !f.Wish.RequestedAt.Before(f.IdleSince.Truncate(time.Second))
	if due = f.IdleSince.Add(linger); f.Now.Before(due) && !askedWhileIdle {
		return f.State.Phase, due
	}
	return v1alpha1.PhaseFallingAsleep, f.Now.Add(pollInterval)
}
