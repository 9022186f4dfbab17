package isolation

import (
	"fmt"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"pgregory.net/rapid"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

const ownNamespace = "vcluster-staging"

var testHub = hubInfo{namespace: "flotilla-system", apiPort: 7443}

// An endpoint is a pod, or an address outside the hub if it has no namespace.
type endpoint struct {
	namespace, vcluster string
	labels              labels.Set
	address             string
}

// A flow is a connection, as one pod of the vCluster sees it.
type flow struct {
	pod       endpoint
	direction direction
	other     endpoint
	protocol  corev1.Protocol
	port      int32
}

// A network evaluates the policies of the vCluster's namespace as Kubernetes specifies. It sends nothing.
type network struct {
	policies []*policy
	// blocksMatchPods says whether an ipBlock also matches the addresses of pods. Network plugins differ in this.
	blocksMatchPods bool
	parsed          map[*selector]labels.Selector
}

func newNetwork(policies ...policy) *network {
	n := &network{parsed: map[*selector]labels.Selector{}}
	for _, p := range policies {
		n.policies = append(n.policies, p.DeepCopy())
	}
	return n
}

func (n *network) list() (policies []policy) {
	for _, p := range n.policies {
		policies = append(policies, *p.DeepCopy())
	}
	return policies
}

func (n *network) write(t rapid.TB, writes ...write) {
	for _, w := range writes {
		i := slices.IndexFunc(n.policies, func(p *policy) bool { return p.Name == w.policy.Name })
		switch {
		case (i < 0) != (w.verb == verbCreate):
			t.Fatalf("the API server would refuse to %s %s", w.verb, w.policy.Name)
		case w.verb == verbCreate:
			n.policies = append(n.policies, w.policy.DeepCopy())
		case w.verb == verbUpdate:
			n.policies[i] = w.policy.DeepCopy()
		default:
			n.policies = slices.Delete(n.policies, i, i+1)
		}
	}
}

func (n *network) admits(f flow) bool {
	selected := false
	for _, p := range n.policies {
		if !slices.Contains(p.Spec.PolicyTypes, f.direction) || !n.selects(&p.Spec.PodSelector, f.pod.labels) {
			continue
		}
		selected = true
		for _, r := range p.Spec.Ingress {
			if f.direction == ingress && n.matches(r.From, r.Ports, f) {
				return true
			}
		}
		for _, r := range p.Spec.Egress {
			if f.direction == egress && n.matches(r.To, r.Ports, f) {
				return true
			}
		}
	}
	return !selected
}

func (n *network) matches(peers []peer, ports []port, f flow) bool {
	return (len(ports) == 0 || slices.ContainsFunc(ports, func(p port) bool { return *p.Protocol == f.protocol && p.Port.IntVal == f.port })) &&
		(len(peers) == 0 || slices.ContainsFunc(peers, func(p peer) bool { return n.isPeer(p, f.other) }))
}

func (n *network) isPeer(p peer, e endpoint) bool {
	if p.IPBlock != nil {
		return (e.namespace == "" || n.blocksMatchPods) && e.in(p.IPBlock.CIDR) && !e.in(p.IPBlock.Except...)
	}
	inNamespace := e.namespace == ownNamespace
	if p.NamespaceSelector != nil {
		namespace := labels.Set{corev1.LabelMetadataName: e.namespace}
		if e.vcluster != "" {
			namespace[v1alpha1.LabelVCluster] = e.vcluster
		}
		inNamespace = e.namespace != "" && n.selects(p.NamespaceSelector, namespace)
	}
	return inNamespace && (p.PodSelector == nil || n.selects(p.PodSelector, e.labels))
}

func (n *network) selects(s *selector, set labels.Set) bool {
	if n.parsed[s] == nil {
		parsed, err := metav1.LabelSelectorAsSelector(s)
		if err != nil {
			panic(fmt.Sprintf("the API server would refuse the selector %v: %v", s, err))
		}
		n.parsed[s] = parsed
	}
	return n.parsed[s].Matches(set)
}

func (e endpoint) in(cidrs ...string) bool {
	address := netip.MustParseAddr(e.address)
	return slices.ContainsFunc(cidrs, func(cidr string) bool { return netip.MustParsePrefix(cidr).Contains(address) })
}

// innerPod is a pod that the vCluster has synced, with labels as pairs of key and value.
func innerPod(namespace string, pairs ...string) endpoint {
	set := labels.Set{v1alpha1.LabelSyncedBy: "staging", v1alpha1.LabelInnerNamespace: namespace}
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			set[pair[0]] = pair[1]
		}
	}
	return endpoint{ownNamespace, "staging", set, "10.244.0.7"}
}

// syncedPolicy returns the hub's copy of a policy in one of the vCluster's namespaces.
func syncedPolicy(name, namespace string, spec policySpec) policy {
	spec.PodSelector.MatchLabels = labels.Merge(spec.PodSelector.MatchLabels, innerPod(namespace).labels)
	return policy{ObjectMeta: metav1.ObjectMeta{Name: name + "-x-" + namespace + "-x-staging", Labels: innerPod(namespace).labels}, Spec: spec}
}
