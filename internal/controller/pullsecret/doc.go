// Package pullsecret copies the addon's image pull Secret to the places where the hub's pods, Crossplane
// and provider-helm expect it. It reads that one Secret and writes only the copies.
//
// It runs in its own pod in the Secret's namespace, because the controller's pods need a copy before they
// can start. The addon cannot create the copies, because KubeVela would record their values.
package pullsecret
