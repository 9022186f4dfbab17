package rollout

import (
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/rollout/wallclock"
)

const longestPeriod = 366 * 24 * time.Hour

// ValidateWindow returns what is wrong with a DeploymentWindow. A window with any problem closes its sets.
func ValidateWindow(window *v1alpha1.DeploymentWindow) field.ErrorList {
	_, problems := parseWindow(window)
	return problems
}

func parseWindow(window *v1alpha1.DeploymentWindow) (parsedWindow, field.ErrorList) {
	var p periodParser
	spec := field.NewPath("spec")
	parsed := parsedWindow{name: window.Name, description: window.Spec.Description}
	for i, period := range window.Spec.Allow {
		parsed.allow = append(parsed.allow, p.parse(period, spec.Child("allow").Index(i)))
	}
	for i, period := range window.Spec.Deny {
		parsed.deny = append(parsed.deny, p.parse(period, spec.Child("deny").Index(i)))
	}
	if len(parsed.allow)+len(parsed.deny) == 0 {
		p.problems = append(p.problems, field.Required(spec, "the window has no period; add one to allow or deny"))
	}
	return parsed, p.problems
}

// A periodParser collects the problems of periods. Its results must not be used if there are any.
type periodParser struct{ problems field.ErrorList }

func (p *periodParser) refuse(path *field.Path, value any, detail string) {
	p.problems = append(p.problems, field.Invalid(path, value, detail))
}

func (p *periodParser) parse(period v1alpha1.WindowPeriod, path *field.Path) windowPeriod {
	zone, err := wallclock.ParseZone(period.TimeZone)
	if err != nil {
		p.refuse(path.Child("timeZone"), period.TimeZone, err.Error())
		zone = time.UTC
	}
	scheduled, dated := period.Schedule != "" || period.Duration != "", period.From != "" || period.To != ""
	switch {
	case scheduled == dated:
		p.refuse(path, field.OmitValueType{}, "set either schedule and duration, or from and to")
		return nil
	case scheduled:
		return p.parseScheduled(period, zone, path)
	default:
		return p.parseDated(period, zone, path)
	}
}

func (p *periodParser) parseScheduled(period v1alpha1.WindowPeriod, zone *time.Location, path *field.Path) windowPeriod {
	duration, err := time.ParseDuration(period.Duration)
	if err != nil || duration < time.Minute || duration > longestPeriod {
		p.refuse(path.Child("duration"), period.Duration, "the duration must be from 1m to 8784h, which is a year; use hours and minutes, such as 8h or 1h30m")
	}
	schedule, err := wallclock.ParseCron(period.Schedule)
	if err != nil {
		p.refuse(path.Child("schedule"), period.Schedule, err.Error())
		return nil
	}
	return newScheduledPeriod(schedule, duration, zone)
}

func (p *periodParser) parseDated(period v1alpha1.WindowPeriod, zone *time.Location, path *field.Path) windowPeriod {
	dated, known := datedPeriod{to: wallclock.EndOfTime}, len(p.problems)
	if period.From != "" {
		dated.from = wallclock.WhenReaches(p.parseDate(period.From, 0, path.Child("from")), zone)
	}
	if period.To != "" {
		dated.to = wallclock.WhenReaches(p.parseDate(period.To, 24*time.Hour, path.Child("to")), zone)
	}
	if len(p.problems) == known && !dated.to.After(dated.from) {
		p.refuse(path.Child("to"), period.To, "the period does not end after it starts; make to later than from")
	}
	return dated
}

// parseDate returns a clock reading. A date without a time gets timeOfDay.
func (p *periodParser) parseDate(text string, timeOfDay time.Duration, path *field.Path) time.Time {
	if day, err := time.Parse(time.DateOnly, text); err == nil {
		return day.Add(timeOfDay)
	}
	clock, err := time.Parse("2006-01-02T15:04", text)
	if err != nil {
		p.refuse(path, text, "there is no such date or time; use a date such as 2030-12-20 or a time such as 2030-12-20T18:00")
	}
	return clock
}
