// Package overcommit computes the requests and limits that a new pod gets, by the rules of
// OpenShift's ClusterResourceOverride. It is pure: it reads no clock, file or API.
package overcommit
