// Package notify tells each NotificationTarget what has happened, at least once.
//
// It catches no transitions. It compares the hub with what a target has been told, so it finds the same news
// however late it looks:
//
//   - milestones.go reads the milestones in the status of rollouts, and drift.go the repairs.
//   - deleted.go reads the same from the tombstones of deleted Applications, and deletes those that every target has taken.
//   - application_expiry.go reads the expiry policies of Applications, and the tombstones of those that have expired.
//   - outages.go reads the prober's results, and expiry.go the conditions of ClusterRegistrations.
//
// Each target has an outbox, which is a Secret in the controller's namespace. One write both queues new messages
// and notes that their events are taken, and a message leaves the queue only after the target has answered. So
// the controller may stop at any moment. The outbox's JSON keys are a stored format.
//
// Only reconciler.go, read.go, store.go and deleted.go touch the hub. They write outboxes and the status of targets, and
// nothing that a rollout reads or waits for.
package notify
