package rollout

import (
	"maps"
	"slices"
	"time"
)

// turnHealth is how a cluster stands with the content that it should get.
type turnHealth int

// A cluster that answers, and does not carry the content yet, is Unhealthy.
const (
	// turnHealthUnknown is the health of a cluster that has not been probed yet.
	turnHealthUnknown turnHealth = iota
	turnUnreachable
	turnUnhealthy
	turnHealthy
)

// A clusterFacts is what is observed of one cluster.
type clusterFacts struct {
	// Content identifies what the cluster should get, and Carried says that it has it.
	Content    string
	HasContent bool
	Health     turnHealth
	// CheckedAt is a time that Health is no older than.
	CheckedAt time.Time
	// Verified says that what the cluster carries has passed a turn.
	Verified bool
	// InFlight says that it is in the middle of a change, perhaps of an earlier revision.
	InFlight bool
	// Empty says that it carries nothing, so that it has nothing to lose.
	Empty bool
	// Invalid says that there is no content that it could get.
	Invalid bool
	// Broken says that it is unhealthy for a reason that cannot heal, so that waiting is of no use.
	Broken bool
	// JobRunning says that it is unhealthy while a Job is at work, which may take any time.
	JobRunning bool
	// Paused says that someone is mending it by hand, so that it may not change, and its health is no evidence.
	Paused bool
}

// TurnPhase is how far a turn has come.
type TurnPhase string

// The phases of a turn. One that has failed still passes if the cluster recovers.
const (
	TurnRunning TurnPhase = "running"
	TurnPassed  TurnPhase = "passed"
	TurnFailed  TurnPhase = "failed"
)

// A Turn is one cluster's attempt at some content.
type Turn struct {
	Content string    `json:"content"`
	Phase   TurnPhase `json:"phase"`
	// Inputs identifies what Content was planned from. Advance only keeps it.
	Inputs string `json:"inputs,omitempty"`
	// StartedAt keeps what was seen before the turn from failing it.
	StartedAt time.Time `json:"startedAt,omitzero"`
	// Broken says that the turn failed before its deadline.
	Broken bool `json:"broken,omitempty"`
	// Due is when the turn fails. Time spent healthy, or with a Job running, moves it.
	Due             time.Time `json:"due,omitzero"`
	HealthySince    time.Time `json:"healthySince,omitzero"`
	JobRunningSince time.Time `json:"jobRunningSince,omitzero"`
	// Missed says that the cluster did not answer, and so got nothing.
	Missed bool `json:"missed,omitempty"`
	// FailureIgnored says that the turn's failure holds up no other cluster.
	FailureIgnored bool `json:"excused,omitempty"`
	// Paused says that the turn stays as it was when its cluster was paused.
	Paused bool `json:"paused,omitempty"`
}

// Halt is why a rollout has failed. It lasts until a retry, or until every cluster has passed.
type Halt string

// The causes of a halt.
const (
	HaltTooManyFailures Halt = "failures"
	HaltTimedOut        Halt = "timeout"
)

// StepProgress is all that must be remembered between calls of Advance.
type StepProgress struct {
	StartedAt time.Time `json:"startedAt,omitzero"`
	// CompletedAt ends the ordering, gates and halts. Later turns are for changes to the fleet.
	CompletedAt time.Time `json:"completedAt,omitzero"`
	// Due is when the rollout times out. Time spent held moves it.
	Due       time.Time `json:"due,omitzero"`
	HeldSince time.Time `json:"heldSince,omitzero"`
	Halt      Halt      `json:"halt,omitempty"`
	// Turns are by cluster. One that has none is waiting.
	Turns map[string]Turn `json:"turns,omitempty"`
}

// Completed reports whether the rollout has once been through every cluster.
func (s StepProgress) Completed() bool { return !s.CompletedAt.IsZero() }

// Admits reports whether a cluster may be given its content.
func (s StepProgress) Admits(cluster string) bool {
	turn, has := s.Turns[cluster]
	return has && !turn.Missed
}

// Failed names the clusters whose turn has failed, in order of name.
func (s StepProgress) Failed() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.Turns)), func(name string) bool { return s.Turns[name].Phase != TurnFailed })
}

// Retry lifts a halt and forgets the failure of one cluster or, if none is named, of all.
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

// turnControls are what people, and the workflow, say about a rollout.
type turnControls struct {
	// Held keeps further clusters from starting, and stops the clock of the timeout.
	Held bool
	// Uncertain says that the schedule may lack clusters, or their content be wrong, so that none may start and it cannot complete.
	Uncertain bool
	// OthersInFlight counts the clusters that are in flight for something else, such as being pruned.
	OthersInFlight int
	// Approved are sets.
	Approved []string
}
