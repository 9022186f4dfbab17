package rollout

import (
	"fmt"
	"slices"
	"time"

	"github.com/flotilla-oam/flotilla/internal/rollout/wallclock"
)

// The limits of the search for the next change. The years include a 29 February. The steps are enough for
// daily periods in all those years, and end the search early for periods that change every few minutes.
const (
	windowSearchYears = 5
	windowSearchSteps = 5000
)

// A windowState says whether something holds at one moment, and that this does not change before until.
// It may stay the same for longer.
type windowState struct {
	holds bool
	until time.Time
}

func (a windowState) not() windowState { return windowState{!a.holds, a.until} }

// or lasts as long as the longer state that holds, which lets a search skip a whole freeze in one step.
func (a windowState) or(b windowState) windowState {
	switch {
	case a.holds && b.holds:
		return windowState{true, slices.MaxFunc([]time.Time{a.until, b.until}, time.Time.Compare)}
	case a.holds:
		return a
	case b.holds:
		return b
	default:
		return windowState{false, slices.MinFunc([]time.Time{a.until, b.until}, time.Time.Compare)}
	}
}

// windowPeriods is the allow or deny list of a DeploymentWindow.
type windowPeriods []windowPeriod

// contain returns whether t is in any of the periods.
func (periods windowPeriods) contain(t time.Time) windowState {
	state := windowState{false, wallclock.EndOfTime}
	for _, p := range periods {
		state = state.or(p.contains(t))
	}
	return state
}

// A parsedWindow is a valid DeploymentWindow.
type parsedWindow struct {
	name, description string
	allow, deny       windowPeriods
}

func (w parsedWindow) closed(t time.Time) windowState {
	if len(w.allow) == 0 {
		return w.deny.contain(t)
	}
	return w.deny.contain(t).or(w.allow.contain(t).not())
}

func (w parsedWindow) String() string {
	if w.description == "" {
		return "DeploymentWindow " + w.name
	}
	return fmt.Sprintf("DeploymentWindow %s (%s)", w.name, w.description)
}

// A calendar is all the windows of one cluster.
type calendar []parsedWindow

func (c calendar) closed(t time.Time) windowState {
	state := windowState{false, wallclock.EndOfTime}
	for _, w := range c {
		state = state.or(w.closed(t))
	}
	return state
}

// closedBecause names a window that is closed at t, and prefers one with a deny period. It is empty if all are open.
func (c calendar) closedBecause(t time.Time) string {
	for _, w := range c {
		if w.deny.contain(t).holds {
			return w.String() + " denies deployments now"
		}
	}
	for _, w := range c {
		if w.closed(t).holds {
			return w.String() + " allows deployments only at other times"
		}
	}
	return ""
}

// nextChange returns when the calendar next opens or closes, in UTC. If it finds no such time, it returns
// the time at which it ran out of steps, or zero if it searched all the years.
func (c calendar) nextChange(now time.Time) (at time.Time, found bool) {
	horizon := now.AddDate(windowSearchYears, 0, 0)
	state := c.closed(now)
	for range windowSearchSteps {
		at = state.until.UTC()
		if at.After(horizon) {
			return time.Time{}, false
		}
		next := c.closed(at)
		if next.holds != state.holds {
			return at, true
		}
		state = next
	}
	return at, false
}
