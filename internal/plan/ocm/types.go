package ocm

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/flotilla-oam/flotilla/internal/plan/override"
)

// The types in this file have only the fields that are converted, so that decoding finds every field that is not.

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
			DeleteOption deleteOption `json:"deleteOption"`
		} `json:"manifestWorkTemplate"`
		PlacementRefs []placementRef `json:"placementRefs"`
		Overrides     []setOverride  `json:"clusterSetOverrides"`
	} `json:"spec"`
}

type deleteOption struct {
	PropagationPolicy string `json:"propagationPolicy"`
	Selectively       struct {
		Rules []orphaningRule `json:"orphaningRules"`
	} `json:"selectivelyOrphans"`
}

type orphaningRule struct {
	Group     string `json:"group"`
	Resource  string `json:"resource"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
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
		ClusterSets      []string     `json:"clusterSets"`
		NumberOfClusters *int32       `json:"numberOfClusters"`
		Predicates       []*predicate `json:"predicates"`
		Tolerations      []toleration `json:"tolerations"`
		SpreadPolicy     struct {
			Constraints []map[string]any `json:"spreadConstraints"`
		} `json:"spreadPolicy"`
	} `json:"spec"`
}

type predicate struct {
	Required struct {
		LabelSelector *metav1.LabelSelector `json:"labelSelector"`
		ClaimSelector struct {
			Expressions []any `json:"matchExpressions"`
		} `json:"claimSelector"`
		CELSelector struct {
			Expressions []any `json:"celExpressions"`
		} `json:"celSelector"`
	} `json:"requiredClusterSelector"`
}

type toleration struct {
	Key      string `json:"key"`
	Value    string `json:"value"`
	Effect   string `json:"effect"`
	Operator string `json:"operator"`
	Seconds  *int64 `json:"tolerationSeconds"`
}

type taint struct {
	Key    string `json:"key"`
	Value  string `json:"value"`
	Effect string `json:"effect"`
}

// The kinds below are read only to find out which clusters a Placement selects, so
// their other fields need no warning.

type setBinding struct {
	Spec struct {
		ClusterSet string `json:"clusterSet"`
	} `json:"spec"`
}

type placementDecision struct {
	Status struct {
		Decisions []struct {
			ClusterName string `json:"clusterName"`
		} `json:"decisions"`
	} `json:"status"`
}

type managedCluster struct {
	Metadata objectMeta `json:"metadata"`
	Spec     struct {
		Taints []taint `json:"taints"`
	} `json:"spec"`
}
