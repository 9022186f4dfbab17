package isolation

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

type (
	policy      = networkingv1.NetworkPolicy
	policySpec  = networkingv1.NetworkPolicySpec
	peer        = networkingv1.NetworkPolicyPeer
	port        = networkingv1.NetworkPolicyPort
	direction   = networkingv1.PolicyType
	selector    = metav1.LabelSelector
	requirement = metav1.LabelSelectorRequirement
)

const ingress, egress = networkingv1.PolicyTypeIngress, networkingv1.PolicyTypeEgress

var directions = []direction{ingress, egress}

// A rule is an ingress or an egress rule. With no peers it matches all peers, and with no ports all ports.
type rule struct {
	peers []peer
	ports []port
}

// rules are the rules of one policy, by direction. A direction that is present but has no rule denies all traffic.
type rules map[direction][]rule

func rulesOf(spec policySpec) rules {
	r := rules{}
	for _, d := range spec.PolicyTypes {
		r[d] = nil
	}
	if slices.Contains(spec.PolicyTypes, ingress) {
		for _, in := range spec.Ingress {
			r[ingress] = append(r[ingress], rule{in.From, in.Ports})
		}
	}
	if slices.Contains(spec.PolicyTypes, egress) {
		for _, out := range spec.Egress {
			r[egress] = append(r[egress], rule{out.To, out.Ports})
		}
	}
	return r
}

// forPods returns the spec of a policy that applies the rules to the selected pods.
func (r rules) forPods(pods selector) policySpec {
	spec := policySpec{PodSelector: pods}
	for _, d := range directions {
		if _, ok := r[d]; ok {
			spec.PolicyTypes = append(spec.PolicyTypes, d)
		}
	}
	for _, in := range r[ingress] {
		spec.Ingress = append(spec.Ingress, networkingv1.NetworkPolicyIngressRule{From: in.peers, Ports: in.ports})
	}
	for _, out := range r[egress] {
		spec.Egress = append(spec.Egress, networkingv1.NetworkPolicyEgressRule{To: out.peers, Ports: out.ports})
	}
	return spec
}

func podPeer(pods selector) peer { return peer{PodSelector: &pods} }

func namespacePeer(label, value string) peer {
	return peer{NamespaceSelector: &selector{MatchLabels: map[string]string{label: value}}}
}

func withoutLabel(label string) selector {
	return selector{MatchExpressions: []requirement{{Key: label, Operator: metav1.LabelSelectorOpDoesNotExist}}}
}

func portsOf(protocol corev1.Protocol, numbers ...int32) (ports []port) {
	for _, number := range slices.Compact(slices.Sorted(slices.Values(numbers))) {
		ports = append(ports, port{Protocol: &protocol, Port: new(intstr.FromInt32(number))})
	}
	return ports
}

func tcp(numbers ...int32) []port { return portsOf(corev1.ProtocolTCP, numbers...) }

func tcpAndUDP(numbers ...int32) []port {
	return append(tcp(numbers...), portsOf(corev1.ProtocolUDP, numbers...)...)
}
