package rollout

import (
	"time"

	"github.com/robfig/cron/v3"

	"github.com/flotilla-oam/flotilla/internal/rollout/wallclock"
)

// A windowPeriod is one entry of a DeploymentWindow's allow or deny list. It includes its start, but not its end.
type windowPeriod interface {
	contains(t time.Time) windowState
}

// A datedPeriod happens once.
type datedPeriod struct{ from, to time.Time }

func (p datedPeriod) contains(t time.Time) windowState {
	switch {
	case t.Before(p.from):
		return windowState{false, p.from}
	case t.Before(p.to):
		return windowState{true, p.to}
	default:
		return windowState{false, wallclock.EndOfTime}
	}
}

// A scheduledPeriod repeats. It contains a moment if the local clock then shows a time from a start to that
// start plus the duration. So periods that are adjacent stay adjacent when summer time starts or ends.
//
// The cron library only sees clock readings, written as UTC. Given the zone, it would drop a start
// in the hour that the clock skips, and with it a whole period.
type scheduledPeriod struct {
	schedule *cron.SpecSchedule
	duration time.Duration
	zone     *time.Location
	// ends maps each start to the end of the unbroken run of that day's periods, both as times since midnight.
	// It lets a search cross a day of "* * * * *" in one step.
	ends map[time.Duration]time.Duration

	// last is the latest result, and lastAt its time. A search asks again for as long as other periods change.
	last   windowState
	lastAt time.Time
}

func newScheduledPeriod(schedule *cron.SpecSchedule, duration time.Duration, zone *time.Location) *scheduledPeriod {
	p := &scheduledPeriod{schedule: schedule, duration: duration, zone: zone, ends: map[time.Duration]time.Duration{}}
	var following, end time.Duration
	for minute := 24*60 - 1; minute >= 0; minute-- {
		if schedule.Hour&(1<<(minute/60)) == 0 || schedule.Minute&(1<<(minute%60)) == 0 {
			continue
		}
		start := time.Duration(minute) * time.Minute
		if end == 0 || start+duration < following {
			end = start + duration
		}
		p.ends[start], following = end, start
	}
	return p
}

func (p *scheduledPeriod) contains(t time.Time) windowState {
	if t.Before(p.lastAt) || !t.Before(p.last.until) {
		offset, offsetUntil := wallclock.Offset(t, p.zone)
		state := p.containsReading(t.UTC().Add(offset))
		if state.until = state.until.Add(-offset); state.until.After(offsetUntil) {
			state.until = offsetUntil
		}
		p.last, p.lastAt = state, t
	}
	return p.last
}

// containsReading is like contains, but its argument and its result are readings of the local clock.
func (p *scheduledPeriod) containsReading(clock time.Time) windowState {
	start := p.schedule.Next(clock.Add(-p.duration))
	switch {
	case start.IsZero(): // The library gives up after five years.
		return windowState{false, clock.AddDate(1, 0, 0)}
	case start.After(clock):
		return windowState{false, start}
	default:
		midnight := start.Truncate(24 * time.Hour)
		return windowState{true, midnight.Add(p.ends[start.Sub(midnight)])}
	}
}
