package validate

import (
	"reflect"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"
)

type fields = map[string]reflect.Type

// newerFields lists the fields, outside any status, that Kubernetes added after 1.31 and up to 1.34. KubeVela pins our
// Kubernetes libraries to 1.31.
var newerFields = map[reflect.Type]fields{
	reflect.TypeFor[corev1.PodSpec]():                newerInPod,
	reflect.TypeFor[servingv1.RevisionSpec]():        newerInPod,
	reflect.TypeFor[corev1.Container]():              newerInContainer,
	reflect.TypeFor[corev1.EphemeralContainer]():     newerInContainer,
	reflect.TypeFor[corev1.EnvVarSource]():           {"fileKeyRef": reflect.TypeFor[fileKeySelector]()},
	reflect.TypeFor[corev1.Lifecycle]():              {"stopSignal": reflect.TypeFor[string]()},
	reflect.TypeFor[corev1.PodSecurityContext]():     {"seLinuxChangePolicy": reflect.TypeFor[string]()},
	reflect.TypeFor[corev1.VolumeProjection]():       {"podCertificate": reflect.TypeFor[podCertificate]()},
	reflect.TypeFor[autoscalingv2.HPAScalingRules](): {"tolerance": reflect.TypeFor[resource.Quantity]()},
	reflect.TypeFor[discoveryv1.EndpointHints]():     {"forNodes": reflect.TypeFor[[]discoveryv1.ForZone]()},
	reflect.TypeFor[storagev1.CSIDriverSpec]():       {"nodeAllocatableUpdatePeriodSeconds": reflect.TypeFor[int64]()},
}

var (
	newerInPod       = fields{"resources": reflect.TypeFor[corev1.ResourceRequirements](), "hostnameOverride": reflect.TypeFor[string]()}
	newerInContainer = fields{"restartPolicyRules": reflect.TypeFor[[]restartRule]()}
)

type restartRule struct {
	Action    string `json:"action"`
	ExitCodes struct {
		Operator string  `json:"operator"`
		Values   []int32 `json:"values"`
	} `json:"exitCodes"`
}

type fileKeySelector struct {
	VolumeName string `json:"volumeName"`
	Path       string `json:"path"`
	Key        string `json:"key"`
	Optional   bool   `json:"optional"`
}

type podCertificate struct {
	SignerName           string `json:"signerName"`
	KeyType              string `json:"keyType"`
	MaxExpirationSeconds int32  `json:"maxExpirationSeconds"`
	CredentialBundlePath string `json:"credentialBundlePath"`
	KeyPath              string `json:"keyPath"`
	CertificateChainPath string `json:"certificateChainPath"`
}
