package ocm

import (
	velav1alpha1 "github.com/oam-dev/kubevela/apis/core.oam.dev/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// An Application is a KubeVela Application with only the fields that a person would write. KubeVela's own type would
// print an empty status and timestamp.
type Application struct {
	metav1.TypeMeta `json:",inline"`
	Metadata        objectMeta `json:"metadata"`
	Spec            struct {
		Components []item `json:"components"`
		Policies   []item `json:"policies"`
		Workflow   struct {
			Steps []item `json:"steps"`
		} `json:"workflow"`
	} `json:"spec"`
}

// An item is a component, a policy or a step.
type item struct {
	Name       string `json:"name"`
	Type       string `json:"type"`
	Properties any    `json:"properties"`
}

type objectsProperties struct {
	Objects []map[string]any `json:"objects"`
}

type topologyProperties struct {
	ClusterSets     []string              `json:"clusterSets,omitempty"`
	Clusters        []string              `json:"clusters,omitempty"`
	Exclude         []string              `json:"exclude,omitempty"`
	ClusterSelector *metav1.LabelSelector `json:"clusterSelector,omitempty"`
	AllowEmpty      bool                  `json:"allowEmpty,omitempty"`
}

type garbageCollectProperties struct {
	Rules []retentionRule `json:"rules"`
}

type retentionRule struct {
	Selector objectSelector                      `json:"selector"`
	Strategy velav1alpha1.GarbageCollectStrategy `json:"strategy"`
}

type objectSelector struct {
	Components []string `json:"componentNames,omitempty"`
	Kinds      []string `json:"resourceTypes,omitempty"`
	Names      []string `json:"resourceNames,omitempty"`
}

type stepProperties struct {
	Policies []string  `json:"policies"`
	Enable   *bool     `json:"enable,omitempty"`
	Strategy *strategy `json:"rolloutStrategy,omitempty"`
}

type strategy struct {
	Type             string              `json:"type"`
	MaxConcurrency   *intstr.IntOrString `json:"maxConcurrency,omitempty"`
	MaxFailures      *intstr.IntOrString `json:"maxFailures,omitempty"`
	MinSuccessTime   string              `json:"minSuccessTime,omitempty"`
	ProgressDeadline string              `json:"progressDeadline,omitempty"`
}
