// Package ledger keeps what the rollouts of one Application must remember. It
// is apart from their status, which is for people and which tenants may write.
package ledger

import (
	"k8s.io/apimachinery/pkg/types"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/progress"
)

// A Ledger is the memory of one Application's rollouts.
type Ledger struct {
	// Parent tells the Application from an earlier one of its name.
	Parent types.UID `json:"parent"`
	// Run is about the latest revision.
	Run Run `json:"run"`
	// PausedBy names who paused the rollouts, of this revision and later ones.
	PausedBy string `json:"pausedBy,omitempty"`

	// Touched has the clusters that were changed since a revision last completed,
	// each with the components that it had until then.
	Touched map[string][]string `json:"touched,omitempty"`
	// Unproven has, by cluster, the components that changed and have not passed a turn since.
	Unproven map[string][]string `json:"unproven,omitempty"`
	// Kept are the last revisions that completed, oldest first.
	Kept []Snapshot `json:"kept,omitempty"`

	// Answers are to requests that do not show theirs yet, so that each takes effect once.
	Answers map[types.UID]v1alpha1.RolloutRequestStatus `json:"answers,omitempty"`
	History []v1alpha1.RevisionRecord                   `json:"history,omitempty"`
}

// A Run is the attempt to deploy one revision.
type Run struct {
	// Revision is an ID, as in a Snapshot.
	Revision string `json:"revision"`
	// Steps has, by name, the steps that have started.
	Steps map[string]progress.State `json:"steps,omitempty"`
	// Baseline has the turns at the last revision that completed: those of
	// clusters that join meanwhile, and those of a rollback.
	Baseline map[string]progress.Turn `json:"baseline,omitempty"`
	Approved []string                 `json:"approved,omitempty"`
	// Selected has, by step, the clusters with workloads that it has selected at any time.
	Selected map[string][]string `json:"selected,omitempty"`
	// Touched is the ledger's, from when the run completed.
	Touched   map[string][]string `json:"touched,omitempty"`
	Completed bool                `json:"completed,omitempty"`
	Rollback  *Rollback           `json:"rollback,omitempty"`
	// Revive has the IDs of the workflow's failed steps that someone has retried.
	Revive []string `json:"revive,omitempty"`
}

// A Rollback gives a run up.
type Rollback struct {
	Why string `json:"why"`
	// Culprits has, by cluster, how each failure that caused it looked.
	Culprits map[string]string `json:"culprits,omitempty"`
}

// New returns the empty ledger of an Application.
func New(parent types.UID) *Ledger {
	return &Ledger{
		Parent: parent, Run: Run{Steps: map[string]progress.State{}, Selected: map[string][]string{}},
		Touched: map[string][]string{}, Unproven: map[string][]string{}, Answers: map[types.UID]v1alpha1.RolloutRequestStatus{},
	}
}

// Restart forgets all turns and any rollback.
func (l *Ledger) Restart() {
	for cluster, turn := range l.Run.Baseline {
		if turn.Phase == progress.Passed {
			delete(l.Touched, cluster)
		}
	}
	l.Run = Run{Revision: l.Run.Revision, Approved: l.Run.Approved, Selected: l.Run.Selected, Steps: map[string]progress.State{}}
}
