package helmchart

import (
	"context"
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/dynamic"
)

// A Reference holds the arguments of a lookup. Without a name, it refers to a list.
type Reference struct{ APIVersion, Kind, Namespace, Name string }

func (r Reference) String() string {
	switch {
	case r.Name == "":
		return "the list of " + r.Kind + " objects"
	case r.Namespace == "":
		return r.Kind + " " + r.Name
	}
	return r.Kind + " " + r.Namespace + "/" + r.Name
}

// HoldsData reports whether the object is a Secret or a ConfigMap.
func (r Reference) HoldsData() bool {
	return r.APIVersion == "v1" && (r.Kind == "Secret" || r.Kind == "ConfigMap")
}

// IsFullyKnownFromManifest reports whether a cluster adds nothing to an object, so that its manifest can be used in place of the
// live object.
func IsFullyKnownFromManifest(manifest map[string]any) bool {
	return referenceTo(manifest).HoldsData() && manifest["type"] != string(corev1.SecretTypeServiceAccountToken)
}

func (r Reference) groupKind() schema.GroupKind {
	return schema.FromAPIVersionAndKind(r.APIVersion, r.Kind).GroupKind()
}

func referenceTo(fields map[string]any) Reference {
	object := unstructured.Unstructured{Object: fields}
	return Reference{object.GetAPIVersion(), object.GetKind(), object.GetNamespace(), object.GetName()}
}

// A LookupResult is an object or a list that a lookup finds.
type LookupResult struct {
	Reference
	Object json.RawMessage
}

// A provider takes the place of a cluster for Helm's lookup function.
type provider struct {
	results   []LookupResult
	generator *generator
	out       *Output
}

func (p *provider) GetClientFor(apiVersion, kind string) (client dynamic.NamespaceableResourceInterface, namespaced bool, err error) {
	return lookup{provider: p, ref: Reference{APIVersion: apiVersion, Kind: kind}}, true, nil
}

// A lookup is a dynamic client with only the methods that Helm calls.
type lookup struct {
	dynamic.ResourceInterface
	*provider
	ref Reference
}

func (l lookup) Namespace(namespace string) dynamic.ResourceInterface {
	l.ref.Namespace = namespace
	return l
}

func (l lookup) Get(_ context.Context, name string, _ metav1.GetOptions, _ ...string) (*unstructured.Unstructured, error) {
	if l.ref.APIVersion == interceptedAPI {
		return &unstructured.Unstructured{Object: map[string]any{interceptedField: l.generator.function(l.ref.Kind, name)}}, nil
	}
	l.ref.Name = name
	object := &unstructured.Unstructured{}
	return object, l.find(&object.Object)
}

func (l lookup) List(context.Context, metav1.ListOptions) (*unstructured.UnstructuredList, error) {
	list := &unstructured.UnstructuredList{}
	err := l.find(&list.Object)
	items, _ := list.Object["items"].([]any)
	for _, item := range items {
		fields, _ := item.(map[string]any)
		list.Items = append(list.Items, unstructured.Unstructured{Object: fields})
	}
	return list, err
}

func (l lookup) find(into *map[string]any) error {
	if !slices.Contains(l.out.Lookups, l.ref) {
		l.out.Lookups = append(l.out.Lookups, l.ref)
	}
	i := slices.IndexFunc(l.results, func(a LookupResult) bool { return a.Reference == l.ref })
	if i < 0 {
		return apierrors.NewNotFound(schema.GroupResource{Resource: l.ref.Kind}, l.ref.Name)
	}
	return kjson.Unmarshal(l.results[i].Object, into)
}
