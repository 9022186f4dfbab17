// Package preflight runs the controller's preflight for a revision that has not been applied. Every selected cluster
// tries its objects in a server-side dry run.
//
// It reads the hub and the clusters with the caller's credentials. Its only writes are dry runs and access reviews,
// so it changes nothing.
package preflight
