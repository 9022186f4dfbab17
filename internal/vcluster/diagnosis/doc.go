// Package diagnosis explains why a vCluster's control plane, or the pods of its add-ons, are not running.
//
// Read collects the facts from the hub and from the vCluster, and writes nothing. Diagnose is pure, and returns the
// first cause that the facts show.
package diagnosis
