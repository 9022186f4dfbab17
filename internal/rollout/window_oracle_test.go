package rollout

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// oracleMinutes is the length of the time line on which the oracle judges every minute.
const oracleMinutes = 6 * 24 * 60

// A windowOracle makes random periods near a change of a zone's clock. It marks their minutes one by one,
// without the cron library or the code under test.
type windowOracle struct {
	*rand.Rand
	zone  *time.Location
	start time.Time
}

func (o windowOracle) moment(minute int) time.Time {
	return o.start.Add(time.Duration(minute) * time.Minute)
}

// readings returns what a zone's clock shows in each minute, as minutes since the start's reading in UTC.
func (o windowOracle) readings(zone *time.Location) []int {
	readings := make([]int, oracleMinutes)
	for i := range readings {
		_, offset := o.moment(i).In(zone).Zone()
		readings[i] = i + offset/60
	}
	return readings
}

// cronField returns a random field of a schedule, and a function that reports whether it has a value.
func (o windowOracle) cronField(values ...int) (string, func(int) bool) {
	if o.IntN(4) == 0 {
		return "*", func(int) bool { return true }
	}
	var chosen []int
	var texts []string
	for range 1 + o.IntN(3) {
		value := values[o.IntN(len(values))]
		chosen, texts = append(chosen, value), append(texts, strconv.Itoa(value))
	}
	return strings.Join(texts, ","), func(value int) bool { return slices.Contains(chosen, value) }
}

// period returns a random period, and sets its minutes in marks.
func (o windowOracle) period(marks []bool) v1alpha1.WindowPeriod {
	zone := []*time.Location{o.zone, o.zone, time.UTC}[o.IntN(3)]
	readings := o.readings(zone)
	if o.IntN(4) == 0 {
		const layout = "2006-01-02T15:04"
		from := 24*60 + 30*o.IntN(3*48)
		to := from + 120 + 30*o.IntN(48)
		latest := readings[0]
		for i, reading := range readings {
			latest = max(latest, reading)
			marks[i] = marks[i] || from <= latest && latest < to
		}
		return v1alpha1.WindowPeriod{From: o.moment(from).Format(layout), To: o.moment(to).Format(layout), TimeZone: zone.String()}
	}

	minutes, hasMinute := o.cronField(0, 15, 30, 59)
	hours, hasHour := o.cronField(0, 1, 2, 3, 12, 23)
	days, hasDay := o.cronField(0, 1, 2, 3, 4, 5, 6)
	duration := []int{1, 15, 30, 60, 90, 8 * 60, 24 * 60, 30 * 60}[o.IntN(8)]
	const margin = 3 * 24 * 60
	covered := make([]bool, oracleMinutes+2*margin)
	for i, left := 0, 0; i < len(covered); i, left = i+1, left-1 {
		if clock := o.moment(i - margin); hasMinute(clock.Minute()) && hasHour(clock.Hour()) && hasDay(int(clock.Weekday())) {
			left = duration
		}
		covered[i] = left > 0
	}
	for i, reading := range readings {
		marks[i] = marks[i] || covered[reading+margin]
	}
	return v1alpha1.WindowPeriod{Schedule: minutes + " " + hours + " * * " + days, Duration: fmt.Sprint(duration, "m"), TimeZone: zone.String()}
}

// window returns a random window, and sets the minutes in which it is closed.
func (o windowOracle) window(closed []bool) v1alpha1.DeploymentWindowSpec {
	spec, allowed := v1alpha1.DeploymentWindowSpec{ClusterSets: []string{"prod"}}, make([]bool, oracleMinutes)
	for len(spec.Allow)+len(spec.Deny) == 0 {
		for range o.IntN(3) {
			spec.Allow = append(spec.Allow, o.period(allowed))
		}
		for range o.IntN(2) {
			spec.Deny = append(spec.Deny, o.period(closed))
		}
	}
	for i := range closed {
		closed[i] = closed[i] || len(spec.Allow) > 0 && !allowed[i]
	}
	return spec
}

func TestWindowsAgreeWithAMinuteByMinuteOracle(t *testing.T) {
	// Santiago changes at midnight, and Lord Howe by half an hour. 2040 is a leap year.
	changes := [][2]string{
		{"Europe/Berlin", "2030-03-31"}, {"Europe/Berlin", "2030-10-27"}, {"Europe/Berlin", "2040-12-31"},
		{"America/New_York", "2030-03-10"}, {"America/New_York", "2030-11-03"},
		{"America/Santiago", "2024-04-07"}, {"America/Santiago", "2024-09-08"},
		{"Australia/Lord_Howe", "2024-04-07"}, {"Australia/Lord_Howe", "2024-10-06"},
	}
	for seed := range uint64(270) {
		change := changes[int(seed)%len(changes)]
		zone, err := time.LoadLocation(change[0])
		if err != nil {
			t.Fatal(err)
		}
		o := windowOracle{rand.New(rand.NewPCG(seed, 0)), zone, utcMinute(t, change[1]+" 00:00").AddDate(0, 0, -3)}
		windows, closed := make([]v1alpha1.DeploymentWindow, 1+o.IntN(2)), make([]bool, oracleMinutes)
		for i := range windows {
			windows[i].Name, windows[i].Spec = fmt.Sprint("w", i), o.window(closed)
		}

		// Follow the changes from a day before the clock's, as the controller would.
		for minute, left := 2*24*60+o.IntN(24*60), 50; left > 0; left-- {
			now := o.moment(minute).Add(time.Duration(o.Int64N(int64(time.Minute))))
			got := NewWindows(windows, now).For([]string{"prod"})
			lasts := slices.Index(closed[minute:], !closed[minute])
			if (got.Closed != "") != closed[minute] {
				t.Fatalf("seed %d: at %s want closed to be %t, got %+v for %+v", seed, now, closed[minute], got, windows)
			}
			if lasts < 0 {
				if !got.ChangesAt.IsZero() && got.ChangesAt.Before(o.moment(oracleMinutes)) {
					t.Fatalf("seed %d: at %s want no change on the time line, got %+v for %+v", seed, now, got, windows)
				}
				break
			}
			if minute += lasts; !got.ChangesAt.Equal(o.moment(minute)) {
				t.Fatalf("seed %d: at %s want a change at %s, got %+v for %+v", seed, now, o.moment(minute), got, windows)
			}
		}
	}
}
