// Package rollout is the controller of clusterset-deploy steps. It does the reading and
// writing around the pure decisions in internal/rollout.
//
// One reconcile handles one Application (reconciler.go):
//
//  1. It reads the Application and plans its revisions (read.go, input.go, plans*.go). Charts
//     and CRDs are fetched in the background (charts*.go, crds.go), so a slow server delays no reconcile.
//  2. It calls rollout.Decide.
//  3. It saves the record in the ledger, then writes the inventories, and then gives each cluster its
//     order (execute.go). Workers execute the orders and check health (workers.go, target.go).
//     The orders' checks are measured apart from the workers (checks*.go).
//  4. It writes the status, Events and the answers to requests (report.go, services.go, requests.go).
//
// On the hub it writes ledgers, ClusterInventories, ClusterSetRollouts, the status of RolloutRequests, Events, and
// the Application's finalizer and status. It deletes old RolloutRequests and leftover PolicyMarkers, and edits
// KubeVela's ResourceTrackers to take objects over. It changes workloads only through internal/delivery,
// its package checks and internal/controller/migration, as the Application's identity.
package rollout
