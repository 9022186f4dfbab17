package webhook

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// keeping returns our selector, with the expressions that others have added to the live one.
// AKS adds some to every webhook, and puts them back if they are removed.
func keeping(ours, live *metav1.LabelSelector) *metav1.LabelSelector {
	if live == nil {
		return ours
	}
	merged := &metav1.LabelSelector{MatchLabels: ours.MatchLabels, MatchExpressions: slices.Clone(live.MatchExpressions)}
	for _, own := range ours.MatchExpressions {
		// shared counts the values of ours that an expression has too. All of ours are NotIn.
		shared := func(other metav1.LabelSelectorRequirement) int {
			if other.Key != own.Key || other.Operator != own.Operator {
				return 0
			}
			return len(slices.DeleteFunc(slices.Clone(own.Values), func(value string) bool { return !slices.Contains(other.Values, value) }))
		}
		if slices.ContainsFunc(merged.MatchExpressions, func(other metav1.LabelSelectorRequirement) bool { return shared(other) == len(own.Values) }) {
			continue
		}
		// One with only some of them was ours, for the namespace that the component had before.
		merged.MatchExpressions = append(slices.DeleteFunc(merged.MatchExpressions, func(other metav1.LabelSelectorRequirement) bool { return shared(other) > 0 }), own)
	}
	return merged
}
