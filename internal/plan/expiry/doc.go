// Package expiry reads an Application's expiry policy, judges edits of it, and says how near the deletion is.
//
// The policy is always read from the Application's current spec, and never from a revision. So an extension counts
// as soon as it is stored, and a rollback by Flotilla, which changes no spec, does not undo it.
//
// The package reads no clock and calls no API. The controller that deletes is in controller/expiry.
package expiry
