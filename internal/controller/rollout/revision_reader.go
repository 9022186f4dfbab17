package rollout

import (
	"fmt"
	"sync/atomic"
	"time"

	"github.com/flotilla-oam/flotilla/internal/plan/render/helmchart"
)

// A revisionReader is what revisionCharts and revisionCRDs have in common. Both run
// tasks in the background for one revision, and have it planned again when a result arrives.
type revisionReader struct {
	*Reconciler
	state *appState
	// id is the revision's ID.
	id string
	// needsPlan is true if a task's result has changed since the revision was planned.
	needsPlan atomic.Bool
}

// requestPlan makes the controller plan the revision again. Any goroutine may call it.
func (r *revisionReader) requestPlan() {
	r.needsPlan.Store(true)
	r.workers.notify(r.state.key)
}

// pendingOnError turns an error from the hub into a pending plan that is tried again
// soon, so that it is not reported as a problem in the Application.
func (r *revisionReader) pendingOnError(err error) error {
	if err == nil {
		return nil
	}
	time.AfterFunc(5*retrySoon, r.requestPlan)
	return helmchart.Pending(fmt.Sprintf("trying again: %v", err))
}

// whenReachable returns a taskSpec.ready function that waits until a cluster is reachable.
func (r *revisionReader) whenReachable(cluster string) func() *access {
	return func() *access {
		if probe := r.prober.Result(cluster); !probe.Up || probe.Suspect() {
			return nil
		}
		return r.state.access.Load()
	}
}
