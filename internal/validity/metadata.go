package validity

import (
	"slices"
	"strings"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/api/validation/path"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/flotilla-oam/flotilla/internal/strict"
)

type nameRule struct {
	complaints func(string) []string
	cure       string
}

var (
	subdomain = nameRule{validation.IsDNS1123Subdomain, "at most 253 lower-case letters, digits, '-' and '.', with a letter or digit at each end"}
	label     = nameRule{validation.IsDNS1123Label, "at most 63 lower-case letters, digits and '-', with a letter or digit at each end"}
	hostLabel = nameRule{validation.IsDNS1035Label, "at most 63 lower-case letters, digits and '-', with a letter first and no '-' last"}
	segment   = nameRule{path.IsValidPathSegmentName, "no '/' or '%'"}
)

func nameRuleOf(kind schema.GroupKind) nameRule {
	switch kind {
	case schema.GroupKind{Kind: "Service"}, knativeKind:
		return hostLabel
	case schema.GroupKind{Kind: "Namespace"}:
		return label
	case schema.GroupKind{Kind: "Event"}, schema.GroupKind{Group: "networking.k8s.io", Kind: "IPAddress"}, schema.GroupKind{Group: "storage.k8s.io", Kind: "CSIDriver"}:
		return segment
	}
	switch kind.Group {
	case "rbac.authorization.k8s.io", "certificates.k8s.io", "apiregistration.k8s.io", "policy":
		return segment
	}
	return subdomain
}

func checkIdentity(kind schema.GroupKind, name, namespace string) []strict.Flaw {
	var flaws []strict.Flaw
	if rule := nameRuleOf(kind); len(rule.complaints(name)) > 0 {
		flaws = strict.Flawed(strict.Steps{"metadata", "name"}, "not a valid name for a %s; use %s", kind.Kind, rule.cure)
	}
	if namespace != "" && len(label.complaints(namespace)) > 0 {
		flaws = append(flaws, strict.Flawed(strict.Steps{"metadata", "namespace"}, "not a valid namespace; use %s", label.cure)...)
	}
	return flaws
}

// checkMetadata judges the labels and annotations of an object or a template.
// Messages leave values out, so that one mistake reads the same on every cluster.
func checkMetadata(value any) []strict.Flaw {
	const keyCure = "not a valid key; use at most 63 letters, digits, '-', '_' and '.', after an optional prefix/"
	var flaws []strict.Flaw
	for key, item := range mapAt(value, "labels") {
		if text, _ := item.(string); len(validation.IsQualifiedName(key)) > 0 {
			flaws = append(flaws, strict.Flawed(strict.Steps{"labels", key}, keyCure)...)
		} else if len(validation.IsValidLabelValue(text)) > 0 {
			flaws = append(flaws, strict.Flawed(strict.Steps{"labels", key},
				"not a valid label value; use at most 63 letters, digits, '-', '_' and '.', or make it an annotation")...)
		}
	}
	size := 0
	for key, item := range mapAt(value, "annotations") {
		text, _ := item.(string)
		size += len(key) + len(text)
		if len(validation.IsQualifiedName(strings.ToLower(key))) > 0 {
			flaws = append(flaws, strict.Flawed(strict.Steps{"annotations", key}, keyCure)...)
		}
	}
	if limit := apivalidation.TotalAnnotationSizeLimitB; size > limit {
		flaws = append(flaws, strict.Flawed(strict.Steps{"annotations"}, "larger than the limit of %d KiB; move the data to a ConfigMap", limit>>10)...)
	}
	return sorted(flaws)
}

func sorted(flaws []strict.Flaw) []strict.Flaw {
	slices.SortFunc(flaws, func(a, b strict.Flaw) int { return strings.Compare(a.Steps.String(), b.Steps.String()) })
	return flaws
}

func mapAt(value any, keys ...string) map[string]any {
	found, _ := value.(map[string]any)
	for _, key := range keys {
		found, _ = found[key].(map[string]any)
	}
	return found
}
