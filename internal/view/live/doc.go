// Package live keeps a copy of the hub's objects that the web view shows, with one set of watches for any number of
// readers. It says when that copy may be out of date, and reconnects by itself.
//
// It only lists and watches, with the caller's own rights. It reads no Secret, not even its metadata: the clusters
// come from the copy that the controller publishes.
package live
