// Package registration is the controller that joins clusters to KubeVela. A ClusterRegistration is a
// Crossplane managed resource, and its external resource is KubeVela's cluster Secret.
//
// On the hub it writes that Secret and the registration. In the cluster it writes the copied Secrets and
// their namespaces, and on a detach it removes the Roles and the account that Flotilla created.
package registration
