// Package ocm converts Open Cluster Management's ManifestWorkReplicaSet to an Application that does the same, and warns
// about every difference. It is pure: it reads no clock, file or API.
package ocm
