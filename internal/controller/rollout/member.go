package rollout

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/delivery"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

// A target is one cluster of one Application, shared between the reconciler and the workers. The reconciler
// sets its inventory and gives it an order. A worker executes the order and stores what it observed.
type target struct {
	app     types.NamespacedName
	cluster string

	// writing is locked while the inventory is written to the hub, so that mu is not locked during a request.
	writing sync.Mutex

	mu sync.Mutex
	// inventory is the ClusterInventory on the hub. It has no resourceVersion if it does not exist there.
	inventory *v1alpha1.ClusterInventory
	// decidedOn is the inventory that the reconciler last read.
	decidedOn   *v1alpha1.ClusterInventory
	observation rollout.Observation
	// job is nil while there is nothing to do.
	job *job
	// nextCheck is when the next sync is due. waitingSince is when the current order began to wait for something.
	nextCheck, waitingSince time.Time
	// interrupt cancels the sync that is in progress.
	interrupt context.CancelFunc
	// unclearResults counts the consecutive syncs and preflights that had no clear result.
	unclearResults int
}

// A job is an order, together with what a worker needs to execute it.
type job struct {
	rollout.Order
	access access
	// syncer is nil if there is no identity to act as.
	syncer   *delivery.Syncer
	interval time.Duration
}

func newTarget(app types.NamespacedName, cluster string) *target {
	return &target{app: app, cluster: cluster, interrupt: func() {}, inventory: &v1alpha1.ClusterInventory{ObjectMeta: metav1.ObjectMeta{
		Namespace: app.Namespace, Name: v1alpha1.NameForCluster(app.Name, cluster), Labels: map[string]string{v1alpha1.LabelApplication: app.Name},
	}}}
}

func (m *target) current() v1alpha1.ClusterInventorySpec {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.inventory.Spec
}

// snapshot returns the inventory and the observation for the next decision. If the cluster is down, it
// discards the observed health, which may no longer be true.
func (m *target) snapshot(down bool) (v1alpha1.ClusterInventorySpec, rollout.Observation) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.decidedOn = m.inventory; down {
		m.observation.Components = nil
	}
	return m.inventory.Spec, m.observation
}

// errStale means that a decision was based on an inventory that has changed since.
var errStale = errors.New("the inventory has changed")

// replace stores the inventory that the reconciler has decided on. The current order was for the old
// inventory, so the cluster is only checked until it gets the next order.
func (m *target) replace(ctx context.Context, hub client.Client, spec v1alpha1.ClusterInventorySpec) error {
	m.writing.Lock()
	defer m.writing.Unlock()
	m.mu.Lock()
	stale := m.decidedOn != m.inventory
	if !stale {
		m.interrupt()
		m.job, m.nextCheck = m.job.readOnly(), time.Time{}
	}
	m.mu.Unlock()
	if stale {
		return errStale
	}
	return m.store(ctx, hub, spec)
}

// readOnly returns a copy of the job that only checks the cluster.
func (j *job) readOnly() *job {
	if j == nil {
		return nil
	}
	return &job{Order: rollout.Order{ReadOnly: true, HubOnly: j.HubOnly, PausedAt: j.PausedAt}, access: j.access, syncer: j.syncer, interval: j.interval}
}

// update stores the inventory as the change function returns it. It also recreates an inventory that was
// deleted from the hub.
func (m *target) update(ctx context.Context, hub client.Client, change func(v1alpha1.ClusterInventorySpec) v1alpha1.ClusterInventorySpec) error {
	m.writing.Lock()
	defer m.writing.Unlock()
	return m.store(ctx, hub, change(m.current()))
}

// store writes the inventory to the hub if it has changed. The caller must have locked writing.
func (m *target) store(ctx context.Context, hub client.Client, spec v1alpha1.ClusterInventorySpec) error {
	m.mu.Lock()
	next := &v1alpha1.ClusterInventory{ObjectMeta: *m.inventory.ObjectMeta.DeepCopy(), Spec: spec}
	unchanged := reflect.DeepEqual(m.inventory.Spec, spec) && (next.ResourceVersion != "" || spec.Empty())
	m.mu.Unlock()
	if unchanged {
		return nil
	}
	spec.Application, spec.Cluster = m.app.Name, m.cluster
	// The client decodes the response into the object that it sends, and other clusters share the spec's slices.
	next.Spec = *spec.DeepCopy()
	if err := writeInventory(ctx, hub, next); err != nil {
		return fmt.Errorf("cannot write the ClusterInventory %s: %s", next.Name, err.Error())
	}
	next.Spec, next.ManagedFields = spec, nil
	m.mu.Lock()
	defer m.mu.Unlock()
	m.inventory = next
	return nil
}

