package plan

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/overcommit"
	"github.com/flotilla-oam/flotilla/internal/plan/override"
)

// These identify the ConfigMap with the overcommit ratios: its component type, and its key in that type's outputs.
const typeOvercommit, outputRatios = "resource-overcommit", "ratios"

// checkRatios refuses a ConfigMap that the overcommit webhook would refuse, or would not find.
func checkRatios(s *Step, part Part, o Object) input.Problems {
	if kind, _, _ := strings.Cut(part.Spec.Type, "@"); kind != typeOvercommit || o.Output != outputRatios {
		return nil
	}
	if override.Describe(o.Final) != override.Describe(o.Rendered) {
		return input.Problems{s.objectProblem(o, "the webhook looks for its ratios under this name and namespace; keep both")}
	}
	var problems input.Problems
	for _, fieldErr := range ratioErrors(o.Final.Object) {
		// Report the error at the write that introduced it.
		n := len(o.Writes)
		for n > 1 && slices.ContainsFunc(ratioErrors(o.Writes[n-2].Result), func(f input.FieldError) bool {
			return f.Message == fieldErr.Message && slices.Equal(f.Path, fieldErr.Path)
		}) {
			n--
		}
		atCause := *o.Object
		atCause.Writes = o.Writes[:n]
		problems = append(problems, s.objectProblem(Object{Object: &atCause}, "%s: %s", fieldErr.Path, fieldErr.Message))
	}
	return problems
}

// ratioErrors returns the errors in a ConfigMap's ratios. A value that is not a string is left to checkValidity.
func ratioErrors(configMap map[string]any) []input.FieldError {
	data, _, _ := unstructured.NestedStringMap(configMap, "data")
	_, fieldErrs := overcommit.ParseRatios(data)
	return fieldErrs
}
