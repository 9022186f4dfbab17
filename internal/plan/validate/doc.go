// Package validate finds what a cluster would refuse in an object, as far as that can be known without asking one.
//
// It checks built-in kinds against their Go types and the API server's rules, custom resources against their CRDs, and
// Knative Services with Knative's own validation. It is pure: it calls no API.
package validate
