package checkpolicy

import (
	"time"

	"github.com/flotilla-oam/flotilla/internal/rollout"
)

// LeastTime returns how long one run of a check takes to pass, if every measurement passes and takes no time.
func LeastTime(check rollout.Check) time.Duration {
	var first time.Duration
	switch {
	case check.Knative != nil:
		first = check.Interval // The first look at the counters only gives what the next is compared with.
	case check.Prometheus != nil:
		first = lookback(*check.Prometheus)
	}
	return first + time.Duration(check.Count-1)*check.Interval
}
