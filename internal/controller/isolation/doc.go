// Package isolation manages the NetworkPolicies that isolate a vCluster on the hub.
//
// NetworkPolicies can only allow traffic. So a policy that vCluster syncs from inside could open the
// boundary, and a policy of ours that allowed everything inside would cancel a tenant's deny.
// A webhook therefore changes every synced policy to select no pod, and the controller writes all
// the policies that take effect:
//
//   - a deny for every pod;
//   - the essentials, which the vCluster needs in order to work;
//   - a copy of each synced policy, restricted to the boundary;
//   - the whole boundary, for the pods that no synced policy selects.
//
// It reads the hub's namespaces, NetworkPolicies, nodes and pods, and the Service default/kubernetes.
// It writes only NetworkPolicies, Events and one annotation, on the namespaces of vClusters.
package isolation
