package isolation

import (
	"net/netip"

	corev1 "k8s.io/api/core/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// A boundary is the set of peers that a vCluster's pods may talk to in one direction. The vCluster's own
// NetworkPolicies can only narrow it.
type boundary struct {
	pods   []peer
	blocks []block
}

// boundaryOf returns the boundary for one direction. The peers in allow must have passed parseAnnotation.
func boundaryOf(allow []v1alpha1.NetworkPeer, h hubInfo, d direction) boundary {
	b := boundary{pods: []peer{podPeer(selector{})}}
	if d == egress {
		b.blocks = internet(h.publicRanges)
	}
	for _, allowed := range allow {
		switch {
		case allowed.VCluster != "":
			b.pods = append(b.pods, namespacePeer(v1alpha1.LabelVCluster, allowed.VCluster))
		case allowed.Namespace != "":
			b.pods = append(b.pods, namespacePeer(corev1.LabelMetadataName, allowed.Namespace))
		default:
			b.blocks = append(b.blocks, allowedBlock(netip.MustParsePrefix(allowed.CIDR).Masked()))
		}
	}
	return b
}

// allowAllRules returns the rules that allow the whole boundary.
func (b boundary) allowAllRules() []rule { return b.restrict([]rule{{}}) }

// restrict returns a tenant's rules without the peers that lie outside the boundary.
func (b boundary) restrict(tenantRules []rule) (inside []rule) {
	for _, r := range tenantRules {
		pods, blocks := b.restrictPeers(r.peers)
		// A rule with no peers would allow all traffic, so it is left out.
		if len(pods) > 0 {
			inside = append(inside, rule{pods, r.ports})
		}
		// Each block gets its own rule, because kube-router, which k3s uses, applies the exceptions of one block to all
		// the blocks of its rule.
		for _, p := range blockPeers(blocks) {
			inside = append(inside, rule{[]peer{p}, r.ports})
		}
	}
	return inside
}

func (b boundary) restrictPeers(peers []peer) (pods []peer, blocks []block) {
	if len(peers) == 0 {
		return b.pods, b.blocks
	}
	for _, p := range peers {
		if p.IPBlock != nil {
			if addresses, ok := parseBlock(p.IPBlock); ok {
				blocks = append(blocks, addresses.within(b.blocks)...)
			}
		} else if p.NamespaceSelector == nil {
			// vCluster translates every namespace selector into a selector of its own pods, so one that remains is dropped.
			pods = append(pods, p)
		}
	}
	return pods, blocks
}
