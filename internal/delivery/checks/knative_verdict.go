package checks

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

// judgeRequests compares at least one request with a check's limits. It gives a verdict only if the counters prove
// it. It rounds what it shows towards failure, so that a value outside a limit never looks as if it were within it.
func judgeRequests(check rollout.KnativeCheck, requests requestBatches) rollout.Measurement {
	var values, failures []string
	var unknown string
	var numbers v1alpha1.CheckNumbers
	total, failed := requests.counts()
	if check.MinSuccessPercent > 0 {
		succeeded := float64(total - failed)
		numbers.SuccessPercent = rollout.Decimal(math.Floor(succeeded*10000/float64(total)) / 100)
		values = append(values, numbers.SuccessPercent+"% succeed")
		if succeeded*100/float64(total) < check.MinSuccessPercent {
			failures = append(failures, fmt.Sprintf("%d of %d requests got a 5xx status", failed, total))
		}
	}
	if limit := check.MaxLatencyP95; limit > 0 {
		latencies := latenciesOf(requests)
		from, to := latencies.p95()
		p95 := describeRange(from, to)
		values = append(values, "p95 "+p95)
		switch least, most := latencies.slowerThan(limit); {
		case least > latencies.tolerated:
			failures = append(failures, fmt.Sprintf("at least %d of %d requests took longer than %s", least, total, limit))
			numbers.LatencyP95Milliseconds = rollout.Milliseconds(from)
		case most > latencies.tolerated:
			unknown = fmt.Sprintf("Knative shows only that the p95 is %s, which may be over the limit; %s", p95, exactLimits(requests[0], limit))
		default:
			numbers.LatencyP95Milliseconds = rollout.Milliseconds(min(to, limit))
		}
	}
	value := fmt.Sprintf("%s (%d requests)", strings.Join(values, ", "), total)
	switch {
	case len(failures) > 0:
		return rollout.Measurement{Verdict: rollout.OutsideLimit, Value: value, Numbers: numbers, Message: strings.Join(failures, "; ")}
	case unknown != "":
		return inconclusive("%s", unknown)
	}
	return rollout.Measurement{Verdict: rollout.WithinLimit, Value: value, Numbers: numbers}
}

// exactLimits suggests the ends of the bucket that a limit is in, because those can always be judged.
func exactLimits(histogram requestCounts, limit time.Duration) string {
	below, above := time.Duration(0), unbounded
	for bound := range histogram.within {
		if bound < limit {
			below = max(below, bound)
		} else {
			above = min(above, bound)
		}
	}
	switch {
	case above == unbounded:
		return fmt.Sprintf("lower maxLatencyP95 to %s, which is the most that Knative measures, or use a prometheus check", below)
	case below == 0:
		return fmt.Sprintf("raise maxLatencyP95 to %s, which is the least that Knative measures", above)
	}
	return fmt.Sprintf("set maxLatencyP95 to %s or %s, which it measures exactly", below, above)
}
