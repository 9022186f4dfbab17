package plan

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/overcommit"
	"github.com/flotilla-oam/flotilla/internal/plan/override"
)

// The component type, and the key in its outputs, of the ConfigMap with the overcommit ratios.
const typeOvercommit, outputRatios = "resource-overcommit", "ratios"

// checkRatios refuses a ConfigMap that the overcommit webhook would refuse, or not find.
func (s *Step) checkRatios(part Part, o Object) input.Problems {
	if kind, _, _ := strings.Cut(part.Spec.Type, "@"); kind != typeOvercommit || o.Output != outputRatios {
		return nil
	}
	if override.Describe(o.Final) != override.Describe(o.Rendered) {
		return input.Problems{s.blame(o, "the webhook looks for its ratios under this name and namespace; keep both")}
	}
	var problems input.Problems
	for _, flaw := range ratioFlaws(o.Final.Object) {
		// The flaw is the fault of the first write since which it has been there.
		n := len(o.Writes)
		for n > 1 && slices.ContainsFunc(ratioFlaws(o.Writes[n-2].Result), func(f input.FieldError) bool { return f.Message == flaw.Message && slices.Equal(f.Steps, flaw.Steps) }) {
			n--
		}
		culprit := *o.Object
		culprit.Writes = o.Writes[:n]
		problems = append(problems, s.blame(Object{Object: &culprit}, "%s: %s", flaw.Steps, flaw.Message))
	}
	return problems
}

// ratioFlaws leaves a value that is not text to checkValidity.
func ratioFlaws(configMap map[string]any) []input.FieldError {
	data, _, _ := unstructured.NestedStringMap(configMap, "data")
	_, flaws := overcommit.ParseRatios(data)
	return flaws
}
