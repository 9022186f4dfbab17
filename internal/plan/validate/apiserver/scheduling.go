package apiserver

import (
	"reflect"

	corev1 "k8s.io/api/core/v1"
)

func schedulingRules() map[reflect.Type]Rule {
	weight := All(Required("weight"), At("weight", between(1, 100)))
	oneValue := when(func(requirement any) bool { return len(list(requirement, "values")) != 1 }, refuse("values", "must have exactly one value here"))
	return map[reflect.Type]Rule{
		reflect.TypeFor[corev1.Toleration](): All(
			At("key", labelKey),
			when(is("operator", "Exists"), forbidden("with the operator Exists", "value")),
			when(not(is("operator", "Exists")), neededFor("any operator except Exists", "key"), At("value", labelText)),
			when(not(is("effect", "NoExecute")), forbidden("unless the effect is NoExecute", "tolerationSeconds")),
		),
		reflect.TypeFor[corev1.NodeSelector](): Each("nodeSelectorTerms", Each("matchExpressions", Each("values", labelText))),
		reflect.TypeFor[corev1.NodeSelectorTerm](): All(
			Each("matchExpressions", At("key", labelKey), valuesFitOperator, when(is("operator", "Gt", "Lt"), oneValue)),
			Each("matchFields", At("key", OneOf("metadata.name")), At("operator", OneOf("In", "NotIn")), oneValue, Each("values", subdomain)),
		),
		reflect.TypeFor[corev1.PreferredSchedulingTerm](): weight,
		reflect.TypeFor[corev1.WeightedPodAffinityTerm](): weight,
		reflect.TypeFor[corev1.PodAffinityTerm]():         All(At("topologyKey", labelKey), Each("namespaces", label)),
		reflect.TypeFor[corev1.TopologySpreadConstraint](): All(
			Required("maxSkew"), At("maxSkew", atLeast(1)), At("minDomains", atLeast(1)),
			when(not(is("whenUnsatisfiable", "DoNotSchedule")), forbidden("unless whenUnsatisfiable is DoNotSchedule", "minDomains")),
		),
	}
}
