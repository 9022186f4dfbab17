package checks

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/flotilla-oam/flotilla/internal/rollout"
)

// judgeRequests compares at least one request with a check's limits. It rounds what it shows
// towards failure, so that a value outside a limit never looks as if it were within it.
func judgeRequests(check rollout.KnativeCheck, requests requestCounts) rollout.Measurement {
	var values, failures []string
	var unknown string
	if check.MinSuccessPercent > 0 {
		succeeded, total := float64(requests.total-requests.failed), float64(requests.total)
		values = append(values, fmt.Sprintf("%g%% succeed", math.Floor(succeeded*10000/total)/100))
		if succeeded*100/total < check.MinSuccessPercent {
			failures = append(failures, fmt.Sprintf("%d of %d requests got a 5xx status", requests.failed, requests.total))
		}
	}
	if limit := check.MaxLatencyP95; limit > 0 {
		p95 := requests.p95()
		values = append(values, "p95 "+p95.String())
		switch {
		case p95.above >= limit:
			failures = append(failures, fmt.Sprintf("%d of %d requests took longer than %s", requests.total-requests.within[p95.above], requests.total, p95.above))
		case p95.value > limit:
			failures = append(failures, fmt.Sprintf("the p95 is an estimate: Knative shows only that it is between %s and %s", p95.above, p95.atMost))
		case p95.atMost == 0:
			unknown = fmt.Sprintf("the p95 is over %s, which is the most that Knative measures; lower maxLatencyP95 to that, or use a prometheus check", p95.above)
		}
	}
	value := fmt.Sprintf("%s (%d requests)", strings.Join(values, ", "), requests.total)
	switch {
	case len(failures) > 0:
		return rollout.Measurement{Verdict: rollout.OutsideLimit, Value: value, Message: strings.Join(failures, "; ")}
	case unknown != "":
		return inconclusive("%s", unknown)
	}
	return rollout.Measurement{Verdict: rollout.WithinLimit, Value: value}
}

func (e latencyEstimate) String() string {
	if e.atMost == 0 {
		return "over " + e.above.String()
	}
	return (e.value + time.Millisecond - 1).Truncate(time.Millisecond).String()
}
