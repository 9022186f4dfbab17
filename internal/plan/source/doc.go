// Package source gathers the inputs of a plan for a preview: an Application, its definitions, the objects that it refers
// to, and the clusters that it will create. The controller gets most of these from the ApplicationRevision instead.
//
// The package reads files, and reads the hub and its clusters with the client that the caller passes in. It writes
// nothing.
package source
