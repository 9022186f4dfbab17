package render

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/oam-dev/kubevela/pkg/appfile"
	"github.com/oam-dev/kubevela/pkg/oam"
	"github.com/oam-dev/kubevela/pkg/utils/apply"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// whyUnread returns why a revision is missing the objects that a ref-objects component copies, or "" if it has them.
// KubeVela reads those objects as the Application's user when it creates a revision. A revision that was made from a
// file has them only if they were read from the hub, and never has objects from a URL.
func whyUnread(revision *v1beta1.ApplicationRevision, spec common.ApplicationComponent) string {
	var properties struct {
		URLs []string `json:"urls"`
	}
	switch {
	case revision.Labels[oam.LabelAppRevisionHash] != "":
		return ""
	case spec.Properties != nil && json.Unmarshal(spec.Properties.Raw, &properties) == nil && len(properties.URLs) > 0:
		return "it copies objects from a URL, which only KubeVela fetches"
	case revision.Spec.ReferredObjects == nil:
		return "it copies objects from the hub, which were not read"
	}
	return ""
}

// withReferredObjects returns a ref-objects component with the objects in place of their selectors.
func withReferredObjects(revision *v1beta1.ApplicationRevision, spec common.ApplicationComponent) (common.ApplicationComponent, error) {
	if spec.Properties == nil {
		return spec, nil
	}
	file := &appfile.Appfile{Namespace: revision.Spec.Application.Namespace}
	for _, referred := range revision.Spec.ReferredObjects {
		object := &unstructured.Unstructured{}
		if err := object.UnmarshalJSON(referred.Raw); err != nil {
			return spec, fmt.Errorf("cannot read an object that the revision refers to: %w", err)
		}
		// These labels and annotations record who manages the original, and where. They are not true of a copy.
		for _, key := range []string{oam.LabelAppCluster, oam.LabelAppRevisionHash, apply.LabelRenderHash} {
			unstructured.RemoveNestedField(object.Object, "metadata", "labels", key)
		}
		for _, key := range []string{corev1.LastAppliedConfigAnnotation, oam.AnnotationLastAppliedConfig, oam.AnnotationAppSharedBy, v1alpha1.AnnotationAdopted} {
			unstructured.RemoveNestedField(object.Object, "metadata", "annotations", key)
		}
		file.ReferredObjects = append(file.ReferredObjects, object)
	}
	loaded, err := file.LoadDynamicComponent(context.Background(), referredKinds{mapper: newReferredMapper(file.ReferredObjects)}, &spec)
	if err != nil {
		return spec, err
	}
	return *loaded, nil
}

// referredKinds replaces the client that KubeVela uses to find the kind that a selector refers to.
type referredKinds struct {
	client.Client
	mapper meta.RESTMapper
}

func (k referredKinds) RESTMapper() meta.RESTMapper { return k.mapper }

// A referredMapper knows the kinds of the referred objects. It maps any other resource to a kind that no object has,
// because a label selector is allowed to match nothing.
type referredMapper struct{ *meta.DefaultRESTMapper }

var noKind = schema.GroupVersionKind{Version: "v1", Kind: "None"}

func newReferredMapper(objects []*unstructured.Unstructured) referredMapper {
	mapper := meta.NewDefaultRESTMapper(nil)
	mapper.Add(noKind, meta.RESTScopeRoot)
	for _, object := range objects {
		scope := meta.RESTScopeNamespace
		if object.GetNamespace() == "" {
			scope = meta.RESTScopeRoot
		}
		mapper.Add(object.GroupVersionKind(), scope)
	}
	return referredMapper{mapper}
}

func (m referredMapper) KindsFor(resource schema.GroupVersionResource) ([]schema.GroupVersionKind, error) {
	kinds, err := m.DefaultRESTMapper.KindsFor(resource)
	if meta.IsNoMatchError(err) {
		return []schema.GroupVersionKind{noKind}, nil
	}
	return kinds, err
}
