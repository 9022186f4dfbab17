package notify

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/controller/ledger"
)

// keepTombstone is how long a tombstone waits for a target that cannot queue messages, as with an invalid selector.
const keepTombstone = 24 * time.Hour

// deletedApplications returns the Applications of some tombstones, the one with the oldest events first.
func deletedApplications(tombstones []ledger.Tombstone) []application {
	var all []application
	for _, t := range tombstones {
		all = append(all, application{
			NamespacedName: types.NamespacedName{Namespace: t.Namespace, Name: t.Name}, uid: t.UID, labels: t.Labels, tombstone: t.Secret,
			statuses: []*v1alpha1.ClusterSetRolloutStatus{{Milestones: t.Milestones, Drift: t.Repairs}},
		})
	}
	slices.SortFunc(all, func(a, b application) int { return a.lastEvent().Compare(b.lastEvent()) })
	return all
}

func (a application) lastEvent() (last time.Time) {
	for _, status := range a.statuses {
		for _, m := range status.Milestones {
			last = later(last, m.Time.Time)
		}
		for _, r := range status.Drift {
			last = later(last, r.RepairedAt.Time)
		}
	}
	return last
}

// takers remembers which targets have stored the events of each tombstone. A new controller starts again, and the
// targets' cursors prevent a repetition.
type takers struct {
	mu          sync.Mutex
	byTombstone map[string]*taken
}

type taken struct {
	by sets.Set[types.UID]
	// since is when this controller first saw the tombstone.
	since time.Time
}

// of returns the entry for a tombstone. The caller must have locked mu.
func (t *takers) of(tombstone string, now time.Time) *taken {
	if t.byTombstone == nil {
		t.byTombstone = map[string]*taken{}
	}
	if t.byTombstone[tombstone] == nil {
		t.byTombstone[tombstone] = &taken{by: sets.New[types.UID](), since: now}
	}
	return t.byTombstone[tombstone]
}

// add notes that a target's stored outbox has taken the events of some Applications.
func (t *takers) add(target types.UID, applications []application, now time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, app := range applications {
		if app.tombstone != "" {
			t.of(app.tombstone, now).by.Insert(target)
		}
	}
}

// unneeded returns the tombstones that no target is waiting for, and forgets those that are gone.
func (t *takers) unneeded(tombstones []ledger.Tombstone, targets []v1alpha1.NotificationTarget, now time.Time) (unneeded []ledger.Tombstone) {
	t.mu.Lock()
	defer t.mu.Unlock()
	present := map[string]*taken{}
	for _, tombstone := range tombstones {
		entry := t.of(tombstone.Secret, now)
		present[tombstone.Secret] = entry
		isWaiting := func(target v1alpha1.NotificationTarget) bool {
			return target.DeletionTimestamp == nil && !entry.by.Has(target.UID)
		}
		if !slices.ContainsFunc(targets, isWaiting) || now.Sub(entry.since) > keepTombstone {
			unneeded = append(unneeded, tombstone)
		}
	}
	t.byTombstone = present
	return unneeded
}

// sweep deletes the tombstones whose events are in every target's outbox.
func (r *reconciler) sweep(ctx context.Context) error {
	var targets v1alpha1.NotificationTargetList
	tombstones, err := r.tombstones.List(ctx)
	if err := errors.Join(err, r.cache.List(ctx, &targets, client.UnsafeDisableDeepCopy)); err != nil {
		return err
	}
	for _, tombstone := range r.takers.unneeded(tombstones, targets.Items, r.now()) {
		err = errors.Join(err, r.tombstones.Delete(ctx, tombstone))
	}
	return err
}
