package isolation

import (
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// A boundary is the most that a vCluster's pods may talk to in one direction.
type boundary struct {
	pods   []peer
	blocks []block
}

// boundaryOf takes peers that parse has checked.
func boundaryOf(allow []v1alpha1.NetworkPeer, d direction) boundary {
	b := boundary{pods: []peer{podPeer(selector{})}}
	if d == egress {
		b.blocks = slices.Clone(internet)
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

// whole returns the rules that allow all of the boundary.
func (b boundary) whole() []rule { return b.cut([]rule{{}}) }

// cut returns what lies inside the boundary of a tenant's rules.
func (b boundary) cut(tenants []rule) (inside []rule) {
	for _, r := range tenants {
		pods, blocks := b.cutPeers(r.peers)
		// A rule with no peers would allow all.
		if len(pods) > 0 {
			inside = append(inside, rule{pods, r.ports})
		}
		// kube-router, which k3s uses, applies the exceptions of one block to all those of its rule.
		for _, p := range blockPeers(blocks) {
			inside = append(inside, rule{[]peer{p}, r.ports})
		}
	}
	return inside
}

func (b boundary) cutPeers(peers []peer) (pods []peer, blocks []block) {
	if len(peers) == 0 {
		return b.pods, b.blocks
	}
	for _, p := range peers {
		if p.IPBlock != nil {
			if addresses, ok := parseBlock(p.IPBlock); ok {
				blocks = append(blocks, addresses.within(b.blocks)...)
			}
		} else if p.NamespaceSelector == nil {
			// vCluster turns every selector of namespaces into one of its own pods.
			pods = append(pods, p)
		}
	}
	return pods, blocks
}
