// Package kubeconfig builds kubeconfigs for the hub's clusters, and finds out when credentials expire. It
// reads Secrets and ClusterRegistrations with the caller's rights, and writes nothing.
package kubeconfig
