package apiserver

import (
	"reflect"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/flotilla-oam/flotilla/internal/input"
)

func serviceRules() map[reflect.Type]Rule {
	headless := func(spec any) bool {
		addresses := list(spec, "clusterIPs")
		return is("clusterIP", corev1.ClusterIPNone)(spec) || len(addresses) == 1 && addresses[0] == corev1.ClusterIPNone
	}
	onNodes := is("type", "NodePort", "LoadBalancer")
	return map[reflect.Type]Rule{
		reflect.TypeFor[corev1.ServiceSpec](): All(
			At("selector", labelSet), unique("name", "ports"), Each("externalIPs", ipAddress), Each("loadBalancerSourceRanges", ipRange),
			when(func(spec any) bool { return len(list(spec, "ports")) > 1 }, Each("ports", neededFor("several ports", "name"))),
			when(is("type", "ExternalName"),
				neededFor("the type ExternalName", "externalName"), forbidden("with the type ExternalName", "clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy"),
				At("externalName", format(func(s string) []string { return validation.IsDNS1123Subdomain(strings.TrimSuffix(s, ".")) }, "not a valid host; use "+subdomainFormat))),
			when(not(is("type", "ExternalName")), when(not(headless), Required("ports"), At("clusterIP", ipAddress))),
			when(onNodes, when(headless, refuse("clusterIP", "cannot be None with this type; remove it, or use the type ClusterIP"))),
			when(is("type", "", "ClusterIP"), Each("ports", At("nodePort", orDefault(func(any) []input.FieldError {
				return input.NewFieldError(nil, "cannot be set with the type ClusterIP; remove it, or use the type NodePort")
			})))),
			when(not(onNodes), when(func(spec any) bool { return is("type", "ExternalName")(spec) || !has("externalIPs")(spec) },
				forbidden("in a Service that nothing outside the cluster reaches", "externalTrafficPolicy"))),
			when(not(is("type", "LoadBalancer")),
				forbidden("unless the type is LoadBalancer", "loadBalancerSourceRanges", "allocateLoadBalancerNodePorts", "loadBalancerClass")),
			At("loadBalancerClass", labelKey),
			when(is("sessionAffinity", "ClientIP"), At("sessionAffinityConfig.clientIP.timeoutSeconds", between(1, 86400))),
		),
		reflect.TypeFor[corev1.ServicePort](): All(
			Required("port"), At("port", portNumber), At("name", label), At("targetPort", orDefault(port)), At("nodePort", orDefault(portNumber)), Present("appProtocol", labelKey)),
	}
}