// writeInventory creates or updates an inventory, or deletes it if it is empty. The copy in memory is the
// source of truth, so it overwrites whatever the hub has.
func writeInventory(ctx context.Context, hub client.Client, inventory *v1alpha1.ClusterInventory) error {
	if inventory.Spec.Empty() {
		inventory.ResourceVersion, inventory.UID = "", ""
		return client.IgnoreNotFound(hub.Delete(ctx, inventory))
	}
	var err error
	if inventory.ResourceVersion == "" {
		err = hub.Create(ctx, inventory)
	} else {
		err = hub.Update(ctx, inventory)
	}
	if !apierrors.IsConflict(err) && !apierrors.IsAlreadyExists(err) && !apierrors.IsNotFound(err) {
		return err
	}
	present := &v1alpha1.ClusterInventory{}
	if err := hub.Get(ctx, client.ObjectKeyFromObject(inventory), present); apierrors.IsNotFound(err) {
		inventory.ResourceVersion, inventory.UID = "", ""
		return hub.Create(ctx, inventory)
	} else if err != nil {
		return err
	}
	inventory.ObjectMeta = present.ObjectMeta
	return hub.Update(ctx, inventory)
}

// markLost records that the inventory with the given UID was deleted from the hub. It reports whether that
// was the current one.
func (m *target) markLost(uid types.UID) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.inventory.UID != uid {
		return false
	}
	lost := *m.inventory
	lost.ResourceVersion, lost.UID = "", ""
	m.inventory = &lost
	return true
}

// assign gives the cluster a job, and reports whether the target must be queued for a worker.
func (m *target) assign(next job, connect func() (*delivery.Syncer, error)) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	before := m.job
	if before != nil && before.access.Target == next.access.Target && before.syncer != nil && next.access.denied == nil {
		next.syncer = before.syncer
	} else if next.access.denied == nil {
		next.syncer, next.access.denied = connect()
	}
	m.job = &next
	if before == nil {
		before = &job{}
	}
	// The end of a turn asks for nothing new, and must not cause an extra sync.
	asksMore := before.syncer != next.syncer || before.ReadOnly != next.ReadOnly || before.HubOnly != next.HubOnly ||
		!before.PausedAt.Equal(next.PausedAt) || next.Restart.Stamp != "" && !reflect.DeepEqual(before.Restart, next.Restart) ||
		next.InFlight && !before.InFlight || !reflect.DeepEqual(before.Removal, next.Removal) && (len(m.inventory.Spec.Dropped) > 0 || next.Removal.CollectDelegated) ||
		slices.ContainsFunc(next.Apply, func(id string) bool { return !slices.Contains(before.Apply, id) })
	if asksMore || before.interval == 0 {
		m.interrupt()
		m.nextCheck, m.waitingSince = time.Time{}, time.Now()
	} else if slices.ContainsFunc(before.Apply, func(id string) bool { return !slices.Contains(next.Apply, id) }) && anyPending(m.inventory.Spec) {
		m.interrupt()
		m.nextCheck = time.Time{}
	}
	moved := next.LookAfter.After(m.observation.At) && !next.LookAfter.Equal(before.LookAfter)
	if moved && next.LookAfter.Before(m.nextCheck) {
		m.nextCheck = next.LookAfter
	}
	if soonest := time.Now().Add(next.interval); next.interval < before.interval && soonest.Before(m.nextCheck) {
		m.nextCheck, moved = soonest, true
	}
	return m.nextCheck.IsZero() || moved || !slices.EqualFunc(before.Preflights, next.Preflights, func(a, b rollout.Preflight) bool { return a.ID == b.ID })
}

func anyPending(inventory v1alpha1.ClusterInventorySpec) bool {
	return slices.ContainsFunc(inventory.Components, v1alpha1.InventoryComponent.Pending)
}

// stop leaves the cluster with no job.
func (m *target) stop() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.interrupt()
	m.job = nil
}
