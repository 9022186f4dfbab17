package sleep

import (
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

func at(text string) time.Time {
	t, _ := time.Parse("2006-01-02T15:04", text) // The empty text is the zero time.
	return t
}

func TestWant(t *testing.T) {
	berlin := func(sleep, wake string) *v1alpha1.SleepSchedule {
		return &v1alpha1.SleepSchedule{Schedule: sleep, Wake: wake, TimeZone: "Europe/Berlin"}
	}
	request := func(asleep bool, when string) *v1alpha1.SleepRequest {
		return &v1alpha1.SleepRequest{Asleep: asleep, Time: metav1.NewTime(at(when))}
	}
	office, nightly := berlin("0 20 * * 1-5", "0 7 * * 1-5"), berlin("30 2 * * *", "0 7 * * *")
	// All times are in UTC. In 2030, Berlin's clocks go forward on Sunday 31 March at 01:00, and back on 27 October at 01:00.
	for name, c := range map[string]struct {
		reason    string
		schedule  *v1alpha1.SleepSchedule
		request   *v1alpha1.SleepRequest
		now       string
		asleep    bool
		changesAt string
	}{
		"Nothing":       {"A vCluster is awake unless something says otherwise.", nil, nil, "2030-03-29T23:00", false, ""},
		"LastMinute":    {"20:00 in winter is 19:00 UTC.", office, nil, "2030-03-29T18:59", false, "2030-03-29T19:00"},
		"IntoSummer":    {"It goes to sleep in winter time, and will wake in summer time.", office, nil, "2030-03-29T19:00", true, "2030-04-01T05:00"},
		"Weekend":       {"It sleeps through the change.", office, nil, "2030-03-31T12:00", true, "2030-04-01T05:00"},
		"FirstMorning":  {"07:00 in summer is 05:00 UTC.", office, nil, "2030-04-01T05:00", false, "2030-04-01T18:00"},
		"IntoWinter":    {"The weekend is an hour longer.", office, nil, "2030-10-28T05:30", true, "2030-10-28T06:00"},
		"BeforeSkipped": {"A time that the clock skips comes at the jump.", nightly, nil, "2030-03-31T00:59", false, "2030-03-31T01:00"},
		"AfterSkipped":  {"So that night's sleep is not lost.", nightly, nil, "2030-03-31T01:00", true, "2030-03-31T05:00"},
		"Repeated":      {"It stays asleep when the clock goes back to before its time.", nightly, nil, "2030-10-27T01:10", true, "2030-10-27T06:00"},
		"RepeatedOnce":  {"The second 02:30 does not undo a request.", nightly, request(false, "2030-10-27T00:45"), "2030-10-27T01:40", false, "2030-10-27T06:00"},
		"LeapDay":       {"The last time may be years ago.", berlin("0 0 29 2 *", "0 0 28 2 *"), nil, "2028-12-01T00:00", true, "2029-02-27T23:00"},
		"SameMinute":    {"If both times meet, it wakes.", berlin("0 * * * *", "0 7 * * *"), nil, "2030-01-07T06:10", false, "2030-01-07T07:00"},
		"NoSchedule":    {"Without a schedule, a request holds for good.", nil, request(true, "2020-01-01T00:00"), "2030-01-01T00:00", true, ""},
		"WokenAtNight":  {"A request overrides the schedule.", office, request(false, "2030-03-30T10:00"), "2030-03-31T23:00", false, "2030-04-01T05:00"},
		"NextEvening":   {"The schedule then takes over again.", office, request(false, "2030-03-30T10:00"), "2030-04-01T18:00", true, "2030-04-02T05:00"},
		"EarlyNight":    {"A request to sleep ends in the morning.", office, request(true, "2030-04-01T12:00"), "2030-04-02T05:00", false, "2030-04-02T18:00"},
		"OnTheDot":      {"A request at the scheduled time is the later wish.", office, request(false, "2030-04-01T18:00"), "2030-04-01T19:00", false, "2030-04-02T05:00"},
	} {
		t.Run(name, func(t *testing.T) {
			schedule, problems := Parse(c.schedule, nil)
			if len(problems) > 0 {
				t.Fatal(problems)
			}
			if got := Want(schedule, c.request, at(c.now)); got.Asleep != c.asleep || !got.ChangesAt.Equal(at(c.changesAt)) {
				t.Errorf("%s\ngot %+v, want asleep=%t until %s", c.reason, got, c.asleep, c.changesAt)
			}
		})
	}
}

func TestParseQuotesWhatIsWrong(t *testing.T) {
	const evening, morning = "0 20 * * *", "0 7 * * *"
	for want, spec := range map[string]v1alpha1.SleepSchedule{
		`sleep.schedule: Invalid value: "0 25 * * *"`:                     {Schedule: "0 25 * * *", Wake: morning},
		`sleep.wake: Invalid value: "at seven"`:                           {Schedule: evening, Wake: "at seven"},
		`sleep.wake: Invalid value: "0 7 30 2 *": the schedule never`:     {Schedule: evening, Wake: "0 7 30 2 *"},
		`sleep.wake: Invalid value: "00 20 * * *": it has the same times`: {Schedule: evening, Wake: "00 20 * * *"},
		`sleep.timeZone: Invalid value: "Europe/Bonn"`:                    {Schedule: evening, Wake: morning, TimeZone: "Europe/Bonn"},
	} {
		if schedule, problems := Parse(&spec, field.NewPath("sleep")); schedule != nil || len(problems) != 1 || !strings.HasPrefix(problems[0].Error(), want) {
			t.Errorf("%+v gives %v, want %s", spec, problems, want)
		}
	}
}
