package ledger

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

var repairsItem = item{kind: "repairs"}

// Repairs has an Application's latest repairs of drift. Each is stored before it is made, because a repaired object
// does not show that it had drifted. It is safe for concurrent use.
type Repairs struct {
	// ledger is a private copy, which only names the Secret.
	ledger Ledger

	// writing is locked during a write, and guards closed and stored.
	writing sync.Mutex
	closed  bool
	// stored and added count the calls of Add.
	stored int

	mu     sync.Mutex
	added  int
	byStep map[string][]v1alpha1.DriftRecord
}

// OpenRepairs reads the Application's repairs.
func (l *Ledger) OpenRepairs(ctx context.Context) (*Repairs, error) {
	r := &Repairs{ledger: Ledger{Store: l.Store, app: l.app, Record: rollout.Record{Parent: l.Record.Parent}}, byStep: map[string][]v1alpha1.DriftRecord{}}
	name := l.part(repairsItem, 0).Name
	data, err := l.read(ctx, repairsItem)
	if err != nil {
		return nil, fmt.Errorf("cannot read the Secret %s/%s: %w", l.Namespace, name, err)
	}
	// Nothing is decided from them, so damage must stop no rollout.
	if data != nil {
		if err := json.Unmarshal(data, &r.byStep); err != nil {
			ctrl.LoggerFrom(ctx).Error(err, "The list of repairs is damaged, and starts again", "secret", name)
			clear(r.byStep)
		}
	}
	return r, nil
}

// Of returns the repairs of the steps that match, newest first.
func (r *Repairs) Of(matches func(step string) bool) (repairs []v1alpha1.DriftRecord) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, step := range slices.Sorted(maps.Keys(r.byStep)) {
		if matches(step) {
			repairs = rollout.MergeDrift(repairs, r.byStep[step])
		}
	}
	return repairs
}

func everyStep(string) bool { return true }

// Add records a repair, and returns when it is stored. Concurrent calls share a write. After an error the repair is
// still listed, and the next write stores it.
func (r *Repairs) Add(ctx context.Context, step, cluster string, object v1alpha1.ObjectReference, message string) error {
	r.mu.Lock()
	// The time is taken under the lock, so that no repair appears after a newer one.
	r.byStep[step] = rollout.MergeDrift([]v1alpha1.DriftRecord{rollout.NewDriftRecord(cluster, object, message, time.Now())}, r.byStep[step])
	r.added++
	own := r.added
	r.mu.Unlock()

	r.writing.Lock()
	defer r.writing.Unlock()
	if r.closed || r.stored >= own {
		return nil
	}
	r.mu.Lock()
	added := r.added
	data, err := json.Marshal(r.byStep)
	r.mu.Unlock()
	if err == nil {
		err = r.ledger.write(ctx, repairsItem, data)
	}
	if err != nil {
		return fmt.Errorf("cannot write the Secret %s/%s: %w", r.ledger.Namespace, r.ledger.part(repairsItem, 0).Name, err)
	}
	r.stored = added
	return nil
}

// Close waits for the write in progress, and prevents later ones, which could outlive the ledger.
func (r *Repairs) Close() {
	r.writing.Lock()
	defer r.writing.Unlock()
	r.closed = true
}
