package v1alpha1

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// NameForCluster returns the name of the objects that an Application has on the hub for one cluster: its
// ClusterInventory, and the Application that runs its delegated components. The name does not depend on a
// step, so renaming a step replaces neither object.
func NameForCluster(application, cluster string) string {
	// KubeVela puts an Application's name, with a revision number, in labels of 63 characters.
	const readable = 44
	name, sum := strings.ReplaceAll(application+"-"+cluster, ".", "-"), sha256.Sum256([]byte(application+"/"+cluster))
	return strings.TrimRight(name[:min(len(name), readable)], "-") + "-" + hex.EncodeToString(sum[:4])
}

// DelegatedBy reports whether an Application runs delegated components, and returns their parent Application and cluster.
func DelegatedBy(app metav1.Object) (parent, cluster string, delegated bool) {
	parent, cluster = app.GetLabels()[LabelParent], app.GetLabels()[LabelCluster]
	return parent, cluster, parent != "" && app.GetName() == NameForCluster(parent, cluster)
}

// ObjectReference identifies an object that is deployed for a cluster.
type ObjectReference struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	// Namespace is the object's namespace. It is cleared once the cluster reports that the kind is cluster-scoped.
	// +optional
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	// OnHub is true if the object is on the hub, where several clusters may share it.
	// +optional
	OnHub bool `json:"onHub,omitempty"`
}

// GroupVersionKind returns the object's type.
func (r ObjectReference) GroupVersionKind() schema.GroupVersionKind {
	return schema.FromAPIVersionAndKind(r.APIVersion, r.Kind)
}

// String returns the object as messages name it, such as "Deployment shop/web".
func (r ObjectReference) String() string {
	if r.Namespace == "" {
		return r.Kind + " " + r.Name
	}
	return r.Kind + " " + r.Namespace + "/" + r.Name
}

// InventoryObject is an object that has been applied to a cluster, or is about to be.
type InventoryObject struct {
	ObjectReference `json:",inline"`
	// Trait is the type of the trait that generated the object, as in its label trait.oam.dev/type. It is
	// empty for a component's workload.
	// +optional
	Trait string `json:"trait,omitempty"`
	// Digest identifies the object's manifest in the component's content. It is empty for an object that
	// KubeVela applied. Flotilla watches such an object but does not repair it.
	// +optional
	Digest string `json:"digest,omitempty"`
	// Applied is true once the cluster has accepted the manifest with that digest.
	// +optional
	Applied bool `json:"applied,omitempty"`
	// WasApplied is true if the cluster has accepted an earlier manifest but not yet the current one. For
	// a Job, only a manifest of the same attempt counts.
	// +optional
	WasApplied bool `json:"wasApplied,omitempty"`
	// Images are the container images that the workload had when it was last read from the cluster. They
	// do not change until a new manifest is applied.
	// +optional
	// +listType=atomic
	Images []string `json:"images,omitempty"`
	// Since is the ApplicationRevision that first deployed the object to the cluster.
	// +optional
	Since string `json:"since,omitempty"`
	// JobDigest identifies a Job, or a Pod that is a chart's hook. It is computed from the object's name
	// and the work that it does.
	// +optional
	JobDigest string `json:"jobDigest,omitempty"`
	// Finished is true once the Job or hook has completed. It is then not run again.
	// +optional
	Finished bool `json:"finished,omitempty"`
	// Attempt identifies the current attempt to run the Job. A failed Job runs again when this value
	// changes. It is empty for a Job that Flotilla has not started.
	// +optional
	Attempt string `json:"attempt,omitempty"`
	// Hooks are the Helm hook events of an object from a chart.
	// +optional
	// +listType=atomic
	Hooks []HookEvent `json:"hooks,omitempty"`
	// DueAt is the event at which the hook runs for the component's latest change. If it is empty, the
	// hook counts as applied and is not touched.
	// +optional
	DueAt HookEvent `json:"dueAt,omitempty"`
	// ChangedSettings lists the ConfigMaps and Secrets, such as Secret/database, that changed while the
	// workload's pod template had no digest of them.
	// +optional
	// +listType=atomic
	ChangedSettings []string `json:"changedSettings,omitempty"`
	// GarbageCollect is the strategy of the garbage-collect rule that selected
	// the object when it was planned: onAppUpdate, onAppDelete or never.
	// +optional
	GarbageCollect string `json:"garbageCollect,omitempty"`
	// Resource is the plural resource name of the object's kind on the cluster. It is set for dropped objects.
	// +optional
	Resource string `json:"resource,omitempty"`
	// RestartHashes maps the planned values of the pod template's app.oam.dev/trait-restart-hash-*
	// annotations to the values that running pods have for the same content. This prevents a restart when
	// Flotilla takes over a workload.
	// +optional
	RestartHashes map[string]string `json:"restartHashes,omitempty"`
}

