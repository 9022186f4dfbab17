// Package webhook is the admission webhook that applies the rules of package overcommit. It runs on
// any cluster of the fleet, and needs nothing there except the objects of the resource-overcommit component.
//
// It reads its ConfigMap, its DaemonSet and the cluster's LimitRanges, and asks the API server about
// its callers. It writes only its own MutatingWebhookConfiguration, which is called the registration here.
package webhook
