package overcommit

import (
	"gopkg.in/inf.v0"
	corev1 "k8s.io/api/core/v1"
)

// A LimitRangeItem is one item of a LimitRange.
type LimitRangeItem struct {
	Type                 corev1.LimitType `json:"type"`
	Min                  Amounts          `json:"min"`
	Max                  Amounts          `json:"max"`
	Default              Amounts          `json:"default"`
	DefaultRequest       Amounts          `json:"defaultRequest"`
	MaxLimitRequestRatio Amounts          `json:"maxLimitRequestRatio"`
}

// LimitsOf returns a LimitRange's items. It leaves out their defaults, which the API server applies before any
// webhook.
func LimitsOf(r *corev1.LimitRange) []LimitRangeItem {
	amounts := func(list corev1.ResourceList) Amounts {
		a := Amounts{}
		for name, amount := range list {
			a[name] = Quantity{amount}
		}
		return a
	}
	var limits []LimitRangeItem
	for _, item := range r.Spec.Limits {
		limits = append(limits, LimitRangeItem{Type: item.Type, Min: amounts(item.Min), Max: amounts(item.Max), MaxLimitRequestRatio: amounts(item.MaxLimitRequestRatio)})
	}
	return limits
}

// WithDefaults returns a pod as the API server would send it to a webhook. A missing request becomes the container's
// own limit, and values that are still missing come from the LimitRanges.
func WithDefaults(pod Pod, limits []LimitRangeItem) Pod {
	return pod.withResources(func(_ int, r Resources) Resources {
		r.Requests = r.Requests.withDefaults(r.Limits)
		for _, l := range limits {
			if l.Type == corev1.LimitTypeContainer {
				limit := l.Default.withDefaults(l.Max)
				r.Limits, r.Requests = r.Limits.withDefaults(limit), r.Requests.withDefaults(l.DefaultRequest.withDefaults(limit).withDefaults(l.Min))
			}
		}
		return r
	})
}

// An interval is the minimum and the maximum of an amount. If they conflict, the maximum wins.
type interval struct{ lower, upper Quantity }

func (s interval) clamp(q Quantity) Quantity { return q.atLeast(s.lower).atMost(s.upper) }

// narrowed returns the interval with one more minimum and maximum applied.
func (s interval) narrowed(name corev1.ResourceName, lower, upper Amounts) interval {
	s.lower = s.lower.atLeast(lower[name])
	if ceiling, isSet := upper.nonZero(name); isSet {
		s.upper = s.upper.atMost(ceiling)
	}
	return s
}

// bounds are the combined constraints of a namespace's LimitRanges on one resource.
type bounds struct {
	container, total interval
	// ratio limits a container's limit, as a multiple of its request.
	ratio interval
}

func boundsOf(limits []LimitRangeItem, name corev1.ResourceName) bounds {
	unlimited := interval{upper: unbounded}
	b := bounds{unlimited, unlimited, unlimited}
	for _, l := range limits {
		switch l.Type {
		case corev1.LimitTypeContainer:
			b.container = b.container.narrowed(name, l.Min, l.Max)
		case corev1.LimitTypePod:
			b.total = b.total.narrowed(name, l.Min, l.Max)
		default:
			continue
		}
		// A pod's ratio is applied to each container, because the pod meets it if all its containers do.
		b.ratio = b.ratio.narrowed(name, nil, l.MaxLimitRequestRatio)
	}
	return b
}

// requestInterval returns the requests that are allowed for a container with a given limit.
func (b bounds) requestInterval(limit, unit Quantity) interval {
	s := interval{b.container.lower, b.container.upper.atMost(limit)}
	if ratio := b.ratio.upper; ratio.lessThan(unbounded) {
		lower := limit.scaled(fromInt(1), ratio, unit, inf.RoundCeil)
		// The API server compares in floating point, so it can reject a ratio that is met exactly.
		if float64(limit.MilliValue())/float64(lower.MilliValue())*1000 > float64(ratio.MilliValue()) {
			lower = lower.Plus(unit)
		}
		s.lower = s.lower.atLeast(lower)
	}
	return s
}
