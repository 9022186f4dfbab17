// Package environment does for a VClusterEnvironment what Crossplane does not. It deletes the composed
// resources in order, keeps and grows the control plane's volume, puts the vCluster to sleep and wakes it, and
// has KubeVela reconcile the Application when the vCluster's health changes.
//
// It reads the hub. It writes only environments, their composed resources, the claims of
// their control planes, and a condition on their Applications. It deletes the pods of a vCluster that sleeps.
package environment
