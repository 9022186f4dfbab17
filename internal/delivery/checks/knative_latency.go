package checks

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"sort"
	"time"
)

const (
	// unbounded is the end of a histogram's last bucket.
	unbounded = time.Duration(math.MaxInt64)
	// longestShown ends the search for a p95.
	longestShown = time.Hour
)

// A latencyBucket counts the requests that took longer than above, and at most atMost.
type latencyBucket struct {
	above, atMost time.Duration
	requests      int64
}

// A latencySpread is all that a histogram says about the latencies of some requests.
// Knative's buckets are wide and cannot be configured, so the total time narrows them.
type latencySpread struct {
	buckets []latencyBucket
	// excess is how much longer the requests took than if each were at the start of its bucket,
	// and shortfall is how much less than if each were at its end. Either may be unbounded.
	excess, shortfall time.Duration
}

func spreadOf(c requestCounts) latencySpread {
	var s latencySpread
	var above time.Duration
	var faster int64
	var least, most float64
	for _, bound := range append(slices.Sorted(maps.Keys(c.within)), unbounded) {
		within, bounded := c.within[bound]
		if !bounded {
			within = c.total
		}
		if n := within - faster; n > 0 {
			s.buckets = append(s.buckets, latencyBucket{above, bound, n})
			least, most = least+float64(n)*above.Seconds(), most+float64(n)*bound.Seconds()
		}
		above, faster = bound, within
	}
	s.excess, s.shortfall = durationOf(c.seconds-least), durationOf(most-c.seconds)
	if s.excess <= 0 || s.shortfall < 0 { // The total time does not fit the buckets, so it says nothing.
		s.excess, s.shortfall = unbounded, unbounded
	}
	return s
}

// durationOf rounds away the error of adding floating-point numbers.
func durationOf(seconds float64) time.Duration {
	if math.IsNaN(seconds) || math.Abs(seconds) > unbounded.Seconds()/2 {
		return unbounded
	}
	return time.Duration(math.Round(seconds*1e6)) * time.Microsecond
}

// slowerThan returns the least and the most requests that can have taken longer than a time.
func (s latencySpread) slowerThan(t time.Duration) (least, most int64) {
	for _, b := range s.buckets {
		switch {
		case t <= b.above:
			least, most = least+b.requests, most+b.requests
		case t < b.atMost:
			// Each slower request uses up some of the excess, and each faster one some of the shortfall.
			most += min(b.requests, int64((s.excess-1)/(t-b.above)))
			if s.shortfall != unbounded {
				least += b.requests - min(b.requests, int64(s.shortfall/(b.atMost-t)))
			}
		}
	}
	return least, most
}

// latencies is what is known about the requests of one measurement.
type latencies struct {
	spreads []latencySpread
	// tolerated is how many requests may take longer than the p95.
	tolerated int64
}

func latenciesOf(batches requestBatches) latencies {
	total, _ := batches.counts()
	l := latencies{tolerated: total * 5 / 100}
	for _, batch := range batches {
		l.spreads = append(l.spreads, spreadOf(batch))
	}
	return l
}

func (l latencies) slowerThan(t time.Duration) (least, most int64) {
	for _, spread := range l.spreads {
		a, b := spread.slowerThan(t)
		least, most = least+a, most+b
	}
	return least, most
}

// p95 returns the range in which the p95 must be, rounded up to milliseconds.
func (l latencies) p95() (from, to time.Duration) {
	from = firstMillisecond(func(t time.Duration) bool { least, _ := l.slowerThan(t); return least <= l.tolerated })
	to = firstMillisecond(func(t time.Duration) bool { _, most := l.slowerThan(t); return most <= l.tolerated })
	return from, to
}

func describeRange(from, to time.Duration) string {
	switch to {
	case longestShown:
		return "at least " + from.String()
	case from:
		return from.String()
	}
	return fmt.Sprintf("%s to %s", from, to)
}

// firstMillisecond returns the time from which a condition holds, or longestShown.
func firstMillisecond(holds func(time.Duration) bool) time.Duration {
	return time.Millisecond * time.Duration(sort.Search(int(longestShown.Milliseconds()), func(ms int) bool {
		return holds(time.Duration(ms) * time.Millisecond)
	}))
}