// IsIdleHook reports whether the object is a hook that does not run for its component's latest change.
func (o InventoryObject) IsIdleHook() bool { return len(o.Hooks) > 0 && o.DueAt == "" }

// A HookEvent is a value of the annotation helm.sh/hook.
type HookEvent string

// The events that hooks run at.
const (
	HookPreInstall  HookEvent = "pre-install"
	HookPostInstall HookEvent = "post-install"
	HookPreUpgrade  HookEvent = "pre-upgrade"
	HookPostUpgrade HookEvent = "post-upgrade"
)

// InventoryComponent is one component in one namespace of a cluster.
type InventoryComponent struct {
	Name string `json:"name"`
	// Namespace is the target namespace.
	Namespace string `json:"namespace"`
	// Type is the component's type.
	// +optional
	Type string `json:"type,omitempty"`
	// DependsOn lists the components that must be healthy before this component changes.
	// +optional
	// +listType=atomic
	DependsOn []string `json:"dependsOn,omitempty"`
	// Step is the workflow step that deploys the component, or that last deployed it.
	// +optional
	Step string `json:"step,omitempty"`
	// Departed is true if the cluster is no longer selected for the component. The component stays until it is pruned.
	// +optional
	Departed bool `json:"departed,omitempty"`
	// Revision is the ApplicationRevision that the component comes from.
	// +optional
	Revision string `json:"revision,omitempty"`
	// PreviousRevision is the revision that the cluster runs until all objects of the new revision are applied.
	// +optional
	PreviousRevision string `json:"previousRevision,omitempty"`
	// ChangedAt is when the component's content last changed.
	// +optional
	ChangedAt *metav1.MicroTime `json:"changedAt,omitempty"`
	// Digest identifies the content. It is cleared if some of the objects move to another component.
	// +optional
	Digest string `json:"digest,omitempty"`
	// Delegated is true if KubeVela deploys the component, through an Application with the same name as
	// this inventory. A delegated component lists no objects here.
	// +optional
	Delegated bool `json:"delegated,omitempty"`
	// Applied is true once a delegated component has been passed to KubeVela.
	// +optional
	Applied bool `json:"applied,omitempty"`
	// +optional
	// +listType=atomic
	Objects []InventoryObject `json:"objects,omitempty"`
	// Content has the manifests and health checks, as compressed JSON. The
	// values of Secrets are encrypted with a key that only the controller has.
	// +optional
	Content []byte `json:"content,omitempty"`
}

// ID returns a key that is unique among the components on a cluster.
func (c InventoryComponent) ID() string { return c.Namespace + "/" + c.Name }

// Pending reports whether any part of the component has not been applied yet.
func (c InventoryComponent) Pending() bool {
	return c.Delegated && !c.Applied || slices.ContainsFunc(c.Objects, func(o InventoryObject) bool { return !o.Applied })
}

// ClusterInventorySpec lists everything that an Application has deployed to one cluster.
type ClusterInventorySpec struct {
	// Application is the name of an Application in this namespace.
	Application string `json:"application"`
	// Cluster is the name of the cluster.
	Cluster string `json:"cluster"`
	// ClusterUID is the UID of the cluster's kube-system namespace. It distinguishes the cluster from a
	// later one with the same name.
	// +optional
	ClusterUID string `json:"clusterUID,omitempty"`

	// Sets are the ClusterSets that the cluster was in when it last changed.
	// +optional
	// +listType=atomic
	Sets []string `json:"sets,omitempty"`
	// Components are the components as they were planned. The most recently changed component is last.
	// +optional
	// +listType=atomic
	Components []InventoryComponent `json:"components,omitempty"`
	// Dropped lists the objects that were removed from their components. They are either retained, or
	// deleted once the revision completes. Only delegated components have content here.
	// +optional
	// +listType=atomic
	Dropped []InventoryComponent `json:"dropped,omitempty"`
	// CompletedJobs lists the digests of the last 1,000 Jobs that completed on the cluster, so that a
	// return to an earlier revision does not run them again.
	// +optional
	// +listType=atomic
	CompletedJobs []string `json:"completedJobs,omitempty"`
	// Migrating is true while the objects still belong to the child Application that Flotilla 0.3.0 deployed them through.
	// +optional
	Migrating bool `json:"migrating,omitempty"`
}

// Empty reports whether the Application has nothing on the cluster.
func (s ClusterInventorySpec) Empty() bool { return len(s.Components)+len(s.Dropped) == 0 }

// A ClusterInventory records what an Application has deployed to one cluster. The controller writes it
// before it changes the cluster.
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=flotilla
// +kubebuilder:printcolumn:name="Application",type=string,JSONPath=`.spec.application`
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=`.spec.cluster`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type ClusterInventory struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec ClusterInventorySpec `json:"spec"`
}

// ClusterInventoryList is a list of ClusterInventories.
// +kubebuilder:object:root=true
type ClusterInventoryList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ClusterInventory `json:"items"`
}
