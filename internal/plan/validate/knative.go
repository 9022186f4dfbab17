package validate

import (
	"reflect"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/flotilla-oam/flotilla/internal/plan/validate/apiserver"
)

var knativeKind = schema.GroupKind{Group: "serving.knative.dev", Kind: "Service"}

// knativeService is the shape of a Knative Service. Knative's own types would
// link its webhook machinery into the CLI for the sake of a dozen fields.
type knativeService struct {
	metav1.TypeMeta `json:",inline"`
	Metadata        metav1.ObjectMeta `json:"metadata"`
	Spec            struct {
		Template struct {
			Metadata metav1.ObjectMeta `json:"metadata"`
			Spec     revisionSpec      `json:"spec"`
		} `json:"template"`
		Traffic []trafficTarget `json:"traffic"`
	} `json:"spec"`
	Status any `json:"status"`
}

type revisionSpec struct {
	corev1.PodSpec              `json:",inline"`
	ContainerConcurrency        int64 `json:"containerConcurrency"`
	TimeoutSeconds              int64 `json:"timeoutSeconds"`
	ResponseStartTimeoutSeconds int64 `json:"responseStartTimeoutSeconds"`
	IdleTimeoutSeconds          int64 `json:"idleTimeoutSeconds"`
}

type trafficTarget struct {
	Tag               string `json:"tag"`
	RevisionName      string `json:"revisionName"`
	ConfigurationName string `json:"configurationName"`
	LatestRevision    bool   `json:"latestRevision"`
	Percent           int64  `json:"percent"`
	URL               string `json:"url"`
}

// schemaTypeOf returns the type whose published constraints hold for another.
func schemaTypeOf(t reflect.Type) reflect.Type {
	if t == reflect.TypeFor[revisionSpec]() {
		return reflect.TypeFor[corev1.PodSpec]()
	}
	return t
}

// knativeDefaults are the fields that a pod requires, and that Knative fills in.
var knativeDefaults = []string{"Container.name"}

// knativeRules take the place of a pod's. Knative gives a port its number, and a probe its handler and port.
func knativeRules() map[reflect.Type]apiserver.Rule {
	return map[reflect.Type]apiserver.Rule{
		reflect.TypeFor[knativeService](): apiserver.All(
			apiserver.MountsFindVolumes("spec.template.spec"), apiserver.At("spec.template.metadata.name", apiserver.HostLabel)),
		reflect.TypeFor[corev1.ContainerPort]():   nil,
		reflect.TypeFor[corev1.Probe]():           apiserver.ProbeWithDefaults,
		reflect.TypeFor[corev1.HTTPGetAction]():   nil,
		reflect.TypeFor[corev1.TCPSocketAction](): nil,
		reflect.TypeFor[corev1.GRPCAction]():      nil,
	}
}
