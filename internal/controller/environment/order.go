package environment

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Crossplane annotates each composed resource with the function's name for it.
const annotationResourceName = "crossplane.io/composition-resource-name"

// A layer of an environment stands on those with higher numbers.
type layer int

const (
	// The registration waits for the workloads, which need the add-ons.
	layerRegistration layer = iota
	layerAddOn
	layerVCluster
	layerNamespace
)

func layerOf(resource *unstructured.Unstructured) layer {
	switch name := resource.GetAnnotations()[annotationResourceName]; {
	case name == "registration":
		return layerRegistration
	case strings.HasPrefix(name, "addon-"):
		return layerAddOn
	case name == "namespace":
		return layerNamespace
	}
	return layerVCluster
}

// HoldsVCluster reports whether a composed resource is one that the vCluster would be lost with.
// Crossplane makes any other again.
func HoldsVCluster(resource metav1.Object) bool {
	name := resource.GetAnnotations()[annotationResourceName]
	return name == "vcluster" || name == "namespace"
}

// topLayer returns the remaining resources that nothing else stands on.
func topLayer(remaining []*unstructured.Unstructured) []*unstructured.Unstructured {
	var top []*unstructured.Unstructured
	for _, resource := range remaining {
		switch {
		case len(top) == 0 || layerOf(resource) < layerOf(top[0]):
			top = []*unstructured.Unstructured{resource}
		case layerOf(resource) == layerOf(top[0]):
			top = append(top, resource)
		}
	}
	return top
}

// waitingFor says why a resource is still there, as far as it tells.
func waitingFor(resource *unstructured.Unstructured) string {
	message := "waiting for " + resource.GetKind() + " " + resource.GetName() + " to go"
	if layerOf(resource) == layerRegistration && resource.GetDeletionTimestamp() != nil {
		if why, _, _ := unstructured.NestedString(resource.Object, "status", "atProvider", "message"); why != "" {
			message += ": " + why
		}
	}
	return message
}
