package checkpolicy

import (
	"strconv"
	"strings"

	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

const defaultMinRequests, maxMinRequests = 20, 1_000_000

func (r *report) checkKnative() {
	spec := r.Knative
	if spec.Component == "" {
		r.refuse(r.kindPath.Child("component"), "the check does not say whose requests to judge; set component")
	}
	if spec.MinSuccessPercent == nil && spec.MaxLatencyP95 == nil {
		r.refuse(r.kindPath, "the check has no limit, so it could not fail; set minSuccessPercent, maxLatencyP95 or both")
	}
	if percent := spec.MinSuccessPercent; percent != nil && (*percent <= 0 || *percent > 100) {
		r.refuse(r.kindPath.Child("minSuccessPercent"), "cannot be %s; write a number above 0 and up to 100, such as 99.5", number(*percent))
	}
	if latency := spec.MaxLatencyP95; latency != nil && latency.Duration <= 0 {
		r.refuse(r.kindPath.Child("maxLatencyP95"), "must be a positive duration, such as 300ms")
	}
	r.checkRange(r.kindPath.Child("minRequests"), spec.MinRequests, 1, maxMinRequests)
}

// NotKnative returns the problem of a knative check whose component has no Knative Service.
func (c Check) NotKnative() input.Problem {
	return c.ComponentProblem("component %q has no Knative Service, and a knative check reads Knative's own metrics; "+
		"use an http, prometheus or job check, or a component of type knative-service", c.Component())
}

// knativeCheck returns the check without its target.
func (c Check) knativeCheck() rollout.KnativeCheck {
	check := rollout.KnativeCheck{MinSuccessPercent: valueOr(c.Knative.MinSuccessPercent, 0), MinRequests: valueOr(c.Knative.MinRequests, defaultMinRequests)}
	if latency := c.Knative.MaxLatencyP95; latency != nil {
		check.MaxLatencyP95 = latency.Duration
	}
	return check
}

func knativeLimit(check rollout.KnativeCheck) string {
	var limits []string
	if check.MinSuccessPercent > 0 {
		limits = append(limits, "at least "+number(check.MinSuccessPercent)+"% succeed")
	}
	if check.MaxLatencyP95 > 0 {
		limits = append(limits, "p95 at most "+check.MaxLatencyP95.String())
	}
	return strings.Join(limits, ", ")
}

func number(value float64) string { return strconv.FormatFloat(value, 'g', 15, 64) }
