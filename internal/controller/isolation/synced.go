package isolation

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// vCluster puts these labels on all that it syncs to the hub. Nobody inside can set or remove them.
const (
	labelSynced         = "vcluster.loft.sh/managed-by"
	labelInnerNamespace = "vcluster.loft.sh/namespace"
)

// noPod are requirements that contradict each other. Added to a policy's selector, they take
// away its effect and lose nothing of it. A label or an annotation would be synced back inside.
var noPod = []requirement{
	{Key: keyInactive, Operator: metav1.LabelSelectorOpExists},
	{Key: keyInactive, Operator: metav1.LabelSelectorOpDoesNotExist},
}

const keyInactive = "flotilla.oam.dev/inactive"

func isSynced(p policy) bool {
	_, ok := p.Labels[labelSynced]
	return ok
}

func isInactive(p policy) bool {
	requirements := p.Spec.PodSelector.MatchExpressions
	return slices.EqualFunc(requirements[max(len(requirements)-len(noPod), 0):], noPod, func(a, b requirement) bool {
		return a.Key == b.Key && a.Operator == b.Operator
	})
}

func deactivated(p policy) policy {
	if !isInactive(p) {
		p.Spec.PodSelector.MatchExpressions = slices.Concat(p.Spec.PodSelector.MatchExpressions, noPod)
	}
	return p
}

// activated returns a policy as vCluster wrote it.
func activated(p policy) policy {
	if requirements := p.Spec.PodSelector.MatchExpressions; isInactive(p) {
		p.Spec.PodSelector.MatchExpressions = slices.Clone(requirements[:len(requirements)-len(noPod)])
	}
	return p
}
