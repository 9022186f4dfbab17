package apiserver

import (
	"reflect"
	"strings"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/api/validation/path"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/flotilla-oam/flotilla/internal/input"
)

func metadataRules() map[reflect.Type]Rule {
	return map[reflect.Type]Rule{
		reflect.TypeFor[metav1.ObjectMeta]():    Metadata,
		reflect.TypeFor[metav1.LabelSelector](): At("matchLabels", labelSet),
		reflect.TypeFor[metav1.LabelSelectorRequirement](): All(
			At("key", labelKey), At("operator", OneOf("In", "NotIn", "Exists", "DoesNotExist")), valuesFitOperator, Each("values", labelText)),
	}
}

var valuesFitOperator = All(
	when(is("operator", "In", "NotIn"), neededFor("this operator", "values")),
	when(is("operator", "Exists", "DoesNotExist"), forbidden("with this operator", "values")),
)

// Metadata checks the labels and annotations of an object or a template.
var Metadata = All(At("labels", labelSet), At("annotations", entries(annotationKey, All()), annotationsFit))

func annotationKey(key any) []input.FieldError { return labelKey(strings.ToLower(key.(string))) }

func annotationsFit(value any) []input.FieldError {
	size := 0
	annotations, _ := value.(map[string]any)
	for key, item := range annotations {
		content, _ := item.(string)
		size += len(key) + len(content)
	}
	if limit := apivalidation.TotalAnnotationSizeLimitB; size > limit {
		return input.NewFieldError(nil, "larger than the limit of %d KiB; move the data to a ConfigMap", limit>>10)
	}
	return nil
}

// A NameRule checks the names of the objects of one kind.
type NameRule struct {
	validate func(string) []string
	allowed  string
}

var (
	// SubdomainNames is the rule for most built-in kinds, and for every kind that has a CRD.
	SubdomainNames = NameRule{validation.IsDNS1123Subdomain, subdomainFormat}
	// AnyNames is the minimum that every kind requires. An aggregated API has rules of its own.
	AnyNames = NameRule{path.IsValidPathSegmentName, "no '/' or '%'"}

	labelNames = NameRule{validation.IsDNS1123Label, labelFormat}
	hostNames  = NameRule{validation.IsDNS1035Label, "at most 63 lower-case letters, digits and '-', with a letter first and no '-' last"}
)

// NamesOf returns the rule for a built-in kind.
func NamesOf(kind schema.GroupKind) NameRule {
	switch kind.String() {
	case "Service", "Service.serving.knative.dev", "Configuration.serving.knative.dev", "Route.serving.knative.dev":
		return hostNames
	case "Namespace", "StatefulSet.apps":
		return labelNames
	case "Event", "IPAddress.networking.k8s.io", "CSIDriver.storage.k8s.io":
		return AnyNames
	}
	switch kind.Group {
	case "rbac.authorization.k8s.io", "certificates.k8s.io", "apiregistration.k8s.io", "policy":
		return AnyNames
	}
	return SubdomainNames
}

// Check checks an object's name and namespace.
func (r NameRule) Check(kind, name, namespace string) (problems []input.FieldError) {
	if len(r.validate(name)) > 0 {
		problems = problemAt("metadata.name", "not a valid name for a %s; use %s", kind, r.allowed)
	}
	if namespace != "" && len(validation.IsDNS1123Label(namespace)) > 0 {
		problems = append(problems, problemAt("metadata.namespace", "not a valid namespace; use %s", labelFormat)...)
	}
	return problems
}

// nameAtMost is the rule for an object whose name becomes a label, or part of one.
func nameAtMost(limit int, because string) Rule {
	return func(object any) []input.FieldError {
		if len(text(object, "metadata.name")) > limit {
			return problemAt("metadata.name", "too long, since %s; use at most %d characters", because, limit)
		}
		return nil
	}
}
