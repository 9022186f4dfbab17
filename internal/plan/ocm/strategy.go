package ocm

import (
	"cmp"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-oam/flotilla/internal/input"
)

const (
	typeAll         = "All"
	typeProgressive = "Progressive"
	typePerGroup    = "ProgressivePerGroup"
)

// strategy converts a rollout strategy. Where Flotilla has no exact equivalent, it chooses the slower option.
func (c *converter) strategy(from rolloutStrategy, grouped bool, at *field.Path) *strategy {
	to := strategy{Type: cmp.Or(from.Type, typeAll)}
	sections := map[string]struct {
		name string
		rolloutConfig
	}{typeAll: {"all", from.All}, typeProgressive: {"progressive", from.Progressive}, typePerGroup: {"progressivePerGroup", from.PerGroup}}
	types := []string{typeAll, typeProgressive, typePerGroup}
	config, known := sections[to.Type]
	if !known {
		c.refuse(c.document, at.Child("type"), "unknown rollout type %q%s", from.Type, input.Suggest(from.Type, types))
		return nil
	}
	for _, other := range types {
		if section := sections[other]; other != to.Type && !section.isEmpty() {
			c.warn(c.document, at.Child(section.name), "%s is not carried over: it has no effect under type %s", section.name, to.Type)
		}
	}
	in := at.Child(config.name)
	to.MaxConcurrency, to.MaxFailures = config.MaxConcurrency, config.MaxFailures
	if to.MaxFailures != nil && *to.MaxFailures == intstr.FromInt32(0) {
		to.MaxFailures = nil
	}
	to.MinSuccessTime = c.duration(config.MinSuccessTime, in.Child("minSuccessTime"))
	if deadline := cmp.Or(config.ProgressDeadline, config.Timeout); deadline == "None" || deadline == "" && to.Type != typeAll {
		c.warn(c.document, in.Child("progressDeadline"), "waiting without a deadline is not carried over: a cluster fails after 10m; set progressDeadline for longer")
	} else {
		to.ProgressDeadline = c.duration(deadline, in.Child("progressDeadline"))
	}
	c.slowDown(&to, config.rolloutConfig, grouped, in)
	if to == (strategy{Type: typeAll}) {
		return nil
	}
	return &to
}

// slowDown lowers the pace of a strategy that relies on decision groups, which Flotilla does not have.
func (c *converter) slowDown(to *strategy, from rolloutConfig, grouped bool, at *field.Path) {
	one := new(intstr.FromInt32(1))
	switch {
	case len(from.MandatoryGroups) > 0:
		to.MaxConcurrency, to.MaxFailures = one, nil
		c.warn(c.document, at.Child("mandatoryDecisionGroups"),
			"mandatoryDecisionGroups is not carried over: clusters go one at a time and no failure is tolerated; list those that go first under canaries")
	case to.Type == typePerGroup && grouped:
		to.MaxConcurrency = one
		c.warn(c.document, at, "decision groups are not carried over: the groups are the ClusterSets, and their clusters go one at a time; raise maxConcurrency for more")
	case to.Type == typeProgressive && to.MaxConcurrency == nil:
		c.warn(c.document, at, "maxConcurrency is not set, so clusters go one at a time, and not a decision group at a time; set it for more")
	}
	if to.Type == typePerGroup && to.MaxFailures != nil && to.MaxFailures.Type == intstr.String {
		to.MaxFailures = nil
		c.warn(c.document, at.Child("maxFailures"), "maxFailures is not carried over: it is a share of a decision group, so no failure is tolerated; set a number")
	}
}

// duration validates a duration and returns it, or "" if it is zero.
func (c *converter) duration(text string, at *field.Path) string {
	d, err := time.ParseDuration(cmp.Or(text, "0"))
	if err != nil || d < 0 {
		c.refuse(c.document, at, "expected a duration such as 90s or 10m, found %q", text)
	}
	if d == 0 {
		return ""
	}
	return text
}

func (r rolloutConfig) isEmpty() bool {
	return r.MinSuccessTime+r.ProgressDeadline+r.Timeout == "" && r.MaxFailures == nil && r.MaxConcurrency == nil && r.MandatoryGroups == nil
}
