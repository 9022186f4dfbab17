// Package overcommitpreview applies the overcommit rules to the pods and workloads in a user's file, to show what
// the webhook would do. It is pure: it reads no clock, file or API.
package overcommitpreview
