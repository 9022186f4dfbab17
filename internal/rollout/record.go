package rollout

import (
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// A Record is the stored state of one Application's rollouts. It is separate from their status, which is
// meant for people and which tenants may write.
//
// The ledger stores it as JSON, so the JSON keys of this type and of the types in it must not change.
type Record struct {
	// Parent is the Application's UID, which distinguishes it from an earlier Application with the same name.
	Parent types.UID `json:"parent"`
	// Key encrypts the Secrets in the Application's inventories.
	Key []byte `json:"key,omitempty"`
	// Run is the run of the latest revision.
	Run Run `json:"run"`
	// Sequence counts the changes that give a request another meaning. See requests_precondition.go.
	Sequence int64 `json:"sequence,omitempty"`
	// PausedBy is the user who paused the rollouts. The pause also applies to later revisions.
	PausedBy string `json:"pausedBy,omitempty"`
	// PausedClusters has the paused clusters, by name. These pauses also apply to later revisions.
	PausedClusters map[string]ClusterPause `json:"pausedClusters,omitempty"`
	// Lost is true if the record was rebuilt, and nobody has resumed since.
	Lost bool `json:"lost,omitempty"`
	// Touched has the clusters that were changed since a revision last completed, each with the names of the
	// components that it had before.
	Touched map[string][]string `json:"touched,omitempty"`
	// Unverified has, by cluster, the components that changed and have not passed a turn since.
	Unverified map[string][]string `json:"unproven,omitempty"`
	// Checked has, by step and cluster, the Turn.Checks of the last turn if that has passed. It outlasts the
	// run, so a revision that changes neither content nor checks on a cluster need not repeat them.
	Checked map[string]map[string]string `json:"checked,omitempty"`
	// UsesTrafficSteps is true if any revision has had traffic steps, so that a Knative Service may be pinned.
	UsesTrafficSteps bool `json:"usesTrafficSteps,omitempty"`
	// Holding has, by cluster, the IDs of the components that have passed their turn and have all traffic, but
	// are still pinned. They keep the traffic when the next revision begins.
	Holding map[string][]string `json:"holding,omitempty"`
	// LastSeen has, by vCluster and component ID, what was last observed and must not be forgotten during a sleep.
	LastSeen map[string]map[string]LastSeen `json:"lastSeen,omitempty"`
	// DeletedAt is when the deletion of an Application that uses traffic steps was first seen.
	DeletedAt time.Time `json:"deletedAt,omitzero"`
	// Shielded has the shielded clusters, each with the Placement.Inputs of its plan. They have the
	// last good revision, and keep it unchanged even if this or a later version of Flotilla plans it
	// differently. See shield.go.
	Shielded map[string]string `json:"plannedOtherwise,omitempty"`
	// Kept lists the most recent revisions that completed, oldest first.
	Kept []KeptRevision `json:"kept,omitempty"`
	// Answers has the answers that are not in their request's status yet, so that each request takes effect only once.
	Answers map[types.UID]v1alpha1.RolloutRequestStatus `json:"answers,omitempty"`
	History []v1alpha1.RevisionRecord                   `json:"history,omitempty"`
	// Milestones has the most recent milestones of all runs, oldest first.
	Milestones []v1alpha1.Milestone `json:"milestones,omitempty"`
	// Labels are the Application's, by which its milestones are selected once it is gone. No decision reads them.
	Labels map[string]string `json:"labels,omitempty"`
}

// A Run is the attempt to deploy one revision.
type Run struct {
	// Revision is the Revision.ID, not the name.
	Revision string `json:"revision"`
	// Sets has the ClusterSets that the revision's overrides refer to, each as it was last seen.
	Sets map[string]v1alpha1.ClusterSetSpec `json:"sets,omitempty"`
	// Steps has the progress of the steps that have started, by name.
	Steps map[string]StepProgress `json:"steps,omitempty"`
	// Refused has, by step and cluster, why the preflight failed.
	Refused map[string]map[string]string `json:"refused,omitempty"`
	// Retries counts the accepted retries. It is part of each Preflight.ID, so a retry repeats the dry runs.
	Retries int `json:"retries,omitempty"`
	// Retried has, by cluster, the number of the last retry that applied to it, so that its failed Jobs run
	// once per retry.
	Retried map[string]int `json:"retried,omitempty"`
	// LastGood has the turns at the last good revision, by cluster. They are for a rollback, and for clusters
	// that join before the latest revision has completed.
	LastGood map[string]Turn `json:"baseline,omitempty"`
	Approved []string        `json:"approved,omitempty"`
	// Promoted is true if a user has skipped all remaining traffic steps and soaks. A retry ends that.
	Promoted bool `json:"promoted,omitempty"`
	// Bypassed is true if a user has allowed the revision's turns to start outside the deployment windows.
	Bypassed bool `json:"bypassed,omitempty"`
	// Prune lists the departed clusters that a user has asked to prune. Pruning lists those whose turn has come.
	Prune   []string `json:"prune,omitempty"`
	Pruning []string `json:"pruning,omitempty"`
	// Touched is what Record.Touched was when the run completed. A rollback of the completed run needs it.
	Touched   map[string][]string `json:"touched,omitempty"`
	Completed bool                `json:"completed,omitempty"`
	Rollback  *Rollback           `json:"rollback,omitempty"`
	// Restart is the most recently requested restart.
	Restart *Restart `json:"restart,omitempty"`
	// StepsToResume has the IDs of the workflow's failed steps that have been retried.
	StepsToResume []string `json:"revive,omitempty"`
	// Reached has the milestones that the run has reached, each with the attempt in which it last did. It is
	// nil if a release that kept none began the run.
	Reached map[string]string `json:"reached,omitzero"`
}

// A Rollback records that a run was abandoned for the last good revision, and why.
type Rollback struct {
	Cause string `json:"why"`
	// Failures has the failure message of each cluster that caused the rollback.
	Failures map[string]string `json:"culprits,omitempty"`
	// Requested is true if a user asked for the rollback.
	Requested bool `json:"requested,omitempty"`
}

// clone returns a copy whose maps and top-level slices may be modified. Their elements are shared, so replace
// an element instead of modifying it.
func (r Record) clone() Record {
	r.Touched, r.Unverified, r.Answers = cloneMap(r.Touched), cloneMap(r.Unverified), cloneMap(r.Answers)
	r.Kept, r.History, r.Shielded = slices.Clone(r.Kept), slices.Clone(r.History), cloneMap(r.Shielded)
	r.Checked = cloneMap(r.Checked)
	run := &r.Run
	run.Reached = maps.Clone(run.Reached)
	r.PausedClusters, run.Restart = cloneMap(r.PausedClusters), run.Restart.clone()
	run.Sets, run.Steps, run.Refused = cloneMap(run.Sets), cloneMap(run.Steps), cloneMap(run.Refused)
	run.Approved, run.Prune, run.Pruning = slices.Clone(run.Approved), slices.Clone(run.Prune), slices.Clone(run.Pruning)
	return r
}

// resetRun discards the run's turns, and any rollback or restart. Approvals and a bypass stay.
func (r *Record) resetRun() {
	r.endRestart()
	for cluster, turn := range r.Run.LastGood {
		if turn.Phase == TurnPassed {
			delete(r.Touched, cluster)
		}
	}
	r.Run = Run{Revision: r.Run.Revision, Approved: r.Run.Approved, Bypassed: r.Run.Bypassed, Sets: r.Run.Sets, Retries: r.Run.Retries}
	r.Run.Reached = map[string]string{}
	*r = r.clone()
}

// completeRun marks the run as completed, which makes its revision the last good one.
func (r *Record) completeRun() {
	r.Run.Completed, r.Run.LastGood = true, nil
	r.Run.Touched, r.Touched = r.Touched, map[string][]string{}
	r.keep(r.Run.Revision)
	clear(r.Shielded) // Some clusters may have missed this revision. The others are shielded again from their turns.
}

// reopenRun undoes completeRun, except that the revision stays kept.
func (r *Record) reopenRun() {
	maps.Copy(r.Touched, r.Run.Touched)
	r.Run.Completed, r.Run.Touched, r.Run.Prune, r.Run.Pruning = false, nil, nil, nil
}

// endRestart abandons any restart. Clusters that it has not reached are not restarted.
func (r *Record) endRestart() {
	if r.Run.Restart != nil && r.Run.Restart.Outcome == v1alpha1.OutcomeInProgress {
		r.setRestartOutcome(v1alpha1.OutcomeSuperseded)
	}
	r.Run.Restart = nil
}

// HasCompleted reports whether the run is for the revision with the given ID, and has completed.
func (r Record) HasCompleted(revision string) bool {
	return r.Run.Revision == revision && r.Run.Completed
}

func (r Record) paused() bool { return r.PausedBy != "" || r.Lost }

// hasRollback reports whether the run was abandoned for the last good revision. The rollback may have ended.
func (r Record) hasRollback() bool { return r.Run.Rollback != nil }

// markVerified records that components have passed a turn on a cluster.
func (r *Record) markVerified(cluster string, components []string) {
	r.Unverified[cluster] = without(r.Unverified[cluster], components)
	if len(r.Unverified[cluster]) == 0 {
		delete(r.Unverified, cluster)
	}
}
