package sleep

import (
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/rollout/wallclock"
)

// A Schedule is a valid v1alpha1.SleepSchedule.
type Schedule struct{ sleep, wake wallclock.Alarm }

// Parse returns a schedule, or what is wrong with it. The schedule is nil if there are problems, or if spec is nil.
func Parse(spec *v1alpha1.SleepSchedule, path *field.Path) (*Schedule, field.ErrorList) {
	if spec == nil {
		return nil, nil
	}
	var problems field.ErrorList
	note := func(name, value string, err error) {
		if err != nil {
			problems = append(problems, field.Invalid(path.Child(name), value, err.Error()))
		}
	}
	sleep, err := wallclock.ParseCron(spec.Schedule)
	note("schedule", spec.Schedule, err)
	wake, err := wallclock.ParseCron(spec.Wake)
	note("wake", spec.Wake, err)
	zone, err := wallclock.ParseZone(spec.TimeZone)
	note("timeZone", spec.TimeZone, err)
	if sleep != nil && wake != nil && *sleep == *wake {
		problems = append(problems, field.Invalid(path.Child("wake"), spec.Wake, "it has the same times as schedule, so the vCluster would never sleep; change one of them"))
	}
	if len(problems) > 0 {
		return nil, problems
	}
	return &Schedule{wallclock.Alarm{Schedule: sleep, Zone: zone}, wallclock.Alarm{Schedule: wake, Zone: zone}}, nil
}

// Ends returns the next time at which the schedule ends a sleep, or else a time awake.
func (s *Schedule) Ends(asleep bool, now time.Time) time.Time {
	if asleep {
		return s.wake.Next(now)
	}
	return s.sleep.Next(now)
}

// A Wish is what a vCluster's schedule and latest request ask for at one moment.
type Wish struct {
	Asleep bool
	// RequestedAt is the time of the request, if the wish comes from one.
	RequestedAt time.Time
	// WakesAt is the schedule's next time to wake, and ChangesAt its next time of either kind. Both are zero
	// without a schedule.
	WakesAt, ChangesAt time.Time
}

// Want returns the wish of whichever came last: the schedule's time to sleep, its time to wake, or the request.
// At the same moment, the request wins, and then waking. The schedule and the request may be nil.
func Want(schedule *Schedule, request *v1alpha1.SleepRequest, now time.Time) Wish {
	var wish Wish
	var scheduledAt time.Time
	if schedule != nil {
		if scheduledAt = schedule.wake.Last(now); schedule.sleep.Last(now).After(scheduledAt) {
			wish.Asleep, scheduledAt = true, schedule.sleep.Last(now)
		}
		wish.WakesAt, wish.ChangesAt = schedule.wake.Next(now), schedule.sleep.Next(now)
		if wish.WakesAt.Before(wish.ChangesAt) {
			wish.ChangesAt = wish.WakesAt
		}
	}
	if request != nil && !request.Time.Time.Before(scheduledAt) {
		wish.Asleep, wish.RequestedAt = request.Asleep, request.Time.Time
	}
	return wish
}
