package sleep

import (
	"fmt"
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
	// scaleLimit is how long Helm may take to stop the control plane, and emptyLimit how long all pods may take to
	// go, which is more than the grace period of Knative's activator. After that, the vCluster is woken.
	scaleLimit, emptyLimit = 5 * time.Minute, 15 * time.Minute
	// backoff is how long a vCluster that could not fall asleep stays awake, unless it is asked again.
	backoff = time.Hour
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
	// Obstacle is the error that keeps the vCluster from stopping, if one is known.
	Obstacle string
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
	switch {
	case phase == v1alpha1.PhaseWaking && f.problem() != "":
		state.Problem, state.GaveUpAt = f.problem(), state.Since
	case f.Wish.Asleep && phase != v1alpha1.PhaseFallingAsleep:
		state.Problem, state.GaveUpAt = f.State.Problem, f.State.GaveUpAt
	default:
		state.Problem, state.GaveUpAt = "", time.Time{}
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
		case f.problem() != "":
			return v1alpha1.PhaseWaking, due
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
	if retry := f.State.GaveUpAt.Add(backoff); f.Now.Before(retry) && !f.Wish.RequestedAt.After(f.State.GaveUpAt) {
		return f.State.Phase, retry
	}
	// Someone who asks an idle vCluster to sleep has seen that its work is done.
	askedWhileIdle := !f.Wish.RequestedAt.Before(f.IdleSince.Truncate(time.Second))
	if due = f.IdleSince.Add(linger); f.Now.Before(due) && !askedWhileIdle {
		return f.State.Phase, due
	}
	return v1alpha1.PhaseFallingAsleep, f.Now.Add(pollInterval)
}

// problem returns why a vCluster that is meant to sleep has taken too long to fall asleep, or "".
func (f Facts) problem() string {
	var problem string
	switch age := f.Now.Sub(f.State.Since); {
	case f.State.Phase != v1alpha1.PhaseFallingAsleep || !f.Wish.Asleep || f.Empty:
		return ""
	case !f.Stopped && age >= scaleLimit:
		problem = fmt.Sprintf("Helm did not stop its control plane within %.0f minutes", scaleLimit.Minutes())
	case age >= emptyLimit:
		problem = fmt.Sprintf("its pods were not gone, or Helm had not finished, within %.0f minutes", emptyLimit.Minutes())
	default:
		return ""
	}
	if f.Obstacle != "" {
		problem += fmt.Sprintf(": %.500s", f.Obstacle)
	}
	return problem
}
