package main

import (
	"maps"
	"slices"
	"time"

	"github.com/crossplane/function-sdk-go/response"
)

// Crossplane calls the function again when the environment or a composed resource changes, and otherwise
// when the response's time to live ends. Each call applies every resource again, so a ready environment
// gets a long one.
const (
	unwatchedTTL = 3 * time.Second
	readyTTL     = 10 * time.Minute
)

// circuitCooldown is Crossplane's default --circuit-breaker-cooldown.
const circuitCooldown = 5 * time.Minute

// responseTTL returns the time to live of a response.
func (o observation) responseTTL(p progress) time.Duration {
	switch {
	case p.unwatched || o.env.circuitOpen(o.now):
		return unwatchedTTL
	case slices.ContainsFunc(slices.Collect(maps.Values(o.releases)), release.firstInstallFailed):
		return retryInterval / 2
	case p.Stage == stageReady || p.Stage == stageAsleep:
		return readyTTL
	}
	return response.DefaultTTL
}

// circuitOpen reports whether Crossplane is dropping the environment's watch events, including edits of
// its spec. It does that after a burst of events, such as a failing Release causes. The condition stays
// false after the cooldown, until the next event arrives, so its age is checked too.
func (e environment) circuitOpen(now time.Time) bool {
	c := e.Status.Conditions.get("Responsive")
	return c.Status == "False" && now.Sub(c.LastTransitionTime) < circuitCooldown
}
