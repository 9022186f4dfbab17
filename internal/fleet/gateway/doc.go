// Package gateway connects to registered clusters through the hub's cluster gateway, as KubeVela does, and
// tracks which clusters are reachable. Its own requests change nothing, on the hub or on the clusters.
package gateway
