package override

import (
	"reflect"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/flotilla-oam/flotilla/internal/fleet/schemas"
)

var knativeService = schema.GroupKind{Group: "serving.knative.dev", Kind: "Service"}

// knativeServiceShape tells the merge that a revision template holds a pod's spec.
type knativeServiceShape struct {
	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     struct {
		Template corev1.PodTemplateSpec `json:"template"`
	} `json:"spec"`
}

// A shape is what is known of one place in an object, from a Go type or from a CRD. The zero shape knows nothing.
type shape struct {
	builtIn *goField
	custom  *structuralschema.Structural
	knative bool
	// inList says that the place is within an entry of a list.
	inList bool
}

func kindOf(object map[string]any) schema.GroupVersionKind {
	return (&unstructured.Unstructured{Object: object}).GroupVersionKind()
}

// goTypeOf returns the Go type of a built-in kind or a Knative Service, or else nil.
func goTypeOf(kind schema.GroupVersionKind) reflect.Type {
	if kind.GroupKind() == knativeService {
		return reflect.TypeFor[knativeServiceShape]()
	}
	// Other packages add their own kinds to this scheme.
	if t := scheme.Scheme.AllKnownTypes()[kind]; t != nil && strings.HasPrefix(t.PkgPath(), "k8s.io/api/") {
		return t
	}
	return nil
}

// shapeOf returns as much of an object's shape as a patch needs. A plan fails
// if a CRD that it asks for cannot be read, so it asks only where lists are merged.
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

// entry returns the shape of a list's entries. A goField already has their type.
func (s shape) entry() shape {
	if s.inList = true; s.custom != nil {
		s.custom = s.custom.Items
	}
	return s
}

// A goField is a field of a built-in type.
type goField struct {
	owner reflect.Type
	name  string
	// goType is that of the field or, in a list, of its entries.
	goType                  reflect.Type
	patchStrategy, patchKey string
	listRule                func() listRule
}

// A goStruct is a built-in type, with the types that it inlines.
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
			s.add(owner, f.Type)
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
