package override

import (
	"slices"

	"sigs.k8s.io/kustomize/kyaml/openapi"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/flotilla-oam/flotilla/internal/fleet/schemas"
)

// newerClusterScoped lists, by API group, the built-in cluster-scoped kinds that kustomize does not know.
var newerClusterScoped = map[string][]string{
	"admissionregistration.k8s.io": {"ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding", "MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding"},
	"certificates.k8s.io":          {"ClusterTrustBundle"},
	"flowcontrol.apiserver.k8s.io": {"FlowSchema", "PriorityLevelConfiguration"},
	"networking.k8s.io":            {"IPAddress", "ServiceCIDR"},
	"resource.k8s.io":              {"DeviceClass", "ResourceSlice"},
	"storage.k8s.io":               {"VolumeAttributesClass"},
}

type scope int

const (
	unknownScope scope = iota
	namespaced
	clusterScoped
)

func scopeOf(object map[string]any, crds *schemas.Catalog) scope {
	kind := kindOf(object)
	switch {
	case slices.Contains(newerClusterScoped[kind.Group], kind.Kind),
		openapi.IsCertainlyClusterScoped(yaml.TypeMeta{APIVersion: kind.GroupVersion().String(), Kind: kind.Kind}):
		return clusterScoped
	case goTypeOf(kind) != nil:
		return namespaced
	}
	switch crd := crds.CRD(kind.GroupKind()); {
	case crd == nil:
		return unknownScope
	case crd.ClusterScoped:
		return clusterScoped
	}
	return namespaced
}

// ClusterScoped reports whether the final object's kind is known to be cluster-scoped.
func (object *Object) ClusterScoped() bool {
	return object.namespaceDropped || scopeOf(object.Final.Object, object.CRDs) == clusterScoped
}

// Applied returns the final object as the cluster stores it, without a namespace if it is cluster-scoped. The
// renderer sets a namespace on every kind that it does not know.
func (object *Object) Applied() map[string]any {
	if object.Final.GetNamespace() == "" || !object.ClusterScoped() {
		return object.Final.Object
	}
	return without(object.Final.Object, "metadata", "namespace")
}

// withinScope returns an edit's result. If the edit has put a cluster-scoped object in
// a namespace, it removes that namespace.
func (object *Object) withinScope(result map[string]any, e edit) map[string]any {
	namespace, sameKind := namespaceIn(result), result["kind"] == object.Final.GetKind()
	object.namespaceDropped = object.namespaceDropped && sameKind
	if namespace == "" || e.namespace == "" && namespace == object.Final.GetNamespace() && sameKind || scopeOf(result, object.CRDs) != clusterScoped {
		return result
	}
	object.namespaceDropped = true
	return without(result, "metadata", "namespace")
}
