// Package compositionmigration moves vClusters off the CompositionRevisions of
// Flotilla 0.1.0, whose input the composition function does not read.
//
// A CompositionRevision cannot be edited. So the migration creates a copy that has
// the same charts, versions and values in the current input format, and points the
// VClusterEnvironment at that copy. The function then composes the same resources
// as before, and Helm upgrades nothing.
//
// It writes only those copies and an environment's spec.crossplane.compositionRevisionRef.
// It deletes nothing, and it can be interrupted and repeated at any point.
package compositionmigration
