package overcommit

import (
	"slices"

	"gopkg.in/inf.v0"
)

// A share is one container's amount, and the interval in which it may be adjusted to make the pod's total fit.
type share struct {
	amount Quantity
	interval
	unit Quantity
}

// clampTotal adjusts the shares, each within its own interval, until the pod's total is within the given one. An
// excess is taken from the containers in proportion to how far each is above its minimum.
func clampTotal(shares []share, phases [][]int, total interval) {
	amount := func(i int) Quantity { return shares[i].amount }
	spare := func(i int) Quantity { return shares[i].amount.minus(shares[i].lower).atLeast(Quantity{}) }

	lastPhase := phases[len(phases)-1]
	for _, i := range lastPhase {
		if shortfall := total.lower.minus(sum(lastPhase, amount)); shortfall.Sign() > 0 {
			shares[i].amount = shares[i].amount.Plus(shortfall).atMost(shares[i].upper)
		}
	}
	for _, phase := range phases {
		excess, allSpare := sum(phase, amount).minus(total.upper), sum(phase, spare)
		if excess.Sign() <= 0 || allSpare.Sign() == 0 {
			continue
		}
		for _, i := range phase {
			cut := excess.scaled(spare(i), allSpare, shares[i].unit, inf.RoundCeil)
			shares[i].amount = shares[i].amount.minus(cut.atMost(spare(i)))
		}
	}
}

// A fitFunc adjusts the shares of a pod's containers so that they fit the pod. original has the amounts from
// before the rules.
type fitFunc func(shares []share, original []Quantity, phases [][]int)

// reduceToFit returns a fitFunc that spreads any excess over all the containers.
func reduceToFit(total interval) fitFunc {
	return func(shares []share, _ []Quantity, phases [][]int) { clampTotal(shares, phases, total) }
}

// raiseWithin returns a fitFunc that gives containers more than their original amounts only as far as the pod has
// room left.
func raiseWithin(total interval) fitFunc {
	return func(shares []share, original []Quantity, phases [][]int) {
		clampTotal(shares, phases, interval{total.lower, unbounded})
		wanted := slices.Clone(shares)
		for i, s := range shares {
			shares[i].amount = s.amount.atMost(s.clamp(original[i]))
		}
		clampTotal(shares, phases, interval{upper: total.upper})

		shortfall := func(i int) Quantity { return wanted[i].amount.minus(shares[i].amount) }
		room := func(phase []int) Quantity {
			return total.upper.minus(sum(phase, func(i int) Quantity { return shares[i].amount })).atLeast(Quantity{})
		}
		// maxRaise returns the smallest raise that any of a container's phases allows it.
		maxRaise := func(i int, allowed func(phase []int) Quantity) Quantity {
			raise := shortfall(i)
			for _, phase := range phases {
				if slices.Contains(phase, i) && room(phase).lessThan(sum(phase, shortfall)) {
					raise = raise.atMost(allowed(phase))
				}
			}
			return raise
		}
		give := func(i int, raise Quantity) {
			shares[i].amount = wanted[i].amount.atMost(shares[i].amount.Plus(raise))
		}
		if !slices.ContainsFunc(phases, func(phase []int) bool { return room(phase).lessThan(sum(phase, shortfall)) }) {
			copy(shares, wanted)
			return
		}
		raises := make([]Quantity, len(shares))
		for i := range shares {
			raises[i] = maxRaise(i, func(phase []int) Quantity {
				return room(phase).scaled(shortfall(i), sum(phase, shortfall), shares[i].unit, inf.RoundFloor)
			})
		}
		for i, raise := range raises {
			give(i, raise)
		}
		// Also distribute what rounding has left over. Otherwise a second call of the webhook would, and change the pod
		// again.
		for i := range shares {
			give(i, maxRaise(i, room))
		}
	}
}
