package rollout

import (
	"context"
	"fmt"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"golang.org/x/sync/semaphore"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/controller/ledger"
	"github.com/flotilla-oam/flotilla/internal/controller/migration"
	"github.com/flotilla-oam/flotilla/internal/plan"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

// An appState is the controller's in-memory state for one Application. Only the leader writes ledgers and
// inventories, so it reads them only once.
type appState struct {
	key     types.NamespacedName
	uid     types.UID
	ledger  *ledger.Ledger
	repairs *ledger.Repairs
	plans   plans
	// migration takes over from the child Applications that Flotilla 0.3.0 left, if there are any.
	migration *migration.Migration
	// takenOver and handedBack are the last plans for which takeOverFromKubeVela and handBackToKubeVela succeeded.
	takenOver, handedBack *rollout.Revision
	// notBefore is the earliest time of the next reconcile.
	notBefore time.Time

	// access is the identity that background tasks use. It is nil while that is not known.
	access       atomic.Pointer[access]
	clusterReads *semaphore.Weighted
	// retryRequest is the UID of an unanswered retry request. rollbackDue is true if a rollback is requested
	// or about to begin.
	retryRequest types.UID
	rollbackDue  bool

	// mu guards the fields below, which workers and event handlers also read.
	mu sync.Mutex
	// targets has the Application's clusters, by name.
	targets map[string]*target
	// rollouts has the objects that Events are recorded on, by step.
	rollouts map[string]*v1alpha1.ClusterSetRollout
}

func (r *Reconciler) state(key types.NamespacedName) *appState {
	stored, _ := r.applications.Load(key)
	state, _ := stored.(*appState)
	return state
}

// loadState returns an Application's state, which it reads from the hub the first time.
func (r *Reconciler) loadState(ctx context.Context, app *v1beta1.Application) (*appState, error) {
	key := client.ObjectKeyFromObject(app)
	if state := r.state(key); state != nil && state.uid == app.UID {
		return state, nil
	}
	r.dropState(key)
	var inventories v1alpha1.ClusterInventoryList
	if err := r.live.List(ctx, &inventories, client.InNamespace(key.Namespace), client.MatchingLabels{v1alpha1.LabelApplication: key.Name}); err != nil {
		return nil, fmt.Errorf("cannot list the Application's ClusterInventories: %w", err)
	}
	opened, err := r.ledgers.Open(ctx, key, app.UID)
	if err != nil {
		return nil, err
	}
	repairs, err := opened.OpenRepairs(ctx)
	if err != nil {
		return nil, err
	}
	state := &appState{
		key:          key,
		uid:          app.UID,
		ledger:       opened,
		targets:      map[string]*target{},
		repairs:      repairs,
		clusterReads: semaphore.NewWeighted(concurrentClusterReads),
	}
	state.plans.earlier = map[string]*preparedRevision{}
	state.plans.openCharts = func(ctx context.Context, id string, planners []*plan.Planner) (*revisionCharts, error) {
		return r.openCharts(ctx, state, id, planners)
	}
	state.plans.openCRDs = func(id string) *revisionCRDs {
		return &revisionCRDs{revisionReader: revisionReader{Reconciler: r, state: state, id: id}}
	}
	state.migration = migration.New(r.migrationClients(), storedInventories{state, r.hub}, func() { r.workers.notify(key) })
	for _, inventory := range inventories.Items {
		inventory.ManagedFields = nil
		state.target(inventory.Spec.Cluster).inventory = &inventory
	}
	r.applications.Store(key, state)
	return state, nil
}

// dropState stops all work for an Application, and discards its in-memory state.
func (r *Reconciler) dropState(key types.NamespacedName) {
	if state := r.state(key); state != nil {
		r.applications.Delete(key)
		state.migration.Stop()
		state.plans.each((*preparedRevision).stop)
		for _, t := range state.allTargets() {
			t.stop()
		}
		state.repairs.Close()
	}
}

// target returns one of an Application's clusters, or nil if the Application does not use that cluster.
func (r *Reconciler) target(app types.NamespacedName, cluster string) *target {
	state := r.state(app)
	if state == nil {
		return nil
	}
	state.mu.Lock()
	defer state.mu.Unlock()
	return state.targets[cluster]
}

// target returns one of the Application's clusters, and adds it if it is new.
func (s *appState) target(cluster string) *target {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.targets[cluster] == nil {
		s.targets[cluster] = newTarget(s.key, cluster)
	}
	return s.targets[cluster]
}

func (s *appState) allTargets() map[string]*target {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.targets)
}

// hasInventories reports whether any cluster has an inventory.
func (s *appState) hasInventories() bool {
	for _, t := range s.allTargets() {
		if !t.current().Empty() {
			return true
		}
	}
	return false
}

// setRequestsAndAccess stores what the plans need from this reconcile: the identity for their tasks, and
// whether a retry or a rollback was requested.
func (s *appState) setRequestsAndAccess(seen *appObjects, a access) {
	// Until KubeVela has processed an edit, the Application's identity may belong to that edit, and not to the latest
	// revision. The previous identity is not safe either, because someone else may have written the latest revision since.
	if seen.app.Status.ObservedGeneration == seen.app.Generation {
		s.access.Store(&a)
	} else {
		s.access.Store(nil)
	}
	s.retryRequest = oldestUnanswered(seen.requests, v1alpha1.ActionRetry)
	s.rollbackDue = oldestUnanswered(seen.requests, v1alpha1.ActionRollback) != ""
}
