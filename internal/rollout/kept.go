package rollout

import (
	"slices"
	"strings"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// maxKept is how many of the revisions that completed a rollback can go to.
const maxKept = 10

// A KeptRevision names a revision that completed. Its content is stored beside the
// record, since KubeVela may collect its own copy.
type KeptRevision struct {
	ID string `json:"id"`
	// Steps names the clusterset-deploy steps that ran.
	Steps []string `json:"steps,omitempty"`
	// Sets is the run's, so that deleting a ClusterSet changes nothing about a rollback.
	Sets map[string]v1alpha1.ClusterSetSpec `json:"sets,omitempty"`
	// Abandoned says that a rollback has gone back past it, so that only one which names it goes to it.
	Abandoned bool `json:"givenUp,omitempty"`
	// Restored says that someone has rolled back to it.
	Restored bool `json:"restored,omitempty"`
	// Copy is empty unless the revision could no longer be planned when the next began.
	Copy ClusterCopy `json:"copy,omitzero"`
}

// Name returns that of the ApplicationRevision.
func (s KeptRevision) Name() string {
	name, _, _ := strings.Cut(s.ID, "/")
	return name
}

// LastGood returns the revision that a rollback of the latest would go to, or nil.
func (r Record) LastGood(latest string) *KeptRevision {
	return r.lastKept(func(kept KeptRevision) bool { return !kept.Abandoned && (kept.ID != latest || !r.HasCompleted(latest)) })
}

// FindKept returns the kept revision of a name, or nil.
func (r Record) FindKept(name string) *KeptRevision {
	return r.lastKept(func(kept KeptRevision) bool { return kept.Name() == name })
}

func (r Record) lastKept(is func(KeptRevision) bool) *KeptRevision {
	for _, kept := range slices.Backward(r.Kept) {
		if is(kept) {
			return &kept
		}
	}
	return nil
}

func (r Record) keptNames() []string {
	var names []string
	for _, kept := range r.Kept {
		names = append(names, kept.Name())
	}
	return names
}

// keep adds the revision that has just completed. The one that ran before it stays, however old it is.
func (r *Record) keep(id string) {
	r.Kept = slices.DeleteFunc(r.Kept, func(kept KeptRevision) bool { return kept.ID == id })
	before := r.LastGood(id)
	r.Kept = lastN(append(r.Kept, KeptRevision{ID: id}), maxKept)
	if before != nil && r.LastGood(id) == nil {
		r.Kept = slices.Insert(r.Kept, 0, *before)
	}
}

// makeLastGood makes a kept revision the last good one.
func (r *Record) makeLastGood(id string) {
	at := slices.IndexFunc(r.Kept, func(kept KeptRevision) bool { return kept.ID == id })
	for i := at; i < len(r.Kept); i++ {
		r.Kept[i].Abandoned = i > at
	}
	r.Kept[at].Restored = true
}

// Revisions returns the IDs of the revisions whose content must be stored.
func (r Record) Revisions() []string {
	ids := []string{r.Run.Revision}
	for _, kept := range r.Kept {
		ids = append(ids, kept.ID)
	}
	return slices.Compact(slices.Sorted(slices.Values(ids)))
}
