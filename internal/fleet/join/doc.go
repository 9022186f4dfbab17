// Package join implements flotilla cluster join and flotilla cluster detach, with the caller's own rights.
// On the hub it writes a ClusterRegistration and its kubeconfig Secret. In the cluster it creates a
// service account with its namespace, token and ClusterRoleBinding.
package join
