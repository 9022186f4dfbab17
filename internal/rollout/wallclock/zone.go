// Package wallclock reads cron schedules and time zones, and converts between moments and the readings of a
// zone's clock. A reading is written as a time in UTC. The package is pure.
package wallclock

import "time"

// EndOfTime is later than any date that a user can write.
var EndOfTime = time.Date(10001, time.January, 1, 0, 0, 0, 0, time.UTC)

// Offset returns how far a zone's clock is ahead of UTC at t, and a later time before which that does not change.
func Offset(t time.Time, zone *time.Location) (offset time.Duration, until time.Time) {
	local := t.In(zone)
	_, seconds := local.Zone()
	_, until = local.ZoneBounds()
	switch {
	case until.IsZero():
		until = EndOfTime
	case !until.After(t): // On the last day of a leap year, ZoneBounds can return the start of that day.
		until = until.Add(24 * time.Hour)
	}
	return time.Duration(seconds) * time.Second, until
}

// WhenReaches returns the first moment at which a zone's clock shows a reading, or jumps over it.
// time.Date does not say which moment it returns for a reading that is skipped or repeated.
func WhenReaches(clock time.Time, zone *time.Location) time.Time {
	for t := clock.Add(-24 * time.Hour); ; {
		offset, until := Offset(t, zone)
		switch at := clock.Add(-offset); {
		case at.Before(t):
			return t
		case at.Before(until):
			return at
		}
		t = until
	}
}
