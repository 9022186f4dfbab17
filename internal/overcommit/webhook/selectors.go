package webhook

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// withForeignExpressions returns our selector, plus the expressions that others have added to the live one. AKS
// adds some to every webhook, and adds them again if they are removed.
func withForeignExpressions(ours, live *metav1.LabelSelector) *metav1.LabelSelector {
	if live == nil {
		return ours
	}
	merged := &metav1.LabelSelector{MatchLabels: ours.MatchLabels, MatchExpressions: slices.Clone(live.MatchExpressions)}
	for _, own := range ours.MatchExpressions {
		// shared counts how many of our expression's values another expression has. All our expressions are NotIn.
		shared := func(other metav1.LabelSelectorRequirement) int {
			if other.Key != own.Key || other.Operator != own.Operator {
				return 0
			}
			return len(slices.DeleteFunc(slices.Clone(own.Values), func(value string) bool { return !slices.Contains(other.Values, value) }))
		}
		if slices.ContainsFunc(merged.MatchExpressions, func(other metav1.LabelSelectorRequirement) bool { return shared(other) == len(own.Values) }) {
			continue
		}
		// An expression with only some of our values is an old one of ours, from when the component had another namespace.
		merged.MatchExpressions = append(slices.DeleteFunc(merged.MatchExpressions, func(other metav1.LabelSelectorRequirement) bool { return shared(other) > 0 }), own)
	}
	return merged
}
