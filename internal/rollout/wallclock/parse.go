package wallclock

import (
	"errors"
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // The controller's image has no time zone database.

	"github.com/robfig/cron/v3"
)

// ParseZone returns the zone that has an IANA name. The empty name is UTC.
func ParseZone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)
	// "Local" would be whichever zone the program runs in.
	if err != nil || zone == time.Local {
		return nil, errors.New("the time zone is unknown; use an IANA name, such as Europe/Berlin or UTC")
	}
	return zone, nil
}

// ParseCron returns a schedule of clock readings. It starts at least once in any five years.
func ParseCron(text string) (*cron.SpecSchedule, error) {
	const format = `use five fields (minute, hour, day of month, month, day of week), such as "0 9 * * mon-fri"`
	// The library would accept a zone here, and panics if nothing follows it.
	if strings.Contains(text, "TZ=") {
		return nil, errors.New("the schedule names a time zone; move that to timeZone")
	}
	parsed, err := cron.ParseStandard(text)
	if err != nil {
		return nil, fmt.Errorf("%w; %s", err, format)
	}
	schedule, ok := parsed.(*cron.SpecSchedule)
	if !ok {
		return nil, errors.New("@every has no fixed start; " + format)
	}
	schedule.Location = time.UTC
	// Any five years in this century have every date and every day of the week.
	if schedule.Minute == 0 || schedule.Hour == 0 || schedule.Next(time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)).IsZero() {
		return nil, errors.New("the schedule never starts; choose a time and a day that exist")
	}
	return schedule, nil
}
