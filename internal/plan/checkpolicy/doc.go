// Package checkpolicy reads clusterset-checks policies, and plans their checks for one cluster.
//
// Parse refuses what is wrong on every cluster, and fills in the defaults. Plan replaces the placeholders, and finds
// the Services to call among the cluster's objects. The package measures nothing, and calls no API.
package checkpolicy
