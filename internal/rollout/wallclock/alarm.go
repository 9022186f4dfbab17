package wallclock

import (
	"sort"
	"time"

	"github.com/robfig/cron/v3"
)

// An Alarm goes off when a zone's clock reaches a time of its schedule. For a time that the clock skips, it
// goes off at the jump. For a time that the clock repeats, it goes off only the first time.
type Alarm struct {
	// Schedule must come from ParseCron.
	Schedule *cron.SpecSchedule
	Zone     *time.Location
}

// Next returns the first time after t at which the alarm goes off.
func (a Alarm) Next(t time.Time) time.Time {
	offset, _ := Offset(t, a.Zone)
	for reading := a.Schedule.Next(t.UTC().Add(offset)); !reading.IsZero(); reading = a.Schedule.Next(reading) {
		if at := WhenReaches(reading, a.Zone); at.After(t) {
			return at
		}
	}
	return EndOfTime // The library gives up after five years.
}

// Last returns the latest time at which the alarm has gone off, up to and including t.
func (a Alarm) Last(t time.Time) time.Time {
	// The library only searches forwards, so find how far back one must go for the next time not to be after t.
	const fiveYears = 5 * 365 * 24 * 60
	before := func(minutes int) time.Time { return t.Add(-time.Duration(minutes) * time.Minute) }
	return a.Next(before(sort.Search(fiveYears, func(minutes int) bool { return !a.Next(before(minutes)).After(t) })))
}
