// Package preview gathers what an Application is planned from outside the controller, and compares a plan with what is
// deployed. The commands that preview a file and the web view share it.
//
// It only reads the hub, with the caller's own rights.
package preview
