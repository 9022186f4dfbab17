// Package telemetry provides the controller's JSON log and its Prometheus metrics for rollouts, joins,
// notifications and the fleet. It reads the manager's cache, and writes nothing to any cluster.
package telemetry
