package isolation

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

const (
	portAPIServer = 8443
	portCoreDNS   = 1053
	portDNS       = 53
)

// A hub has what the policies need to know of the cluster that runs the vClusters.
type hub struct {
	// namespace is the controller's own.
	namespace string
	// apiPort is the port that the API server listens on, behind the Service default/kubernetes.
	apiPort int32
}

var (
	controlPlanePods = withoutLabel(labelSynced)
	coreDNSPods      = selector{MatchLabels: map[string]string{labelInnerNamespace: "kube-system", "k8s-app": "vcluster-kube-dns"}}
	tagResolverPods  = selector{MatchLabels: map[string]string{labelInnerNamespace: "knative-serving", "app": "controller"}}
)

// essentials deny all traffic of a namespace's pods except what the vCluster needs
// in order to work, which no policy made inside can take away.
func essentials(isolation v1alpha1.Isolation, h hub) []policy {
	ownPods, controlPlane := []peer{podPeer(selector{})}, []peer{podPeer(controlPlanePods)}
	// The hub's DNS may be in a pod, on the node or the cloud's.
	hubDNS := rule{ports: tcpAndUDP(portDNS)}
	apiClients := rule{ports: tcp(portAPIServer)}
	if !isolation.Exposed {
		apiClients.peers = []peer{{NamespaceSelector: new(withoutLabel(v1alpha1.LabelVCluster))}}
	}

	base := ownPolicy(roleBase, rules{
		ingress: {{peers: controlPlane}},
		// Some network plugins match a Service's port, and others its pods'.
		egress: {{peers: controlPlane}, {[]peer{podPeer(coreDNSPods)}, tcpAndUDP(portDNS, portCoreDNS)}},
	}.on(selector{}))
	base.Name = baseName

	policies := []policy{
		base,
		ownPolicy("control-plane", rules{
			ingress: {{peers: ownPods}, apiClients},
			// The hub's API server is named by its ports alone, as Cilium does not match it by an ipBlock.
			egress: {{peers: ownPods}, hubDNS, {ports: tcp(443, 6443, 8443, h.apiPort)}},
		}.on(controlPlanePods)),
		ownPolicy("dns", rules{
			ingress: {{[]peer{podPeer(selector{}), namespacePeer(corev1.LabelMetadataName, h.namespace)}, tcpAndUDP(portCoreDNS)}},
			egress:  {hubDNS},
		}.on(coreDNSPods)),
		// Knative resolves tags at registries, which often have private addresses.
		ownPolicy("registries", rules{egress: {{blockPeers(allButMetadata), tcp(443, 5000)}}}.on(tagResolverPods)),
	}
	if p := isolation.Published; p != nil {
		policies = append(policies, ownPolicy("published", rules{ingress: {{ports: tcp(p.Ports...)}}}.on(selector{MatchLabels: p.Labels})))
	}
	return policies
}
