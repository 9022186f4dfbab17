package rollout

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// A Record is the memory of one Application's rollouts. It is apart from their
// status, which is for people and which tenants may write.
type Record struct {
	// Parent tells the Application from an earlier one of its name.
	Parent types.UID `json:"parent"`
	// Key encrypts the Secrets in the Application's inventories.
	Key []byte `json:"key,omitempty"`
	// Run is about the latest revision.
	Run Run `json:"run"`
	// PausedBy names who paused the rollouts, of this revision and later ones.
	PausedBy string `json:"pausedBy,omitempty"`
	// PausedClusters are by name. They too outlast the revision.
	PausedClusters map[string]ClusterPause `json:"pausedClusters,omitempty"`
	// Lost says that the record was rebuilt, and that nobody has resumed since.
	Lost bool `json:"lost,omitempty"`
	// Touched has the clusters that were changed since a revision last completed,
	// each with the components that it had until then.
	Touched map[string][]string `json:"touched,omitempty"`
	// Unverified has, by cluster, the components that changed and have not passed a turn since.
	Unverified map[string][]string `json:"unproven,omitempty"`
	// PlannedOtherwise has the clusters that hold the last good revision, and keep it as it is if this or a later version of Flotilla
	// plans it otherwise. Each has the inputs of its plan.
	PlannedOtherwise map[string]string `json:"plannedOtherwise,omitempty"`
	// Kept are the last revisions that completed, oldest first.
	Kept []KeptRevision `json:"kept,omitempty"`
	// Answers are to requests that do not show theirs yet, so that each takes effect once.
	Answers map[types.UID]v1alpha1.RolloutRequestStatus `json:"answers,omitempty"`
	History []v1alpha1.RevisionRecord                   `json:"history,omitempty"`
}

// A Run is the attempt to deploy one revision.
type Run struct {
	// Revision is an ID.
	Revision string `json:"revision"`
	// Sets has the ClusterSet objects that the revision's overrides are for, each as it was last seen.
	Sets map[string]v1alpha1.ClusterSetSpec `json:"sets,omitempty"`
	// Steps has, by name, the steps that have started.
	Steps map[string]StepProgress `json:"steps,omitempty"`
	// Refused has, by step and cluster, why the preflight failed.
	Refused map[string]map[string]string `json:"refused,omitempty"`
	// Retries counts how often someone has retried, so that no preflight counts twice.
	Retries int `json:"retries,omitempty"`
	// Retried has, by cluster, the number of the last retry that was for it, so that its failed Jobs run once for each.
	Retried map[string]int `json:"retried,omitempty"`
	// LastGood has the turns at the last revision that completed: those of
	// clusters that join meanwhile, and those of a rollback.
	LastGood map[string]Turn `json:"baseline,omitempty"`
	Approved []string        `json:"approved,omitempty"`
	// Prune names the departed clusters that someone has asked to prune, and Pruning those whose turn has come.
	Prune   []string `json:"prune,omitempty"`
	Pruning []string `json:"pruning,omitempty"`
	// Touched is the record's, from when the run completed.
	Touched   map[string][]string `json:"touched,omitempty"`
	Completed bool                `json:"completed,omitempty"`
	Rollback  *Rollback           `json:"rollback,omitempty"`
	// Restart is the last that someone asked for.
	Restart *Restart `json:"restart,omitempty"`
	// StepsToResume has the IDs of the workflow's failed steps that someone has retried.
	StepsToResume []string `json:"revive,omitempty"`
}

// A Rollback gives a run up.
type Rollback struct {
	Cause string `json:"why"`
	// Failures has, by cluster, how each failure that caused it looked.
	Failures map[string]string `json:"culprits,omitempty"`
}

// clone returns a copy whose maps and top-level lists can be changed. Their values must be replaced, not changed.
func (r Record) clone() Record {
	r.Touched, r.Unverified, r.Answers = cloneMap(r.Touched), cloneMap(r.Unverified), cloneMap(r.Answers)
	r.Kept, r.History, r.PlannedOtherwise = slices.Clone(r.Kept), slices.Clone(r.History), cloneMap(r.PlannedOtherwise)
	run := &r.Run
	r.PausedClusters, run.Restart = cloneMap(r.PausedClusters), run.Restart.clone()
	run.Sets, run.Steps, run.Refused = cloneMap(run.Sets), cloneMap(run.Steps), cloneMap(run.Refused)
	run.Approved, run.Prune, run.Pruning = slices.Clone(run.Approved), slices.Clone(run.Prune), slices.Clone(run.Pruning)
	return r
}

// cloneMap never returns nil.
func cloneMap[K comparable, V any](m map[K]V) map[K]V {
	clone := make(map[K]V, len(m))
	maps.Copy(clone, m)
	return clone
}

// resetRun forgets all turns and any rollback.
func (r *Record) resetRun() {
	r.endRestart()
	for cluster, turn := range r.Run.LastGood {
		if turn.Phase == TurnPassed {
			delete(r.Touched, cluster)
		}
	}
	r.Run = Run{Revision: r.Run.Revision, Approved: r.Run.Approved, Sets: r.Run.Sets, Retries: r.Run.Retries}
	*r = r.clone()
}

// completeRun ends the run well, and makes its revision the one to go back to.
func (r *Record) completeRun() {
	r.Run.Completed, r.Run.LastGood = true, nil
	r.Run.Touched, r.Touched = r.Touched, map[string][]string{}
	r.keep(r.Run.Revision)
	clear(r.PlannedOtherwise) // Some may have missed the revision. The turns of the others tell again.
}

// reopenRun undoes complete, though the revision is still kept.
func (r *Record) reopenRun() {
	maps.Copy(r.Touched, r.Run.Touched)
	r.Run.Completed, r.Run.Touched, r.Run.Prune, r.Run.Pruning = false, nil, nil, nil
}

// endRestart gives up any restart. The clusters that it has not reached are not restarted.
func (r *Record) endRestart() {
	if r.Run.Restart != nil && r.Run.Restart.Outcome == v1alpha1.OutcomeInProgress {
		r.setRestartOutcome(v1alpha1.OutcomeSuperseded)
	}
	r.Run.Restart = nil
}

// HasCompleted reports whether the run is of a revision, and has completed.
func (r Record) HasCompleted(revision string) bool {
	return r.Run.Revision == revision && r.Run.Completed
}

func (r Record) paused() bool { return r.PausedBy != "" || r.Lost }

func lastN[T any](list []T, n int) []T { return list[max(0, len(list)-n):] }
