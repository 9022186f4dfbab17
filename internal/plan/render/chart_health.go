package render

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-oam/flotilla/internal/input"
)

// Matches reports whether the check's Criterion matches an object. The check applies to the first object that matches.
func (c HealthCheck) Matches(kind, name string) bool {
	resource := c.Criterion.Resource
	return resource.Kind == kind && (resource.Name == "" || resource.Name == name)
}

// Unmet returns why a live object does not meet the check's Criterion, or "" if it does.
func (c HealthCheck) Unmet(live *unstructured.Unstructured) string {
	wanted := c.Criterion.Condition
	conditions, _, _ := unstructured.NestedSlice(live.Object, "status", "conditions")
	for _, item := range conditions {
		if condition, _ := item.(map[string]any); condition["type"] == wanted.Type && condition["status"] == string(wanted.Status) {
			return ""
		}
	}
	return fmt.Sprintf("waiting for the condition %s=%s, which healthStatus asks for", wanted.Type, wanted.Status)
}

// checkCriteria refuses each entry of healthStatus that matches no object, because it could never be met.
func (c *Component) checkCriteria(objects []Object) input.Problems {
	var problems input.Problems
	for i, criterion := range c.chart.properties.HealthStatus {
		check, resource := HealthCheck{Criterion: &criterion}, criterion.Resource
		if slices.ContainsFunc(objects, func(o Object) bool { return check.Matches(o.GetKind(), o.GetName()) }) {
			continue
		}
		var rendered []string
		for _, o := range objects {
			rendered = append(rendered, o.GetKind()+" "+o.GetName())
		}
		missing := strings.TrimSpace(resource.Kind + " " + resource.Name)
		problems = append(problems, input.ProblemAt(field.NewPath("properties", "healthStatus").Index(i).Child("resource"),
			"the chart has no %s%s", missing, input.Suggest(missing, rendered)))
	}
	return problems
}
