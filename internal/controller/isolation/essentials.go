package isolation

import (
	"net/netip"

	corev1 "k8s.io/api/core/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

const (
	portAPIServer = 8443
	portDNS       = 53
)

// These are namespaces inside a vCluster.
const namespaceCoreDNS, namespaceKnative = "kube-system", "knative-serving"

// HasExtraAccess reports whether a pod in a namespace of a vCluster can get more network access
// than the boundary allows, by setting the labels of CoreDNS or of Knative's controller.
func HasExtraAccess(innerNamespace string) bool {
	return innerNamespace == namespaceCoreDNS || innerNamespace == namespaceKnative
}

// hubInfo is what the policies need to know about the hub.
type hubInfo struct {
	// namespace is the one that the controller runs in.
	namespace string
	// apiPort is the port that the API server listens on, behind the Service default/kubernetes.
	apiPort int32
	// publicRanges are the public addresses of the hub's nodes and pods, which are not part of the internet.
	publicRanges []netip.Prefix
}

// These pods may reach more than the boundary allows. Users choose a pod's labels, but only vCluster sets the
// labels for synced objects and for the inner namespace. So a pod can match only if its author may write pods in
// kube-system or knative-serving, which no ClusterAccess allows.
var (
	controlPlanePods      = withoutLabel(v1alpha1.LabelSyncedBy)
	coreDNSPods           = selector{MatchLabels: map[string]string{v1alpha1.LabelInnerNamespace: namespaceCoreDNS, v1alpha1.LabelDNS: v1alpha1.VClusterDNSApp}}
	knativeControllerPods = selector{MatchLabels: map[string]string{v1alpha1.LabelInnerNamespace: namespaceKnative, "app": "controller"}}
)

// essentials returns policies that deny all traffic of a namespace's pods, except what the vCluster needs in order
// to work. No policy that is created inside the vCluster can deny that traffic.
func essentials(isolation v1alpha1.Isolation, h hubInfo) []policy {
	ownPods, controlPlane := []peer{podPeer(selector{})}, []peer{podPeer(controlPlanePods)}
	// This rule names no peer, because the hub's DNS server may be a pod, run on the node, or belong to the cloud.
	hubDNS := rule{ports: tcpAndUDP(portDNS)}
	apiClients := rule{ports: tcp(portAPIServer)}
	if !isolation.Exposed {
		apiClients.peers = []peer{{NamespaceSelector: new(withoutLabel(v1alpha1.LabelVCluster))}}
	}

	base := ownPolicy(roleBase, rules{
		ingress: {{peers: controlPlane}},
		// Both DNS ports are allowed, because some network plugins match the Service's port and others the pod's.
		egress: {{peers: controlPlane}, {[]peer{podPeer(coreDNSPods)}, tcpAndUDP(portDNS, v1alpha1.VClusterDNSPort)}},
	}.forPods(selector{}))
	base.Name = baseName

	policies := []policy{
		base,
		ownPolicy("control-plane", rules{
			ingress: {{peers: ownPods}, apiClients},
			// The rule for the hub's API server has only ports, because Cilium does not match the API server by an ipBlock.
			egress: {{peers: ownPods}, hubDNS, {ports: tcp(443, 6443, 8443, h.apiPort)}},
		}.forPods(controlPlanePods)),
		ownPolicy("dns", rules{
			ingress: {{[]peer{podPeer(selector{}), namespacePeer(corev1.LabelMetadataName, h.namespace)}, tcpAndUDP(v1alpha1.VClusterDNSPort)}},
			egress:  {hubDNS},
		}.forPods(coreDNSPods)),
		// Knative's controller resolves image tags at registries, which often have private addresses.
		ownPolicy("registries", rules{egress: {{blockPeers(allExceptMetadata), tcp(443, 5000)}}}.forPods(knativeControllerPods)),
	}
	if p := isolation.Published; p != nil {
		policies = append(policies, ownPolicy("published", rules{ingress: {{ports: tcp(p.Ports...)}}}.forPods(selector{MatchLabels: p.Labels})))
	}
	return policies
}
