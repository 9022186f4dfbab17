// Package steer lets a user approve, promote, pause, resume, retry, restart and roll back an Application's
// rollouts, for both the CLI and the web view. Each action is a RolloutRequest, which the API server admits only
// in the caller's own name, and which the controller answers and records in the history.
//
// [Offers] and [OfferFor] are pure: they put into words what the controller has written in status.steering.
// A [Client] asks the hub about the caller's rights, and creates RolloutRequests. It writes nothing else.
package steer
