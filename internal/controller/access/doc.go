// Package access gives a developer access to one namespace of one cluster, for a limited time.
//
// Neither of the hub's own routes to a cluster can do that. The hub's API server drops the Authorization
// header of every request that it proxies, and KubeVela's gateway uses the cluster's own credentials
// unless the caller asks it not to. So the controller serves an aggregated API: the hub authenticates
// the caller, and the controller forwards the request to the cluster as a user that has only the Role
// of one ClusterAccess. Request and Route are the client's side of that, for the CLI.
//
// On the hub it writes ClusterAccesses, one APIService, and a service account, Role and RoleBinding
// for each access. On a cluster it writes one Role and one RoleBinding for each access.
package access
