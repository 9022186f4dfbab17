// Package synced has the mutating webhooks that correct the objects which vCluster syncs to the hub,
// where a plain copy would not behave like the original. It reads PodDisruptionBudgets inside
// vClusters, and writes nothing itself.
package synced
