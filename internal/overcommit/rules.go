package overcommit

import (
	"gopkg.in/inf.v0"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

const (
	cpu    = corev1.ResourceCPU
	memory = corev1.ResourceMemory
)

var hundred = fromInt(100)

// Apply returns a copy of a pod with the requests and limits that the rules give its containers. The limits are
// the items of the namespace's LimitRanges.
func (r Ratios) Apply(pod Pod, limits []LimitRangeItem) Pod {
	// Copy the maps, because the steps below change them.
	pod = pod.withResources(func(_ int, current Resources) Resources {
		return Resources{current.Requests.withDefaults(nil), current.Limits.withDefaults(nil)}
	})
	podLevel := pod.Spec.Resources
	forMemory, forCPU := boundsOf(limits, memory), boundsOf(limits, cpu)
	forCPU.container = forCPU.container.narrowed(cpu, nil, podLevel.Limits)
	requestable := func(b bounds, name corev1.ResourceName) interval {
		return b.total.narrowed(name, nil, podLevel.Requests.withDefaults(podLevel.Limits))
	}

	pod.set(Resources.requests, memory, raiseWithin(requestable(forMemory, memory)), func(c Resources) (share, bool) { return r.memoryRequest(c, forMemory) })
	pod.set(Resources.limits, cpu, reduceToFit(forCPU.total), func(c Resources) (share, bool) { return r.cpuLimit(c, forCPU) })
	pod.set(Resources.requests, cpu, raiseWithin(requestable(forCPU, cpu)), func(c Resources) (share, bool) { return r.cpuRequest(c, forCPU) })
	return pod
}

func (r Resources) requests() Amounts { return r.Requests }
func (r Resources) limits() Amounts   { return r.Limits }

// set sets one request or limit on each container that a rule applies to, and makes the total fit the pod.
func (p Pod) set(field func(Resources) Amounts, name corev1.ResourceName, fit fitFunc, rule func(Resources) (share, bool)) {
	all := p.AllContainers()
	shares, original, applies := make([]share, len(all)), make([]Quantity, len(all)), make([]bool, len(all))
	for i, c := range all {
		if shares[i], applies[i] = rule(c.Resources); applies[i] {
			shares[i].amount = shares[i].clamp(shares[i].amount)
		} else {
			fixed := field(c.Resources)[name]
			shares[i] = share{fixed, interval{fixed, fixed}, milli}
		}
		original[i] = field(c.Resources)[name]
	}
	fit(shares, original, p.phases())
	for i, c := range all {
		if applies[i] {
			field(c.Resources)[name] = shares[i].amount
		}
	}
}

func (r Ratios) memoryRequest(c Resources, b bounds) (share, bool) {
	limit, isSet := c.Limits.nonZero(memory)
	if !isSet || r[MemoryRequestToLimit] == 0 {
		return share{}, false
	}
	unit := megabyte
	if limit.Format == resource.BinarySI {
		unit = mebibyte
	}
	allowed := b.requestInterval(limit, unit)
	// The floor of 1Mi is a hard minimum only up to what the container requested, so that it takes nothing from
	// another.
	allowed.lower = allowed.lower.atLeast(mebibyte.atMost(c.Requests[memory]))
	return share{limit.scaled(fromInt(r[MemoryRequestToLimit]), hundred, unit, inf.RoundFloor).atLeast(mebibyte), allowed, unit}, true
}

func (r Ratios) cpuLimit(c Resources, b bounds) (share, bool) {
	limit, isSet := c.Limits.nonZero(memory)
	if !isSet || r[LimitCPUToMemory] == 0 {
		return share{}, false
	}
	allowed := interval{b.container.lower.atLeast(milli), b.container.upper}
	return share{limit.scaled(fromInt(r[LimitCPUToMemory]), gibibyte.Times(100), milli, inf.RoundFloor), allowed, milli}, true
}

func (r Ratios) cpuRequest(c Resources, b bounds) (share, bool) {
	limit, isSet := c.Limits.nonZero(cpu)
	if !isSet {
		return share{}, false
	}
	allowed := b.requestInterval(limit, milli)
	if r[CPURequestToLimit] != 0 {
		allowed.lower = allowed.lower.atLeast(milli.atMost(c.Requests[cpu]))
		return share{limit.scaled(fromInt(r[CPURequestToLimit]), hundred, milli, inf.RoundFloor).atLeast(milli), allowed, milli}, true
	}
	// With this rule off, the request must still fit the limit that the previous rule has set. A missing request
	// becomes that limit, as the API server would default it.
	_, limitIsOurs := r.cpuLimit(c, b)
	return share{c.Requests.withDefaults(c.Limits)[cpu], allowed, milli}, limitIsOurs
}
