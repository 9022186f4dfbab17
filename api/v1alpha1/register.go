package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion identifies this API.
var GroupVersion = schema.GroupVersion{Group: "flotilla.oam.dev", Version: "v1alpha1"}

// The kinds of this API. VClusterEnvironment is a Crossplane composite
// resource, defined by compositions/xrd.yaml.
const (
	KindClusterSet          = "ClusterSet"
	KindClusterSetRollout   = "ClusterSetRollout"
	KindClusterInventory    = "ClusterInventory"
	KindRolloutRequest      = "RolloutRequest"
	KindClusterRegistration = "ClusterRegistration"
	KindClusterAccess       = "ClusterAccess"
	KindDeploymentWindow    = "DeploymentWindow"
	KindMetricSource        = "MetricSource"
	KindNotificationTarget  = "NotificationTarget"
	KindPreviewEnvironment  = "PreviewEnvironment"
	KindPreviewPolicy       = "PreviewPolicy"
	KindVClusterAddOn       = "VClusterAddOn"
	KindVClusterEnvironment = "VClusterEnvironment"
)

// AddToScheme registers this API's types.
func AddToScheme(s *runtime.Scheme) error {
	s.AddKnownTypes(GroupVersion,
		&ClusterSet{}, &ClusterSetList{},
		&ClusterSetRollout{}, &ClusterSetRolloutList{},
		&ClusterInventory{}, &ClusterInventoryList{},
		&PolicyMarker{}, &PolicyMarkerList{},
		&RolloutRequest{}, &RolloutRequestList{},
		&ClusterRegistration{}, &ClusterRegistrationList{},
		&ClusterAccess{}, &ClusterAccessList{},
		&DeploymentWindow{}, &DeploymentWindowList{},
		&MetricSource{}, &MetricSourceList{},
		&NotificationTarget{}, &NotificationTargetList{},
		&PreviewEnvironment{}, &PreviewEnvironmentList{},
		&PreviewPolicy{}, &PreviewPolicyList{},
		&VClusterAddOn{}, &VClusterAddOnList{},
		&VClusterEnvironment{}, &VClusterEnvironmentList{},
	)
	metav1.AddToGroupVersion(s, GroupVersion)
	return nil
}
