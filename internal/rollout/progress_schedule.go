package rollout

import "time"

// A Schedule is a step's rollout strategy, resolved for the current fleet.
type Schedule struct {
	// Waves run one after another. Each has at least one cluster, and no cluster is in two.
	Waves []Wave
	// Limit is the most clusters that may be in flight across all waves, or zero for no limit. It matters
	// when an earlier revision has left clusters in flight.
	Limit       int
	MaxFailures int
	// Soak is how long a cluster must stay healthy.
	Soak time.Duration
	// Deadline is how long a cluster may spend unhealthy during its turn.
	Deadline time.Duration
	// Timeout limits the duration of the whole rollout. Zero means no limit.
	Timeout time.Duration
}

// A Wave is a group of clusters that are deployed together.
type Wave struct {
	Name string
	// Clusters are in the order that they start.
	Clusters       []string
	MaxConcurrency int
	// Gates are the sets that must be approved first.
	Gates []string
	// Canary is true if the clusters must start strictly in order, and none may fail.
	Canary bool
}
