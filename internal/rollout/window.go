package rollout

import "time"

// A Window is what a cluster's deployment windows allow at one moment. The zero value allows a turn to start.
type Window struct {
	// Closed is why no turn may start, for people. It names the DeploymentWindow, and says when the next period opens.
	Closed string
	// ChangesAt is when the window next opens or closes. It is zero if that is never.
	ChangesAt time.Time
}
