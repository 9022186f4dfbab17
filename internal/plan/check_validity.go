package plan

import (
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/input/masking"
	"github.com/flotilla-oam/flotilla/internal/plan/override"
	"github.com/flotilla-oam/flotilla/internal/plan/validate"
)

// checkValidity refuses an object that is not valid for its kind.
func checkValidity(s *Step, part Part, o Object) input.Problems {
	var fieldErrs []input.FieldError
	// KubeVela's built-in steps do not use server-side apply, and so accept some manifests that it refuses.
	options := validate.Options{Partial: o.partial || s.BuiltIn != nil}
	// A preview has dummy values for what a chart generates. They may not match a CRD although the real values do.
	if len(o.Generated) == 0 {
		options.CRD = o.CRDs.CRD(o.Final.GroupVersionKind().GroupKind())
	}
	if len(o.Writes) == 0 {
		fieldErrs = part.Validate(o.Rendered, options)
	} else {
		fieldErrs = validate.Check(o.Final, options)
	}
	var problems input.Problems
	for _, fieldErr := range fieldErrs {
		var p input.Problem
		if write := writeThatCaused(o, fieldErr, options); write != nil {
			p = input.ProblemAt(write.Path, "%s", fieldErr)
			p.Policy, p.Set = write.Policy, write.Set
		} else if part.IsInvalidBuiltInField(fieldErr) {
			continue
		} else {
			at := s.componentPath(o.Component)
			if slices.Contains(componentNames(s.app.Spec.Components), o.Component) {
				value, _ := fieldErr.Path.In(o.Final.Object)
				at = part.SourceProperty(fieldErr.Path, value).From(at)
			}
			p = input.ProblemAt(at, "%s", fieldErr)
		}
		p.WrongString = fieldErr.WrongString
		p.Object, p.Message = override.Describe(o.Rendered), part.Mask(masking.Join(o.Secrets, masking.MaskerOf(o.Final.Object)).Mask(p.Message))
		problems = append(problems, p)
	}
	return problems
}

// writeThatCaused returns the write that introduced a validation error, or nil if the object was rendered with it.
func writeThatCaused(o Object, fieldErr input.FieldError, options validate.Options) *override.Write {
	for i := len(o.Writes) - 1; i >= 0; i-- {
		before := o.Rendered.Object
		if i > 0 {
			before = o.Writes[i-1].Result
		}
		if !hadError(before, o.Writes[i].Result, fieldErr, options) {
			return &o.Writes[i]
		}
	}
	return nil
}

// hadError reports whether the object already had a validation error before a write. It compares values instead of
// indexes, because a write may move the items of a list.
func hadError(before, after map[string]any, fieldErr input.FieldError, options validate.Options) bool {
	like := func(object map[string]any) (values []any) {
		for _, f := range validate.Check(&unstructured.Unstructured{Object: object}, options) {
			if f.Message == fieldErr.Message && slices.Equal(f.Path.Keys(), fieldErr.Path.Keys()) {
				value, _ := f.Path.In(object)
				values = append(values, value)
			}
		}
		return values
	}
	old, now := like(before), like(after)
	if fieldErr.Unknown || len(old) < len(now) {
		return len(old) >= len(now)
	}
	return !slices.ContainsFunc(now, func(value any) bool {
		return !slices.ContainsFunc(old, func(was any) bool { return reflect.DeepEqual(was, value) })
	})
}
