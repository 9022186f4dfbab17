package isolation

import (
	"net/netip"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/flotilla-oam/flotilla/internal/fleet"
)

// privateRanges are not routed on the internet. They include the shared, benchmarking and reserved ranges, because
// hubs that are short of addresses use those for their pods.
var privateRanges = mustParseRanges(
	"0.0.0.0/8", "10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "172.16.0.0/12",
	"192.0.0.0/24", "192.168.0.0/16", "198.18.0.0/15", "224.0.0.0/4", "240.0.0.0/4",
)

var (
	allIPv4, allIPv6 = netip.MustParsePrefix("0.0.0.0/0"), netip.MustParsePrefix("::/0")

	globalIPv6 = netip.MustParsePrefix("2000::/3")

	nonPublicIPv4     = slices.Concat(privateRanges, fleet.MetadataRanges)
	allExceptMetadata = []block{{allIPv4, fleet.MetadataRanges}, {allIPv6, fleet.MetadataRanges}}
)

// internet returns all public addresses except those of the hub's own nodes and pods.
func internet(hubRanges []netip.Prefix) []block {
	return []block{{allIPv4, slices.Concat(nonPublicIPv4, hubRanges)}, {globalIPv6, hubRanges}}
}

func mustParseRanges(cidrs ...string) (prefixes []netip.Prefix) {
	for _, cidr := range cidrs {
		prefixes = append(prefixes, netip.MustParsePrefix(cidr))
	}
	return prefixes
}

// A block is a range of addresses with exceptions. Unlike in an ipBlock, an exception may lie outside the range.
type block struct {
	cidr   netip.Prefix
	except []netip.Prefix
}

func covers(outer, inner netip.Prefix) bool {
	return outer.Bits() <= inner.Bits() && outer.Contains(inner.Addr())
}

func coveredBy(ranges []netip.Prefix, inner netip.Prefix) bool {
	return slices.ContainsFunc(ranges, func(outer netip.Prefix) bool { return covers(outer, inner) })
}

// allowedBlock returns the block for a cidr of network.allow. It excludes the metadata addresses, unless the cidr
// lies wholly inside a metadata range, which shows that the user means to open it.
func allowedBlock(cidr netip.Prefix) block {
	if coveredBy(fleet.MetadataRanges, cidr) {
		return block{cidr: cidr}
	}
	return block{cidr, fleet.MetadataRanges}
}

func parseBlock(ip *networkingv1.IPBlock) (block, bool) {
	cidr, valid := parseRange(ip.CIDR)
	b := block{cidr: cidr}
	for _, text := range ip.Except {
		except, ok := parseRange(text)
		b.except, valid = append(b.except, except), valid && ok
	}
	return b, valid
}

// within returns the intersection of the block with each of the other blocks.
func (b block) within(others []block) (parts []block) {
	for _, other := range others {
		except := slices.Concat(b.except, other.except)
		if covers(other.cidr, b.cidr) {
			parts = append(parts, block{b.cidr, except})
		} else if covers(b.cidr, other.cidr) {
			parts = append(parts, block{other.cidr, except})
		}
	}
	return parts
}

// blockPeers returns a peer for each block that is not empty. It keeps only the exceptions that lie strictly
// inside their range, because the API server rejects any other.
func blockPeers(blocks []block) (peers []peer) {
	for _, b := range blocks {
		if coveredBy(b.except, b.cidr) {
			continue
		}
		ip := &networkingv1.IPBlock{CIDR: b.cidr.String()}
		for _, except := range b.except {
			redundant := slices.ContainsFunc(b.except, func(other netip.Prefix) bool { return other != except && covers(other, except) })
			if covers(b.cidr, except) && !redundant && !slices.Contains(ip.Except, except.String()) {
				ip.Except = append(ip.Except, except.String())
			}
		}
		peers = append(peers, peer{IPBlock: ip})
	}
	return peers
}
