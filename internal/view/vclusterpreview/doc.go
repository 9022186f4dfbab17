// Package vclusterpreview previews the vClusters of an Application: which objects
// the hub would be asked for, what it would refuse, and what an edit would change.
// It returns data for the caller to display.
//
// Rendering, checking and comparing are pure. Only hub.go talks to the hub, with the
// caller's rights. It reads, and sends access reviews and dry runs, so it changes nothing.
package vclusterpreview
