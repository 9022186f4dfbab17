package override

import (
	"reflect"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"

	"github.com/flotilla-oam/flotilla/internal/fleet/schemas"
)

var knativeService = servingv1.Kind("Service")

// A shape is the schema of one place in an object, taken from a Go type or from a CRD. The
// zero shape means that the schema is unknown.
type shape struct {
	builtIn *goField
	custom  *structuralschema.Structural
	knative bool
	// inList is set if the place is inside an entry of a list.
	inList bool
}

func kindOf(object map[string]any) schema.GroupVersionKind {
	return (&unstructured.Unstructured{Object: object}).GroupVersionKind()
}

// goTypeOf returns the Go type of a built-in kind or a Knative Service, and nil for any other kind. Only the type's
// field tags are read. No object is decoded into it, so fields that are newer than the type are kept.
func goTypeOf(kind schema.GroupVersionKind) reflect.Type {
	if kind.GroupKind() == knativeService {
		return reflect.TypeFor[servingv1.Service]()
	}
	// Other packages add their own kinds to this scheme.
	if t := scheme.Scheme.AllKnownTypes()[kind]; t != nil && strings.HasPrefix(t.PkgPath(), "k8s.io/api/") {
		return t
	}
	return nil
}

// shapeOf returns the shape that is needed to merge a patch into an object. A plan fails if it needs a CRD that
// cannot be read, so the CRD is requested only if the patch has a list of maps.
func shapeOf(object, patch map[string]any, crds *schemas.Catalog) shape {
	kind := kindOf(object)
	if t := goTypeOf(kind); t != nil {
		return shape{builtIn: &goField{goType: t}, knative: kind.GroupKind() == knativeService}
	}
	if hasListOfMaps(patch) {
		return shape{custom: crds.Schema(kind)}
	}
	return shape{}
}

func hasListOfMaps(value any) bool {
	switch v := value.(type) {
	case []any:
		return slices.ContainsFunc(v, func(item any) bool { _, isMap := item.(map[string]any); return isMap })
	case map[string]any:
		for _, member := range v {
			if hasListOfMaps(member) {
				return true
			}
		}
	}
	return false
}

func (s shape) field(name string) shape {
	switch {
	case s.builtIn != nil:
		s.builtIn = structOf(s.builtIn.goType).fields[name]
	case s.custom != nil:
		if property, declared := s.custom.Properties[name]; declared {
			s.custom = &property
		} else if others := s.custom.AdditionalProperties; others != nil {
			s.custom = others.Structural
		} else {
			s.custom = nil
		}
	}
	return s
}

// entry returns the shape of a list's entries. For a goField nothing changes, because
// its goType is already that of the entries.
func (s shape) entry() shape {
	if s.inList = true; s.custom != nil {
		s.custom = s.custom.Items
	}
	return s
}

// A goField is a field of a built-in type.
type goField struct {
	// owner is the type under whose name Kubernetes' schema lists the field.
	owner reflect.Type
	name  string
	// goType is the field's type or, for a list, the type of its entries.
	goType                  reflect.Type
	patchStrategy, patchKey string
	listRule                func() listRule
}

// A goStruct describes a built-in struct type, including the fields of the types that it inlines.
type goStruct struct {
	fields  map[string]*goField
	choices []choice
}

var goStructs sync.Map

func structOf(t reflect.Type) *goStruct {
	if known, found := goStructs.Load(t); found {
		return known.(*goStruct)
	}
	s := &goStruct{fields: map[string]*goField{}}
	if t.Kind() == reflect.Struct {
		s.add(t, t)
	}
	goStructs.Store(t, s)
	return s
}

func (s *goStruct) add(owner, t reflect.Type) {
	if c, has := choices[t]; has {
		s.choices = append(s.choices, c)
	}
	for f := range t.Fields() {
		name := jsonName(f)
		if name == "" && f.Anonymous && f.Type.Kind() == reflect.Struct {
			// Knative's RevisionSpec inlines a PodSpec, and Kubernetes' schema has its merge keys under that name.
			if f.Type == reflect.TypeFor[corev1.PodSpec]() {
				s.add(f.Type, f.Type)
			} else {
				s.add(owner, f.Type)
			}
			continue
		}
		field := &goField{owner: owner, name: name, goType: f.Type, patchStrategy: f.Tag.Get("patchStrategy"), patchKey: f.Tag.Get("patchMergeKey")}
		for field.goType.Kind() == reflect.Pointer || field.goType.Kind() == reflect.Slice {
			field.goType = field.goType.Elem()
		}
		field.listRule = sync.OnceValue(func() listRule { return builtInRule(field) })
		s.fields[name] = field
	}
}

func jsonName(f reflect.StructField) string {
	name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
	return name
}
