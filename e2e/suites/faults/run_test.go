package faults

import (
	"context"
	"fmt"
	"testing"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/lab/proxyfleet"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
	"github.com/flotilla-oam/flotilla/e2e/user"
)

const systemNamespace = "flotilla-system"

// A run plays a scenario once, with an Application and a target namespace of its own.
type run struct {
	suite.Test
	scenario scenario
	app      proxyfleet.Deployment

	oldObjects map[string]corev1.ConfigMap
	turns      *turnLog
}

// begin deploys the old revision.
func begin(t *testing.T, s scenario, clusters proxyfleet.Fleet, name string) *run {
	t.Helper()
	f := suite.New(t, limit)
	r := &run{Test: f, scenario: s, app: proxyfleet.Deployment{User: f.User, Application: name}}
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("seed %d: %s", *seed, r.app.Describe(t.Context()))
		}
		app := &v1beta1.Application{ObjectMeta: metav1.ObjectMeta{Namespace: user.Namespace, Name: name}}
		if err := f.User.Hub.Delete(context.WithoutCancel(t.Context()), app); client.IgnoreNotFound(err) != nil {
			t.Error(err)
		}
	})
	r.Up(s.oldRevision(name))
	r.Running(name)
	r.Eventually(func() error {
		if history := r.rollout().Status.History; len(history) != 1 || history[0].Outcome != v1alpha1.OutcomeCompleted {
			return fmt.Errorf("the old revision is not recorded as completed: %+v", history)
		}
		return nil
	})

	inventories, err := r.app.Inventories(t.Context())
	r.Must(err)
	r.oldObjects, err = proxyfleet.Objects(t.Context(), f.User, name)
	r.Must(err)
	if len(inventories) != len(clusters) || len(r.oldObjects) != len(clusters) {
		t.Fatalf("the old revision has %d inventories and %d objects, want %d of each", len(inventories), len(r.oldObjects), len(clusters))
	}
	r.turns = newTurnLog(inventories)
	return r
}

func (r *run) rollout() *v1alpha1.ClusterSetRollout {
	r.Helper()
	found, err := r.app.Rollout(r.Context())
	r.Must(err)
	return found
}

// A updateSummary is a summary of what happened during an update.
type updateSummary struct {
	// writes and kills count the controller's writes and kills, in the part of the update that the scenario tests.
	writes, kills int
	// peak is the most clusters that were in flight at once.
	peak int
}

// update applies the new revision and follows it until the rollout ends. It kills the controller each time that its
// count of writes reaches one of the given numbers.
func (r *run) update(moments []int) updateSummary {
	r.Helper()
	ctx, stop := context.WithTimeout(r.Context(), 2*limit)
	defer stop()
	w, err := watch(ctx, r.app, r.turns)
	r.Must(err)
	r.Up(r.scenario.newRevision(r.app.Application))

	var c updateSummary
	// Events that were queued trigger no kill, so each kill hits a leader that has just written.
	for stale := 0; !w.progress.ended; stale-- {
		wrote, err := w.next(ctx)
		if err != nil {
			r.Fatalf("the rollout has not ended, after %d kills: %v", c.kills, err)
		}
		if !wrote || !r.scenario.during(w.progress) {
			continue
		}
		if c.writes++; len(moments) == 0 || c.writes < moments[0] || stale > 0 {
			continue
		}
		r.KillController()
		// The watch lags, so check whether the controller had already finished.
		inside := !progressOf(r.rollout()).ended
		if inside {
			c.kills++
		}
		r.Logf("killed at write %d for moment %d; inside the %s: %t", c.writes, moments[0], r.scenario.name, inside)
		moments, stale = moments[1:], w.stream.Pending()+1
	}
	if c.peak = mostAtOnce(r.awaitTurns(ctx, w)); c.peak > maxConcurrency {
		r.Fatalf("after %d kills, %d clusters have been in flight at once, and maxConcurrency is %d", c.kills, c.peak, maxConcurrency)
	}
	return c
}

// awaitTurns lets the watches of the clusters catch up with that of the rollout.
func (r *run) awaitTurns(ctx context.Context, w *watcher) []turn {
	r.Helper()
	for {
		turns, incomplete := r.turns.turns()
		if incomplete == nil {
			return turns
		}
		if _, err := w.next(ctx); err != nil {
			r.Fatalf("%v: %v", incomplete, err)
		}
	}
}
