// Package fleetinfo publishes the fleet in a ConfigMap, so that the CLI works for users who may not list
// KubeVela's cluster Secrets. The ConfigMap contains no credentials and no API server addresses.
//
// It reads the hub, and writes only that ConfigMap and the two RoleBindings that list its readers.
package fleetinfo
