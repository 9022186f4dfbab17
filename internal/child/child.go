// Package child builds and reads child Applications. A child deploys its
// parent's components to one cluster, so that KubeVela applies, repairs and
// collects them there independently of every other cluster.
package child

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	oamv1alpha1 "github.com/kubevela/pkg/apis/oam/v1alpha1"
	workflowv1alpha1 "github.com/kubevela/workflow/api/v1alpha1"
	velav1alpha1 "github.com/oam-dev/kubevela/apis/core.oam.dev/v1alpha1"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/oam-dev/kubevela/pkg/oam"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/render"
)

const annotationWrittenAt = "flotilla.oam.dev/written-at"

// identityAnnotations say whom KubeVela applies an Application's objects as.
var identityAnnotations = []string{oam.AnnotationApplicationUsername, oam.AnnotationApplicationGroup, oam.AnnotationApplicationServiceAccountName}

// inheritedPolicies say how objects are kept, which a child must do as its parent would.
var inheritedPolicies = []string{
	velav1alpha1.ApplyOncePolicyType, velav1alpha1.GarbageCollectPolicyType, velav1alpha1.ReadOnlyPolicyType,
	velav1alpha1.ResourceUpdatePolicyType, velav1alpha1.SharedResourcePolicyType, velav1alpha1.TakeOverPolicyType,
}

// Name returns the name of a parent's child for a cluster. It depends on no
// step, so renaming one replaces nothing.
func Name(parent, cluster string) string {
	// KubeVela puts the name, with a revision number, in labels of 63 characters.
	const readable = 44
	name := strings.ReplaceAll(parent+"-"+cluster, ".", "-")
	return strings.TrimRight(name[:min(len(name), readable)], "-") + "-" + digest([]byte(parent + "/" + cluster))[:8]
}

// Identify says whose child an Application is, and for which cluster.
func Identify(app metav1.Object) (parent, cluster string, isChild bool) {
	parent, cluster = app.GetLabels()[v1alpha1.LabelParent], app.GetLabels()[v1alpha1.LabelCluster]
	return parent, cluster, parent != "" && app.GetName() == Name(parent, cluster)
}

type applyProperties struct {
	Component string `json:"component"`
	Cluster   string `json:"cluster"`
	Namespace string `json:"namespace,omitempty"`
}

// New returns the child that deploys parts to a cluster. Its identity is that
// of the live parent; its labels and policies are those of the parent as it was
// at the revision being deployed.
//
// It has no owner reference. With one, orphaning the parent or restoring it
// from a backup would have Kubernetes delete every workload.
func New(live, atRevision *v1beta1.Application, cluster string, parts []Part) *v1beta1.Application {
	child := &v1beta1.Application{ObjectMeta: metav1.ObjectMeta{
		Name: Name(live.Name, cluster), Namespace: live.Namespace,
		Labels:      map[string]string{v1alpha1.LabelParent: live.Name, v1alpha1.LabelCluster: cluster},
		Annotations: map[string]string{},
	}}
	// Templates may read these, but the objects already have all the labels they should.
	maps.Copy(child.Labels, render.UserMetadata(atRevision.Labels))
	child.Annotations[oam.AnnotationFilterLabelKeys] = strings.Join(slices.Sorted(maps.Keys(child.Labels)), ",")
	child.Annotations[oam.AnnotationFilterAnnotationKeys] = strings.Join([]string{
		oam.AnnotationPublishVersion, oam.AnnotationKubeVelaVersion, oam.AnnotationReconcileInterval, annotationWrittenAt,
	}, ",")
	for _, key := range identityAnnotations {
		if value, ok := live.Annotations[key]; ok {
			child.Annotations[key] = value
		}
	}
	for _, policy := range atRevision.Spec.Policies {
		if slices.Contains(inheritedPolicies, policy.Type) {
			child.Spec.Policies = append(child.Spec.Policies, policy)
		}
	}

	child.Spec.Workflow = &v1beta1.Workflow{Mode: &oamv1alpha1.WorkflowExecuteMode{Steps: workflowv1alpha1.WorkflowModeDAG}}
	for _, part := range parts {
		component := part.Component
		component.DependsOn = slices.DeleteFunc(slices.Clone(component.DependsOn), func(name string) bool {
			return !slices.ContainsFunc(parts, func(p Part) bool { return p.Component.Name == name })
		})
		child.Spec.Components = append(child.Spec.Components, component)
		child.Spec.Workflow.Steps = append(child.Spec.Workflow.Steps, oamv1alpha1.WorkflowStep{WorkflowStepBase: oamv1alpha1.WorkflowStepBase{
			Name: component.Name, Type: "apply-component", Properties: properties(applyProperties{component.Name, cluster, part.Namespace}),
		}})
	}
	addMarkers(child)
	child.Annotations[oam.AnnotationPublishVersion] = specDigest(child)
	return child
}

// Matches reports whether a child already is what it should be.
func Matches(existing, desired *v1beta1.Application) bool {
	return strings.HasPrefix(version(existing), version(desired)) && specDigest(existing) == version(desired)
}

// ToWrite returns the object to create or, if there is an existing one, to update.
func ToWrite(existing, desired *v1beta1.Application, now time.Time) *v1beta1.Application {
	child := desired.DeepCopy()
	metav1.SetMetaDataAnnotation(&child.ObjectMeta, annotationWrittenAt, now.UTC().Format(time.RFC3339))
	if existing == nil {
		// KubeVela would add this with a write of its own, for which it renders every component again.
		child.Finalizers = []string{oam.FinalizerResourceTracker}
		return child
	}
	// A rollback brings earlier content back, whose old health must not count again.
	child.Annotations[oam.AnnotationPublishVersion] += "-" + strconv.FormatInt(existing.Generation+1, 10)
	child.ResourceVersion, child.Finalizers = existing.ResourceVersion, existing.Finalizers
	// KubeVela's own labels, such as the shard, stay.
	user := render.UserMetadata(existing.Labels)
	for key, value := range existing.Labels {
		if _, isUsers := user[key]; !isUsers {
			child.Labels[key] = value
		}
	}
	return child
}

// WrittenAt returns when a child got its present spec.
func WrittenAt(child *v1beta1.Application) time.Time {
	at, _ := time.Parse(time.RFC3339, child.Annotations[annotationWrittenAt]) // The zero time will do.
	return at
}

// version is echoed in the status of the child's workflow. Without it there is
// a moment when the old version's health stands at the new generation.
func version(child *v1beta1.Application) string {
	return child.Annotations[oam.AnnotationPublishVersion]
}

// specDigest is the same for a child before and after the API server has
// reordered the keys of its properties.
func specDigest(child *v1beta1.Application) string {
	var canonical any
	data, _ := json.Marshal(child.Spec) // Every part of it was JSON a moment ago.
	_ = kjson.Unmarshal(data, &canonical)
	data, _ = json.Marshal([]any{canonical, child.Annotations[oam.AnnotationApplicationServiceAccountName]})
	return digest(data)[:16]
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}
