// Package fleet describes the registered clusters: which ClusterSets they belong to, which of them a
// topology selects, and which Applications use them. It reads them from the hub or from an inventory file.
// It reads no credentials and writes nothing.
package fleet
