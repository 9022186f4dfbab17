// Package v1alpha1 defines Flotilla's Kubernetes API: the types, labels, annotations and reasons of every
// kind. It imports no other Flotilla package and makes no requests.
//
// The comments on types and fields become the descriptions in the CRDs, which users read with kubectl explain.
//
// +kubebuilder:object:generate=true
// +groupName=flotilla.oam.dev
package v1alpha1
