package rollout

import (
	"maps"
	"slices"
	"time"
)

// A TurnPhase is the state of a turn. It is empty for a cluster that is waiting for one.
type TurnPhase string

// The phases of a turn. A failed turn can still pass if the cluster recovers, unless a check has failed it or it
// has lost its traffic.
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
	Due time.Time `json:"due,omitzero"`
	// HealthySince is when the wait of the current stage began.
	HealthySince    time.Time `json:"healthySince,omitzero"`
	JobRunningSince time.Time `json:"jobRunningSince,omitzero"`
	// Missed is true if the cluster was unreachable, and so did not get the content.
	Missed bool `json:"missed,omitempty"`
	// FailureIgnored is true if a failure of this turn does not stop other clusters.
	FailureIgnored bool `json:"excused,omitempty"`
	// Paused is true if the turn is frozen because its cluster is paused.
	Paused bool `json:"paused,omitempty"`
	// Checks is the digest of the turn's checks. It is empty if there are none.
	Checks string `json:"checks,omitempty"`
	// Stage is empty once the turn has passed.
	Stage Stage `json:"stage,omitzero"`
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
func (p StepProgress) Completed() bool { return !p.CompletedAt.IsZero() }

// Admits reports whether a cluster may be given its content.
func (p StepProgress) Admits(cluster string) bool {
	turn, has := p.Turns[cluster]
	return has && !turn.Missed
}

// Failed returns the sorted names of the clusters whose turn has failed.
func (p StepProgress) Failed() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(p.Turns)), func(name string) bool { return p.Turns[name].Phase != TurnFailed })
}

// Retry returns the progress without its halt, and without the failed turn of one cluster, or of all if cluster is "".
func (p StepProgress) Retry(cluster string) StepProgress {
	p.Turns = maps.Clone(p.Turns)
	maps.DeleteFunc(p.Turns, func(name string, turn Turn) bool {
		return turn.Phase == TurnFailed && (cluster == "" || name == cluster)
	})
	if p.Halt != "" {
		p.Halt, p.Due, p.HeldSince = "", time.Time{}, time.Time{}
	}
	return p
}

func inFlight(turn Turn) bool { return turn.Phase == TurnRunning && !turn.Paused }
