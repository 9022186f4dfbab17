package environment

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Crossplane annotates each composed resource with the function's name for it.
const annotationResourceName = "crossplane.io/composition-resource-name"

// A layer is a group of an environment's resources. It depends on the layers with higher numbers, and is deleted
// before them.
type layer int

const (
	// The registration is first, because its deletion waits for the workloads, which need the add-ons.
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

// HoldsVCluster reports whether deleting a composed resource would lose the vCluster. Crossplane can recreate any
// other.
func HoldsVCluster(resource metav1.Object) bool {
	name := resource.GetAnnotations()[annotationResourceName]
	return name == "vcluster" || name == "namespace"
}

// topLayer returns the remaining resources that no other remaining resource depends on.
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

// waitingFor returns the status message for a resource that still exists, with its own reason if it reports one.
func waitingFor(resource *unstructured.Unstructured) string {
	message := "waiting for " + resource.GetKind() + " " + resource.GetName() + " to be deleted"
	if layerOf(resource) == layerRegistration && resource.GetDeletionTimestamp() != nil {
		if why, _, _ := unstructured.NestedString(resource.Object, "status", "atProvider", "message"); why != "" {
			message += ": " + why
		}
	}
	return message
}
