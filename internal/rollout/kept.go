package rollout

import (
	"slices"
	"strings"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// maxKept is how many completed revisions are kept as rollback targets.
const maxKept = 10

// A KeptRevision is a revision that completed, and that a rollback can go to. Its content is stored in the
// ledger beside the record, because KubeVela may garbage-collect its own copy.
type KeptRevision struct {
	ID string `json:"id"`
	// Steps names the clusterset-deploy steps that ran.
	Steps []string `json:"steps,omitempty"`
	// Sets is a copy of Run.Sets, so that deleting a ClusterSet does not affect a rollback.
	Sets map[string]v1alpha1.ClusterSetSpec `json:"sets,omitempty"`
	// Abandoned is true if a rollback went to an earlier revision. Only a rollback that names this revision
	// then goes to it.
	Abandoned bool `json:"givenUp,omitempty"`
	// Restored is true if a user has rolled back to this revision.
	Restored bool `json:"restored,omitempty"`
	// Failed has, by cluster, the names of the components whose turn with traffic steps failed. See withheld.go.
	Failed map[string][]string `json:"failed,omitempty"`
	// Copy is empty unless the revision could no longer be planned when the next revision began.
	Copy ClusterCopy `json:"copy,omitzero"`
}

// Name returns the name of the ApplicationRevision.
func (s KeptRevision) Name() string {
	name, _, _ := strings.Cut(s.ID, "/")
	return name
}

// LastGood returns the revision that a rollback of the latest would go to, or nil.
func (r Record) LastGood(latest string) *KeptRevision {
	return r.lastKept(func(kept KeptRevision) bool { return !kept.Abandoned && (kept.ID != latest || !r.HasCompleted(latest)) })
}

// FindKept returns the kept revision with the given name, or nil.
func (r Record) FindKept(name string) *KeptRevision {
	return r.lastKept(func(kept KeptRevision) bool { return kept.Name() == name })
}

func (r Record) lastKept(matches func(KeptRevision) bool) *KeptRevision {
	for _, kept := range slices.Backward(r.Kept) {
		if matches(kept) {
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

// keep adds a revision that has just completed. The previous last good revision stays too, however old it is.
func (r *Record) keep(id string) {
	r.Kept = slices.DeleteFunc(r.Kept, func(kept KeptRevision) bool { return kept.ID == id })
	before := r.LastGood(id)
	r.Kept = lastN(append(r.Kept, KeptRevision{ID: id}), maxKept)
	if before != nil && r.LastGood(id) == nil {
		r.Kept = slices.Insert(r.Kept, 0, *before)
	}
}

// makeLastGood makes a kept revision the last good one, and abandons those after it.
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
