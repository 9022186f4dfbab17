// Package netprobe tests whether the hub's network lets a vCluster's DNS traffic through, and whether it enforces
// NetworkPolicies. The controller connects to two idle probe pods, and records which ports it could reach. The probes
// are separate pods so that no policy has to select the controller.
//
// It lists the pods in the controller's namespace, connects only to the probe pods, and writes one key of one
// ConfigMap.
package netprobe
