package rollout

import (
	"maps"
	"slices"
	"time"
)

// turnHealth is the health of a whole cluster, with respect to the content that it should get.
type turnHealth int

// A reachable cluster that does not have the content yet is turnUnhealthy.
const (
	// turnHealthUnknown is the health of a cluster that has not been probed yet.
	turnHealthUnknown turnHealth = iota
	turnUnreachable
	turnUnhealthy
	turnHealthy
)

// clusterFacts is what the scheduler knows about one cluster.
type clusterFacts struct {
	// Content identifies what the cluster should get. HasContent is true if the cluster has it.
	Content    string
	HasContent bool
	Health     turnHealth
	// CheckedAt is when the check that found Health began.
	CheckedAt time.Time
	// Verified is true if the content that the cluster has now has passed a turn.
	Verified bool
	// InFlight is true if the cluster is in the middle of a change, possibly for an earlier revision.
	InFlight bool
	// Empty is true if the cluster has no components, so a bad revision can break nothing there.
	Empty bool
	// Invalid is true if the cluster's plan has problems, so there is no content to give it.
	Invalid bool
	// Broken is true if the cluster is unhealthy and cannot recover, so there is no point in waiting.
	Broken bool
	// JobRunning is true if the cluster is unhealthy while a Job runs. A Job may take any amount of time.
	JobRunning bool
	// Paused is true while someone fixes the cluster by hand. It must not be changed, and its health proves nothing.
	Paused bool
}

// A TurnPhase is the state of a turn. It is empty for a cluster that is waiting for one.
type TurnPhase string

// The phases of a turn. A failed turn can still pass, if the cluster recovers.
const (
	TurnRunning TurnPhase = "running"
	TurnPassed  TurnPhase = "passed"
	TurnFailed  TurnPhase = "failed"
)

// A Turn is one cluster's attempt at a revision, or at a restart.
type Turn struct {
	Content string    `json:"content"`
	Phase   TurnPhase `json:"phase"`
	// Inputs identifies what Content was planned from. The scheduler does not read it.
	Inputs string `json:"inputs,omitempty"`
	// StartedAt is when the turn began. An observation from before then cannot fail the turn.
	StartedAt time.Time `json:"startedAt,omitzero"`
	// Broken is true if the turn failed before its deadline, because the cluster cannot recover.
	Broken bool `json:"broken,omitempty"`
	// Due is when the turn fails. Time spent healthy, or with a Job running, extends it.
	Due             time.Time `json:"due,omitzero"`
	HealthySince    time.Time `json:"healthySince,omitzero"`
	JobRunningSince time.Time `json:"jobRunningSince,omitzero"`
	// Missed is true if the cluster was unreachable, and so did not get the content.
	Missed bool `json:"missed,omitempty"`
	// FailureIgnored is true if a failure of this turn does not stop other clusters.
	FailureIgnored bool `json:"excused,omitempty"`
	// Paused is true if the turn is frozen because its cluster is paused.
	Paused bool `json:"paused,omitempty"`
}

// A Halt is why a rollout has stopped. It lasts until a retry, or until every cluster has passed.
type Halt string

// The causes of a halt.
const (
	HaltTooManyFailures Halt = "failures"
	HaltTimedOut        Halt = "timeout"
)

// StepProgress is the stored state of one step's rollout: all that the scheduler remembers between calls.
type StepProgress struct {
	StartedAt time.Time `json:"startedAt,omitzero"`
	// CompletedAt is when the step completed. After that, wave order, gates and halts no longer apply, and
	// new turns are only for changes to the fleet.
	CompletedAt time.Time `json:"completedAt,omitzero"`
	// Due is when the rollout times out. Time spent on hold extends it.
	Due       time.Time `json:"due,omitzero"`
	HeldSince time.Time `json:"heldSince,omitzero"`
	Halt      Halt      `json:"halt,omitempty"`
	// Turns has each cluster's turn, by name. A cluster without one is waiting.
	Turns map[string]Turn `json:"turns,omitempty"`
}

// Completed reports whether every cluster has finished a turn at least once.
func (s StepProgress) Completed() bool { return !s.CompletedAt.IsZero() }

// Admits reports whether a cluster may be given its content.
func (s StepProgress) Admits(cluster string) bool {
	turn, has := s.Turns[cluster]
	return has && !turn.Missed
}

// Failed returns the sorted names of the clusters whose turn has failed.
func (s StepProgress) Failed() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.Turns)), func(name string) bool { return s.Turns[name].Phase != TurnFailed })
}

// Retry returns the progress without its halt, and without the failed turn of one cluster, or of all if cluster is "".
func (s StepProgress) Retry(cluster string) StepProgress {
	s.Turns = maps.Clone(s.Turns)
	maps.DeleteFunc(s.Turns, func(name string, turn Turn) bool {
		return turn.Phase == TurnFailed && (cluster == "" || name == cluster)
	})
	if s.Halt != "" {
		s.Halt, s.Due, s.HeldSince = "", time.Time{}, time.Time{}
	}
	return s
}

// turnControls are the conditions from outside the step that limit which turns may start.
type turnControls struct {
	// Held prevents new turns, and stops the clock of the timeout.
	Held bool
	// Uncertain is true if the schedule may be missing clusters, or their content may be wrong. No turn
	// starts, and the step cannot complete.
	Uncertain bool
	// OthersInFlight counts the clusters that are in flight for another reason, such as a prune.
	OthersInFlight int
	// Approved lists the sets that have been approved.
	Approved []string
}
