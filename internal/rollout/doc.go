// Package rollout decides what happens next to an Application's clusters, and computes their status.
// It is pure: it reads no clock, file or API, and writes nothing. The controller in
// internal/controller/rollout gathers an [Input], calls [Decide], and acts on the [Result].
//
// The unit of work is the Application, not the step, because an object belongs to the
// Application whichever step deploys it.
//
// # Terms
//
//   - A [Revision] is an ApplicationRevision, planned for the current fleet. Each of its steps has
//     a [Placement] for every cluster that it selects, and a [Schedule] of waves.
//   - A [Run] is the attempt to deploy one revision. The last good revision is the one that
//     a rollback goes to: normally the most recent one that completed.
//   - A [Turn] is one cluster's attempt at a revision. It passes when the cluster has the
//     content, is healthy, and has been through the turn's stages.
//   - A [Stage] is the part of a turn at one share of the traffic. It ends when its checks
//     have passed and its wait is over. A turn without traffic steps has only one.
//   - A Knative Service is pinned from the start of a turn with traffic steps until it is
//     released. In between it holds all traffic if its turn has passed, and has none after a failure.
//   - A cluster is closed while its deployment windows ([Window]) allow no turn to start.
//   - A vCluster that sleeps ([Sleep]) is neither up nor down. The status lists it in KeepsAwake while it has
//     a dry run, a turn or a removal due, and that wakes it.
//   - The [Record] is everything that must be remembered between decisions.
//   - A milestone is a start, a wait for approval or a result. The record keeps the recent ones, for notifications.
//   - An inventory lists what the Application has on one cluster. A turn changes the
//     inventory, and an [Order] then tells delivery to apply it.
//   - An object is dropped when no component has it any more. It is deleted only when no
//     rollback can need it, and never if it is retained.
//   - A cluster has departed when no step selects it any more. It keeps its workloads until
//     it is pruned.
//
// # How a decision is made
//
// Start at decision.advance in decide.go, which calls these parts in order:
//
//  1. requests*.go apply users' requests, such as pause, approve and retry, to the record.
//  2. step*.go roll out each step. After the dry runs (preflight.go), a step turns each cluster's
//     inventory and observation into clusterFacts. From those, the scheduler (scheduler*.go)
//     decides which turns start, pass or fail, and the step changes the inventories.
//     scheduler_stage.go takes a turn through its stages.
//  3. rollback.go abandons a revision that has failed. last_good.go delivers the last good revision.
//  4. departure.go and prune.go handle departed clusters, and restart.go handles restarts.
//  5. order*.go and removal.go make each cluster's order. Its traffic is computed anew each time.
//
// status*.go compute the status from the finished decision, and change nothing.
//
// # Where a new rule belongs
//
//   - A reason for a whole step to wait: stepRollout.holdReason.
//   - A condition that a cluster must meet to pass its turn: stepRollout.withHealth.
//   - A condition for the end of a stage: scheduler.updateStage.
//   - A rule about who gets requests: decision.trafficOrder.
//   - A rule about order or concurrency: scheduler.startTurns.
//   - A reason to refuse a request: requests*.go. status_steering.go asks the same code what it would answer.
//   - A time at which the decision changes: decision.deadline, or nothing wakes the controller then.
//
// Add the rule to the simulation too (simulation_test.go). It runs random edits, requests
// and crashes, and checks after every decision that nothing is lost and the status is true.
// simulation_stages*_test.go add checks, traffic steps and deployment windows to it.
package rollout
