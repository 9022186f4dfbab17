package validate

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"

	"github.com/flotilla-oam/flotilla/internal/fleet/schemas"
	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/plan/validate/apiserver"
)

// goTypes has the Go type of every kind that is checked in full.
var goTypes = sync.OnceValue(func() map[schema.GroupVersionKind]reflect.Type {
	all := map[schema.GroupVersionKind]reflect.Type{
		servingv1.SchemeGroupVersion.WithKind("Service"):                        reflect.TypeFor[servingv1.Service](),
		apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition"): reflect.TypeFor[apiextensionsv1.CustomResourceDefinition](),
	}
	for gvk, t := range scheme.Scheme.AllKnownTypes() {
		// Other packages add their own kinds to this scheme.
		if strings.HasPrefix(t.PkgPath(), "k8s.io/api/") {
			all[gvk] = t
		}
	}
	return all
})

// Options holds what else is known about an object.
type Options struct {
	// CRD is the CustomResourceDefinition of the object's kind, or nil.
	CRD *schemas.CRD
	// Partial is set if the object may be only part of one that the cluster already has.
	Partial bool
}

// Check returns the problems in an object. For a kind that it does not know, it checks only the metadata.
func Check(object *unstructured.Unstructured, options Options) []input.FieldError {
	gvk := object.GroupVersionKind()
	problems := namesOf(gvk.GroupKind(), options).Check(gvk.Kind, object.GetName(), object.GetNamespace())
	if goType := goTypes()[gvk]; goType != nil {
		found := rulesFor(goType, options.Partial).Check(withoutStatus(object.Object), goType)
		if len(problems) > 0 {
			found = slices.DeleteFunc(found, func(f input.FieldError) bool { return slices.Equal(f.Path, problems[0].Path) })
		}
		return append(problems, found...)
	}
	goType := reflect.TypeFor[metav1.PartialObjectMetadata]()
	problems = slices.Concat(checkKind(gvk), problems, rulesFor(goType, options.Partial).Check(map[string]any{"metadata": object.Object["metadata"]}, goType))
	if options.CRD != nil {
		problems = append(problems, checkCustom(object, options)...)
	}
	return problems
}

func namesOf(kind schema.GroupKind, options Options) apiserver.NameRule {
	switch {
	case schemas.IsBuiltIn(kind.Group):
		return apiserver.NamesOf(kind)
	case options.CRD != nil:
		return apiserver.SubdomainNames
	}
	return apiserver.AnyNames
}

// withoutStatus leaves out the status that comes with a manifest, which a cluster ignores.
func withoutStatus(object map[string]any) map[string]any {
	if _, has := object["status"].(map[string]any); has {
		object = maps.Clone(object)
		object["status"] = nil
	}
	return object
}

// stableGroups have gained no kind for years, so an unknown kind in one of them is a typo.
var stableGroups = []string{"", "apps", "batch"}

func checkKind(gvk schema.GroupVersionKind) []input.FieldError {
	if !slices.Contains(stableGroups, gvk.Group) {
		return nil
	}
	var kinds, versions []string
	for known := range goTypes() {
		if known.GroupVersion() == gvk.GroupVersion() {
			kinds = append(kinds, known.Kind)
		}
		if known.Kind == gvk.Kind && known.Version == "v1" {
			versions = append(versions, known.GroupVersion().String())
		}
	}
	if len(versions) > 0 || len(kinds) == 0 {
		apiVersion := gvk.GroupVersion().String()
		return input.NewFieldError(input.FieldPath{"apiVersion"}, "%q has no kind %s%s", apiVersion, gvk.Kind, input.Suggest(apiVersion, versions))
	}
	return input.NewFieldError(input.FieldPath{"kind"}, "%s has no kind %q%s", gvk.GroupVersion(), gvk.Kind, input.Suggest(gvk.Kind, kinds))
}
