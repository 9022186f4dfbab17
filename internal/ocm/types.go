package ocm

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/flotilla-oam/flotilla/internal/override"
)

// The types in this file hold just the fields that are carried over, so that
// decoding itself finds all that is not.

type objectMeta struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace,omitempty"`
}

type replicaSet struct {
	metav1.TypeMeta `json:",inline"`
	Metadata        objectMeta `json:"metadata"`
	Spec            struct {
		Template struct {
			Workload struct {
				Manifests []map[string]any `json:"manifests"`
			} `json:"workload"`
		} `json:"manifestWorkTemplate"`
		PlacementRefs []placementRef `json:"placementRefs"`
		Overrides     []setOverride  `json:"clusterSetOverrides"`
	} `json:"spec"`
}

type setOverride struct {
	ClusterSetName    string                      `json:"clusterSetName"`
	ManifestOverrides []override.ManifestOverride `json:"manifestOverrides"`
}

type placementRef struct {
	Name     string          `json:"name"`
	Strategy rolloutStrategy `json:"rolloutStrategy"`
}

type rolloutStrategy struct {
	Type        string        `json:"type"`
	All         rolloutConfig `json:"all"`
	Progressive rolloutConfig `json:"progressive"`
	PerGroup    rolloutConfig `json:"progressivePerGroup"`
}

type rolloutConfig struct {
	MinSuccessTime   string              `json:"minSuccessTime"`
	ProgressDeadline string              `json:"progressDeadline"`
	MaxFailures      *intstr.IntOrString `json:"maxFailures"`
	MaxConcurrency   *intstr.IntOrString `json:"maxConcurrency"`
	// Timeout is the older name of ProgressDeadline.
	Timeout         string `json:"timeout"`
	MandatoryGroups []any  `json:"mandatoryDecisionGroups"`
}

type placement struct {
	metav1.TypeMeta `json:",inline"`
	Metadata        objectMeta `json:"metadata"`
	Spec            struct {
		ClusterSets []string `json:"clusterSets"`
		Predicates  []struct {
			Required struct {
				LabelSelector *metav1.LabelSelector `json:"labelSelector"`
			} `json:"requiredClusterSelector"`
		} `json:"predicates"`
	} `json:"spec"`
}

type setBinding struct {
	metav1.TypeMeta `json:",inline"`
	Metadata        objectMeta `json:"metadata"`
	Spec            struct {
		ClusterSet string `json:"clusterSet"`
	} `json:"spec"`
}
