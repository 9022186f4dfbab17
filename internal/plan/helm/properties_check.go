package helm

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-oam/flotilla/internal/input"
)

const (
	kindConfigMap = "ConfigMap"
	kindSecret    = "Secret"
)

// check finds the problems that strict decoding cannot.
func (p *Properties) check(path *field.Path) input.Problems {
	_, problems := p.Chart.locate(path.Child("chart"))
	add := func(at *field.Path, format string, args ...any) {
		problems = append(problems, input.ProblemAt(at, format, args...))
	}
	optional := func(at *field.Path, value string, validate func(string) []string) {
		if reasons := validate(value); value != "" && len(reasons) > 0 {
			add(at, "%q is not valid: %s", value, strings.Join(reasons, "; "))
		}
	}
	object := func(at *field.Path, name, namespace string) {
		if name == "" {
			add(at.Child("name"), "missing; name an object on the hub")
		}
		optional(at.Child("name"), name, validation.IsDNS1123Subdomain)
		optional(at.Child("namespace"), namespace, validation.IsDNS1123Label)
	}

	if secret := p.Chart.Auth.SecretRef; secret != nil {
		object(path.Child("chart", "auth", "secretRef"), secret.Name, secret.Namespace)
	}
	optional(path.Child("release", "name"), p.Release.Name, validation.IsDNS1123Subdomain)
	optional(path.Child("release", "namespace"), p.Release.Namespace, validation.IsDNS1123Label)
	for i, from := range p.ValuesFrom {
		at := path.Child("valuesFrom").Index(i)
		if from.Kind != kindConfigMap && from.Kind != kindSecret {
			add(at.Child("kind"), "expected ConfigMap or Secret, found %q", from.Kind)
		}
		object(at, from.Name, from.Namespace)
		optional(at.Child("key"), from.Key, validation.IsConfigMapKey)
	}
	for i, criterion := range p.HealthStatus {
		at := path.Child("healthStatus").Index(i)
		if criterion.Resource.Kind == "" {
			add(at.Child("resource", "kind"), "missing; give the kind of one of the chart's objects, such as Deployment")
		}
		if criterion.Condition.Type == "" {
			add(at.Child("condition", "type"), "missing; give the type of a condition, such as Available")
		}
		if status := criterion.Condition.Status; status != metav1.ConditionTrue && status != metav1.ConditionFalse {
			add(at.Child("condition", "status"), `expected "True" or "False", found %q`, status)
		}
	}
	return problems
}
