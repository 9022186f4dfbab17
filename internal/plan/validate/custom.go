package validate

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-oam/flotilla/internal/input"
)

// checkCustom validates a custom resource against its CRD.
func checkCustom(object *unstructured.Unstructured, options Options) []input.FieldError {
	gvk, served := object.GroupVersionKind(), options.CRD.Served()
	if len(served) > 0 && !slices.Contains(served, gvk.Version) {
		return input.NewFieldError(input.FieldPath{"apiVersion"}, "the CRD of %s does not serve %s; use %s", gvk.Kind, gvk.Version, strings.Join(served, " or "))
	}
	version := options.CRD.Version(gvk.Version)
	if version == nil {
		return nil
	}
	var problems []input.FieldError
	unknown, errs := version.Validate(object.Object)
	for _, path := range unknown {
		steps := parsePath(path, object.Object)
		key, _ := steps[len(steps)-1].(string)
		hint := input.Suggest(key, fieldsAt(version.Schema, steps[:len(steps)-1]))
		problems = append(problems, input.FieldError{Path: steps, Message: "unknown field " + strconv.Quote(key) + hint, Unknown: true})
	}
	for _, err := range errs {
		if !options.Partial || err.Type == field.ErrorTypeTypeInvalid || err.Type == field.ErrorTypeNotSupported {
			problems = append(problems, input.FieldError{Path: parsePath(err.Field, object.Object), Message: describe(err)})
		}
	}
	slices.SortStableFunc(problems, func(a, b input.FieldError) int {
		return strings.Compare(a.Path.String()+" "+a.Message, b.Path.String()+" "+b.Message)
	})
	// A cluster ignores the status that comes with a manifest.
	return slices.DeleteFunc(problems, func(f input.FieldError) bool { return len(f.Path) > 0 && f.Path[0] == "status" })
}

// describe words a CRD's error without the value and the path, so that one problem has the same message everywhere.
func describe(err *field.Error) string {
	switch err.Type {
	case field.ErrorTypeRequired:
		if err.Detail == "" {
			return "is required by the CRD; set it"
		}
	case field.ErrorTypeDuplicate:
		return "an earlier item has the same key; keep one, or give each its own"
	}
	detail := err.Detail
	if _, rest, found := strings.Cut(detail, " in body "); found {
		detail = rest
	}
	return "the CRD refuses it: " + detail
}

// parsePath parses a path such as spec.ports[0].name or spec.limits[cpu]. A key may contain dots, so it is matched
// against the keys that value has.
func parsePath(path string, value any) (steps input.FieldPath) {
	if path == "<nil>" {
		return nil
	}
	for path != "" {
		var step any
		if inner, rest, closed := strings.Cut(path[1:], "]"); closed && path[0] == '[' {
			step, path = inner, rest
			if index, err := strconv.Atoi(inner); err == nil && index >= 0 {
				if _, isList := value.([]any); isList {
					step = index
				}
			}
		} else {
			key := keyAtStart(strings.TrimPrefix(path, "."), value)
			step, path = key, strings.TrimPrefix(path, ".")[len(key):]
		}
		steps = append(steps, step)
		value, _ = input.FieldPath{step}.In(value)
	}
	return steps
}

// keyAtStart returns the longest key of value that path starts with, or else the whole path.
func keyAtStart(path string, value any) string {
	fields, _ := value.(map[string]any)
	for end := len(path); end > 0; end = strings.LastIndexAny(path[:end], ".[") {
		if _, has := fields[path[:end]]; has {
			return path[:end]
		}
	}
	return path
}

// fieldsAt returns the names of the fields that a schema has at a path.
func fieldsAt(schema *structuralschema.Structural, steps input.FieldPath) []string {
	for _, step := range steps {
		key, isKey := step.(string)
		switch property, has := schema.Properties[key]; {
		case !isKey:
			schema = schema.Items
		case has:
			schema = &property
		case schema.AdditionalProperties != nil:
			schema = schema.AdditionalProperties.Structural
		default:
			return nil
		}
		if schema == nil {
			return nil
		}
	}
	return slices.Sorted(maps.Keys(schema.Properties))
}
