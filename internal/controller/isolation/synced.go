package isolation

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// matchNoPod are two requirements that contradict each other. Adding them to a policy's selector deactivates the
// policy, and removing them restores it exactly. Keeping the original selector in a label or an annotation would
// not work, because vCluster would sync that back inside.
var matchNoPod = []requirement{
	{Key: keyInactive, Operator: metav1.LabelSelectorOpExists},
	{Key: keyInactive, Operator: metav1.LabelSelectorOpDoesNotExist},
}

const keyInactive = "flotilla.oam.dev/inactive"

func isSynced(p policy) bool {
	_, ok := p.Labels[v1alpha1.LabelSyncedBy]
	return ok
}

func isInactive(p policy) bool {
	requirements := p.Spec.PodSelector.MatchExpressions
	return slices.EqualFunc(requirements[max(len(requirements)-len(matchNoPod), 0):], matchNoPod, func(a, b requirement) bool {
		return a.Key == b.Key && a.Operator == b.Operator
	})
}

func deactivated(p policy) policy {
	if !isInactive(p) {
		p.Spec.PodSelector.MatchExpressions = slices.Concat(p.Spec.PodSelector.MatchExpressions, matchNoPod)
	}
	return p
}

// activated returns a policy as vCluster wrote it.
func activated(p policy) policy {
	if requirements := p.Spec.PodSelector.MatchExpressions; isInactive(p) {
		p.Spec.PodSelector.MatchExpressions = slices.Clone(requirements[:len(requirements)-len(matchNoPod)])
	}
	return p
}
