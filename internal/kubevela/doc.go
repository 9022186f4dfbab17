// Package kubevela contains everything that depends on KubeVela's internals: vela-core's settings, the
// identity that it deploys with, its ResourceTrackers, and the steps and status of workflows.
//
// It reads the hub, and writes only ResourceTrackers and the status of Applications.
package kubevela
