package overcommit

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// LabelEnabled opts a namespace in, with the value true.
const LabelEnabled = "clusterresourceoverrides.admission.autoscaling.openshift.io/enabled"

// NamespaceSelector returns the selector for the namespaces whose pods are overridden. It excludes the given namespaces,
// and those whose pods a cluster needs in order to start.
func NamespaceSelector(exempt ...string) *metav1.LabelSelector {
	except := func(key string, values ...string) metav1.LabelSelectorRequirement {
		return metav1.LabelSelectorRequirement{Key: key, Operator: metav1.LabelSelectorOpNotIn, Values: values}
	}
	return &metav1.LabelSelector{
		MatchLabels: map[string]string{LabelEnabled: "true"},
		MatchExpressions: []metav1.LabelSelectorRequirement{
			except(corev1.LabelMetadataName, append([]string{metav1.NamespaceSystem}, exempt...)...),
			except("openshift.io/run-level", "0", "1"),
			except("runlevel", "0", "1"),
		},
	}
}
