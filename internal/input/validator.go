package input

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// A FieldError is a place where a value does not match its type.
type FieldError struct {
	Path    FieldPath
	Message string
	// Unknown is true if the type has no such field.
	Unknown bool
	// WrongString is the string that was found in place of another type.
	WrongString string
}

func (f FieldError) String() string {
	if len(f.Path) == 0 {
		return f.Message
	}
	return f.Path.String() + ": " + f.Message
}

// NewFieldError returns a list with one error.
func NewFieldError(at FieldPath, format string, args ...any) []FieldError {
	return []FieldError{{Path: at, Message: fmt.Sprintf(format, args...)}}
}

// A Validator checks decoded JSON against Go types, with additional rules that the types cannot express.
type Validator struct {
	// Fields adds fields to a struct type, or replaces the types of its fields.
	Fields map[reflect.Type]map[string]reflect.Type
	// Values has additional checks for a type. They run only on values that match the type.
	Values map[reflect.Type]func(value any) []FieldError
}

// Check returns the places where value does not match the type t, in a fixed order. Paths are built only
// as errors are returned, so a valid value needs almost no allocation.
func (r Validator) Check(value any, t reflect.Type) []FieldError {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if value == nil || t.Kind() == reflect.Interface {
		return nil
	}
	errs := r.checkType(value, t)
	if validate := r.Values[t]; validate != nil && len(errs) == 0 {
		return validate(value)
	}
	return errs
}

func (r Validator) checkType(value any, t reflect.Type) []FieldError {
	if HasOwnSyntax(t) {
		return checkByDecoding(value, t)
	}
	switch v := value.(type) {
	case map[string]any:
		if t.Kind() == reflect.Struct || t.Kind() == reflect.Map {
			return r.checkMap(v, t)
		}
	case []any:
		if t.Kind() == reflect.Slice {
			var errs []FieldError
			for i, item := range v {
				errs = append(errs, prependStep(i, r.Check(item, t.Elem()))...)
			}
			return errs
		}
	default:
		if scalarFits(v, t) {
			return nil
		}
	}
	text, _ := value.(string)
	return []FieldError{{Message: typeMismatch(value, t), WrongString: text}}
}

func prependStep[T string | int](step T, errs []FieldError) []FieldError {
	for i := range errs {
		errs[i].Path = append(FieldPath{step}, errs[i].Path...)
	}
	return errs
}

func (r Validator) checkMap(value map[string]any, t reflect.Type) []FieldError {
	var errs []FieldError
	var own, added map[string]reflect.Type
	if t.Kind() == reflect.Struct {
		own, added = FieldsOf(t), r.Fields[t]
	}
	for key, item := range value {
		itemType := own[key]
		if t.Kind() == reflect.Map {
			itemType = t.Elem()
		} else if newer := added[key]; newer != nil {
			itemType = newer
		}
		if itemType != nil {
			errs = append(errs, prependStep(key, r.Check(item, itemType))...)
			continue
		}
		hint := Suggest(key, slices.AppendSeq(slices.Collect(maps.Keys(own)), maps.Keys(added)))
		errs = append(errs, FieldError{Path: FieldPath{key}, Message: fmt.Sprintf("unknown field %q%s", key, hint), Unknown: true})
	}
	slices.SortStableFunc(errs, func(a, b FieldError) int { return strings.Compare(a.Path[0].(string), b.Path[0].(string)) })
	return errs
}

// checkByDecoding checks a value of a type that has its own JSON syntax, such as a duration.
func checkByDecoding(value any, t reflect.Type) []FieldError {
	data, err := json.Marshal(value)
	if err == nil {
		err = json.Unmarshal(data, reflect.New(t).Interface())
	}
	switch {
	case err == nil:
		return nil
	case t == reflect.TypeFor[[]byte]():
		// The value is left out, since it may be a Secret's.
		return NewFieldError(nil, "expected text in base64; encode it, or use a Secret's stringData")
	case syntaxes[t] != "":
		return NewFieldError(nil, "expected %s, found %s", syntaxes[t], describe(value))
	}
	return NewFieldError(nil, "%s is not valid here: %v", describe(value), err)
}

var ownSyntaxCache sync.Map

// HasOwnSyntax reports whether a type has its own JSON syntax. For example, a duration is a struct but is
// written as a string.
func HasOwnSyntax(t reflect.Type) bool {
	has, known := ownSyntaxCache.Load(t)
	if !known {
		has = t == reflect.TypeFor[[]byte]() || reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]())
		ownSyntaxCache.Store(t, has)
	}
	return has.(bool)
}

var syntaxes = map[reflect.Type]string{
	reflect.TypeFor[metav1.Duration]():    "a duration such as 90s or 10m",
	reflect.TypeFor[resource.Quantity]():  "a quantity such as 500m or 128Mi",
	reflect.TypeFor[intstr.IntOrString](): "a whole number or a string",
}
