package rollout

import (
	"cmp"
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
	// working is locked while a worker has the target, which may be in both of the workers' queues.
	working sync.Mutex
	secrets inventorySecrets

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
	// returned is set while a reconcile waits for the cluster's traffic to return.
	returned chan<- struct{}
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
	// soakInterval is the least time between two health checks of a cluster that soaks.
	soakInterval time.Duration
}

func newTarget(app types.NamespacedName, cluster string) *target {
	return &target{app: app, cluster: cluster, interrupt: func() {}, inventory: &v1alpha1.ClusterInventory{ObjectMeta: metav1.ObjectMeta{
		Namespace: app.Namespace,
		Name:      v1alpha1.NameForCluster(app.Name, cluster),
		Labels:    map[string]string{v1alpha1.LabelApplication: app.Name},
	}}}
}

func (t *target) current() v1alpha1.ClusterInventorySpec {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.inventory.Spec
}

// snapshot returns the inventory and the observation for the next decision. If the cluster is down or asleep, it
// discards the observed health, which may no longer be true.
func (t *target) snapshot(down bool) (v1alpha1.ClusterInventorySpec, rollout.Observation) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.decidedOn = t.inventory
	if down {
		t.observation.Components = nil
	}
	return t.inventory.Spec, t.observation
}

// errStale means that a decision was based on an inventory that has changed since.
var errStale = errors.New("the inventory has changed")

// replace stores the inventory that the reconciler has decided on. The current order was for the old
// inventory, so the cluster is only checked until it gets the next order.
func (t *target) replace(ctx context.Context, hub client.Client, spec v1alpha1.ClusterInventorySpec) error {
	t.writing.Lock()
	defer t.writing.Unlock()
	t.mu.Lock()
	stale := t.decidedOn != t.inventory
	if !stale {
		t.interrupt()
		t.job, t.nextCheck = t.job.readOnly(), time.Time{}
	}
	t.mu.Unlock()
	if stale {
		return errStale
	}
	return t.store(ctx, hub, spec)
}

// readOnly returns a copy of the job that only checks the cluster.
func (j *job) readOnly() *job {
	if j == nil {
		return nil
	}
	return &job{
		Order:    rollout.Order{ReadOnly: true, HubOnly: j.HubOnly, PausedAt: j.PausedAt, Traffic: j.Traffic},
		access:   j.access,
		syncer:   j.syncer,
		interval: j.interval,
	}
}

// update stores the inventory as the change function returns it. It also recreates an inventory that was
// deleted from the hub.
func (t *target) update(ctx context.Context, hub client.Client, change func(v1alpha1.ClusterInventorySpec) v1alpha1.ClusterInventorySpec) error {
	t.writing.Lock()
	defer t.writing.Unlock()
	return t.store(ctx, hub, change(t.current()))
}

// store writes the inventory to the hub if it has changed. The caller must have locked writing.
func (t *target) store(ctx context.Context, hub client.Client, spec v1alpha1.ClusterInventorySpec) error {
	t.mu.Lock()
	next := &v1alpha1.ClusterInventory{ObjectMeta: *t.inventory.ObjectMeta.DeepCopy(), Spec: spec}
	unchanged := reflect.DeepEqual(t.inventory.Spec, spec) && (next.ResourceVersion != "" || spec.Empty())
	t.mu.Unlock()
	if unchanged {
		return nil
	}
	spec.Application, spec.Cluster = t.app.Name, t.cluster
	// The client decodes the response into the object that it sends, and other clusters share the spec's slices.
	next.Spec = *spec.DeepCopy()
	if err := writeInventory(ctx, hub, next); err != nil {
		return fmt.Errorf("cannot write the ClusterInventory %s: %s", next.Name, err.Error())
	}
	next.Spec, next.ManagedFields = spec, nil
	t.mu.Lock()
	defer t.mu.Unlock()
	t.inventory = next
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
func (t *target) markLost(uid types.UID) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.inventory.UID != uid {
		return false
	}
	lost := *t.inventory
	lost.ResourceVersion, lost.UID = "", ""
	t.inventory = &lost
	return true
}

// assign gives the cluster a job. It reports whether the target must be queued for a worker, and whether that is
// urgent because requests must be routed differently.
func (t *target) assign(next job, connect func() (*delivery.Syncer, error)) (queue, urgent bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	before := cmp.Or(t.job, &job{})
	switch {
	case next.access.denied != nil:
	case before.syncer != nil && before.access.Target == next.access.Target:
		next.syncer = before.syncer
	default:
		next.syncer, next.access.denied = connect()
	}
	t.job = &next

	isFirstJob := before.interval == 0
	urgent, _ = shifts(before.Traffic, next.Traffic)
	if isFirstJob || urgent || reroutes(before.Traffic, next.Traffic, t.observation) || next.asksMoreThan(before, t.inventory.Spec) {
		t.syncNow()
	} else if hasOthers(before.Apply, next.Apply) && anyPending(t.inventory.Spec) {
		// A turn was withdrawn, so the sync in progress must stop applying its components.
		t.interrupt()
		t.nextCheck = time.Time{}
	}

	rescheduled := next.CheckAfter.After(t.observation.At) && !next.CheckAfter.Equal(before.CheckAfter)
	if rescheduled && next.CheckAfter.Before(t.nextCheck) {
		t.nextCheck = next.CheckAfter
	}
	if latest := time.Now().Add(next.interval); next.interval < before.interval && latest.Before(t.nextCheck) {
		t.nextCheck, rescheduled = latest, true
	}
	samePreflights := slices.EqualFunc(before.Preflights, next.Preflights, func(a, b rollout.Preflight) bool { return a.ID == b.ID })
	return t.nextCheck.IsZero() || rescheduled || !samePreflights, urgent
}

// syncNow interrupts the sync in progress, and makes another one due. The caller must have locked mu.
func (t *target) syncNow() {
	t.interrupt()
	t.nextCheck, t.waitingSince = time.Time{}, time.Now()
}

// asksMoreThan reports whether the job differs from the previous one in a way that needs a sync now.
// The end of a turn asks for nothing new, and must not cause an extra sync.
func (j *job) asksMoreThan(before *job, inventory v1alpha1.ClusterInventorySpec) bool {
	otherAccess := j.syncer != before.syncer || j.ReadOnly != before.ReadOnly || j.HubOnly != before.HubOnly ||
		!j.PausedAt.Equal(before.PausedAt)
	newTurn := j.InFlight && !before.InFlight || hasOthers(j.Apply, before.Apply)
	newRestart := j.Restart.Stamp != "" && !reflect.DeepEqual(j.Restart, before.Restart)
	newRemoval := (len(inventory.Dropped) > 0 || j.Removal.CollectDelegated) && !reflect.DeepEqual(j.Removal, before.Removal)
	return otherAccess || newTurn || newRestart || newRemoval
}

// hasOthers reports whether ids has an ID that is not in known.
func hasOthers(ids, known []string) bool {
	return slices.ContainsFunc(ids, func(id string) bool { return !slices.Contains(known, id) })
}

func anyPending(inventory v1alpha1.ClusterInventorySpec) bool {
	return slices.ContainsFunc(inventory.Components, v1alpha1.InventoryComponent.Pending)
}

// stop leaves the cluster with no job.
func (t *target) stop() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.interrupt()
	t.job = nil
}
