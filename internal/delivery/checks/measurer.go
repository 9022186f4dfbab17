package checks

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/internal/kubevela"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

// A Measurer takes the measurements of one run of a check, so it can remember a baseline between them.
// Its methods are never called concurrently.
type Measurer interface {
	// Measure takes one measurement. Whatever prevents a verdict makes it inconclusive, with the cause as its message.
	Measure(ctx context.Context) rollout.Measurement
	// Cleanup removes what the measurements have left behind. It is called when the run ends,
	// but not when the controller stops.
	Cleanup(ctx context.Context) error
}

// A Poller is a Measurer whose verdict may take several calls of Measure.
type Poller interface {
	// Pending reports whether Measure should be called again soon, and not only after the check's interval.
	Pending() bool
}

// A Run is what a Measurer is made from.
type Run struct {
	rollout.CheckOrder
	Application types.NamespacedName
	Cluster     *Cluster
	// Hub reads the hub as the controller, without a cache.
	Hub client.Reader
	// Limits are those that vela-core puts on an Application's objects.
	Limits kubevela.Limits
}

// New returns the Measurer for a run's kind of check. It sends no request.
func New(run Run) Measurer {
	switch {
	case run.HTTP != nil:
		return newHTTP(run)
	case run.Knative != nil:
		return newKnative(run)
	case run.Prometheus != nil:
		return newPrometheus(run)
	case run.Job != nil:
		return newJob(run)
	default:
		return unknownKind{}
	}
}

// unknownKind measures a check that has no kind.
type unknownKind struct{}

func (unknownKind) Measure(context.Context) rollout.Measurement {
	return inconclusive("the check has none of http, knative, prometheus and job")
}

func (unknownKind) Cleanup(context.Context) error { return nil }

func inconclusive(format string, args ...any) rollout.Measurement {
	return rollout.Measurement{Message: fmt.Sprintf(format, args...)}
}
