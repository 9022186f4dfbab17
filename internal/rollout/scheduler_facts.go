package rollout

import "time"

// turnHealth is the health of a whole cluster, with respect to the content that it should get.
type turnHealth int

// A reachable cluster that does not have the content yet is turnUnhealthy.
const (
	// turnHealthUnknown is the health of a cluster that has not been probed yet, or sleeps.
	turnHealthUnknown turnHealth = iota
	turnUnreachable
	turnUnhealthy
	turnHealthy
)

// clusterFacts is what the scheduler knows about one cluster.
type clusterFacts struct {
	Name string
	// Content identifies what the cluster should get. HasContent is true if the cluster has it.
	Content    string
	HasContent bool
	Health     turnHealth
	// CheckedAt is when the check that found Health began.
	CheckedAt time.Time
	// Verified is true if the content that the cluster has now has passed a turn, with the checks that it has now.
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
	// Closed is true if the cluster's deployment windows allow no turn to start.
	Closed bool
	// Asleep is true if the cluster's health cannot be known until it has woken. Waking is true if that is under way.
	Asleep, Waking bool
	// WasUnhealthy is true if a vCluster's content has failed, and has not been seen healthy since.
	WasUnhealthy bool
	// WokeAt is when the cluster last woke, if it is awake.
	WokeAt time.Time
	Stages stageFacts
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
	// TrafficReturned is true if some step has halted, so that no turn may give traffic to the new revision.
	TrafficReturned bool
	// Promoted is true if every remaining traffic step and soak is skipped.
	Promoted bool
}
