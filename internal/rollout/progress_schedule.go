// Package progress decides which clusters of a rollout go next. It knows nothing
// of Kubernetes: Advance is a pure function of a schedule, what is observed of
// the clusters, and the time.
package rollout

import "time"

// A Schedule is a rollout strategy, worked out for one fleet.
type Schedule struct {
	// Waves go one after another. Each has a cluster, and no cluster is in two.
	Waves []Wave
	// Limit, unless zero, bounds the clusters in flight across all waves. It
	// matters when an earlier revision has left some in flight.
	Limit       int
	MaxFailures int
	// Soak is how long a cluster must stay healthy.
	Soak time.Duration
	// Deadline is how long a cluster may spend unhealthy during its turn.
	Deadline time.Duration
	// Timeout, unless zero, bounds the whole rollout.
	Timeout time.Duration
}

// A Wave is some clusters that go together.
type Wave struct {
	Name string
	// Clusters are in the order that they start.
	Clusters       []string
	MaxConcurrency int
	// Gates are the sets that must be approved first.
	Gates []string
	// Canary says that the order is strict, and that no failure is tolerated.
	Canary bool
}
