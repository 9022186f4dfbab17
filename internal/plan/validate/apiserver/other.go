package apiserver

import (
	"reflect"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/flotilla-oam/flotilla/internal/input"
)

// otherRules returns the rules for the kinds that usually accompany a workload.
func otherRules() map[reflect.Type]Rule {
	keys := entries(dataKey, All())
	scales := All(Required("maxReplicas"), At("maxReplicas", atLeast(1)),
		when(func(spec any) bool {
			return has("maxReplicas")(spec) && number(spec, "minReplicas") > number(spec, "maxReplicas")
		},
			refuse("minReplicas", "is more than maxReplicas; lower it, or raise that")))
	return map[reflect.Type]Rule{
		reflect.TypeFor[corev1.ConfigMap](): All(At("data", keys), At("binaryData", keys)),
		reflect.TypeFor[corev1.Secret]():    All(At("data", keys), At("stringData", keys)),

		reflect.TypeFor[autoscalingv1.HorizontalPodAutoscalerSpec](): scales,
		reflect.TypeFor[autoscalingv2.HorizontalPodAutoscalerSpec](): scales,
		reflect.TypeFor[policyv1.PodDisruptionBudgetSpec]():          All(atMostOne("minAvailable", "maxUnavailable"), At("minAvailable", upTo100Percent), At("maxUnavailable", upTo100Percent)),
		reflect.TypeFor[networkingv1.IngressBackend]():               exactlyOne(alternativesIn[networkingv1.IngressBackend]()...),
		reflect.TypeFor[networkingv1.ServiceBackendPort]():           when(not(is("number", int64(0))), exactlyOne("name", "number")),

		reflect.TypeFor[apiextensionsv1.CustomResourceDefinition](): func(crd any) []input.FieldError {
			if want := text(crd, "spec.names.plural") + "." + text(crd, "spec.group"); has("spec")(crd) && text(crd, "metadata.name") != want {
				return problemAt("metadata.name", "must be the plural and the group; write %s", want)
			}
			return nil
		},
	}
}
