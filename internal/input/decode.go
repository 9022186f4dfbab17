package input

import (
	"maps"
	"reflect"
	"strconv"
	"strings"
	"sync"

	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Decode decodes JSON strictly into a Go value. Unlike the standard decoder, it reports every mismatch,
// each with its exact path below path. Empty data counts as an empty object.
func Decode(data []byte, into any, path *field.Path) Problems {
	if len(data) == 0 {
		return nil
	}
	var value any
	if err := kjson.Unmarshal(data, &value); err != nil {
		return Problems{ProblemAt(path, "%v", err)}
	}
	if problems := CheckFields(value, reflect.TypeOf(into), path); len(problems) > 0 {
		return problems
	}
	if err := kjson.Unmarshal(data, into); err != nil {
		return Problems{ProblemAt(path, "%v", err)}
	}
	return nil
}

// CheckFields returns a problem for each place where decoded JSON does not match the type t.
func CheckFields(value any, t reflect.Type, path *field.Path) Problems {
	return problemsOf(Validator{}.Check(value, t), path)
}

func problemsOf(errs []FieldError, path *field.Path) Problems {
	var problems Problems
	for _, f := range errs {
		problems = append(problems, Problem{Path: f.Path.From(path).String(), Message: f.Message, WrongString: f.WrongString})
	}
	return problems
}

func scalarFits(value any, t reflect.Type) bool {
	zero := reflect.Zero(t)
	switch v := value.(type) {
	case string:
		return t.Kind() == reflect.String
	case bool:
		return t.Kind() == reflect.Bool
	case int64:
		return zero.CanFloat() || zero.CanInt() && !zero.OverflowInt(v) || zero.CanUint() && v >= 0
	default:
		return zero.CanFloat()
	}
}

func typeMismatch(value any, t reflect.Type) string {
	want := "a number"
	switch t.Kind() {
	case reflect.Struct, reflect.Map:
		want = "a map"
	case reflect.Slice:
		want = "a list"
	case reflect.String:
		want = "a string"
	case reflect.Bool:
		want = "true or false"
	case reflect.Uint16, reflect.Uint32, reflect.Uint64:
		want = "a whole number from 0 up"
	case reflect.Int32:
		want = "a whole number of 32 bits"
	case reflect.Int, reflect.Int64:
		want = "a whole number"
	}
	text := "expected " + want + ", found " + describe(value)
	switch value.(type) {
	case bool, int64, float64:
		if t.Kind() == reflect.String {
			text += quoteHint
		}
	}
	return text
}

func describe(value any) string {
	switch v := value.(type) {
	case map[string]any:
		return "a map"
	case []any:
		return "a list"
	case string:
		return "the string " + strconv.Quote(v)
	case bool:
		return "the boolean " + strconv.FormatBool(v)
	case int64:
		return "the number " + strconv.FormatInt(v, 10)
	case float64:
		return "the number " + strconv.FormatFloat(v, 'g', -1, 64)
	}
	return "null"
}

var fieldCache sync.Map

// FieldsOf maps the JSON names of a struct's fields to their types. The map must not be changed.
func FieldsOf(t reflect.Type) map[string]reflect.Type {
	if cached, ok := fieldCache.Load(t); ok {
		return cached.(map[string]reflect.Type)
	}
	fields := map[string]reflect.Type{}
	for f := range t.Fields() {
		name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		switch {
		case name == "" && f.Anonymous:
			maps.Copy(fields, FieldsOf(f.Type))
		case name != "" && name != "-":
			fields[name] = f.Type
		}
	}
	fieldCache.Store(t, fields)
	return fields
}
