// Package previewenv runs PreviewEnvironments. For each it writes a VClusterEnvironment, an Application with an expiry
// policy, and the roles of the service account that this Application acts as.
//
// The three live and end together: deleting any one deletes the others.
package previewenv
