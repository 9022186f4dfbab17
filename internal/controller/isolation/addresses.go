package isolation

import (
	"net/netip"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"
)

// metadataRanges are where clouds hand out a node's credentials and configuration.
var metadataRanges = ranges(
	"169.254.0.0/16",         // Link-local, which most clouds use.
	"168.63.129.16/32",       // Azure.
	"100.100.100.200/32",     // Alibaba Cloud.
	"192.0.0.192/32",         // Oracle Cloud.
	"fe80::/10",              // Link-local.
	"fd00:ec2::/32",          // AWS.
	"fd20:ce::254/128",       // Google Cloud.
	"fd00:c1::a9fe:a9fe/128", // Oracle Cloud.
)

// privateRanges are not routed on the internet. Hubs that are short of
// addresses take their pods' from the shared, benchmarking and reserved ranges too.
var privateRanges = ranges(
	"0.0.0.0/8", "10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "172.16.0.0/12",
	"192.0.0.0/24", "192.168.0.0/16", "198.18.0.0/15", "224.0.0.0/4", "240.0.0.0/4",
)

var (
	allIPv4, allIPv6 = netip.MustParsePrefix("0.0.0.0/0"), netip.MustParsePrefix("::/0")

	internet = []block{
		{allIPv4, slices.Concat(privateRanges, metadataRanges)},
		{cidr: netip.MustParsePrefix("2000::/3")},
	}
	allButMetadata = []block{{allIPv4, metadataRanges}, {allIPv6, metadataRanges}}
)

func ranges(cidrs ...string) (prefixes []netip.Prefix) {
	for _, cidr := range cidrs {
		prefixes = append(prefixes, netip.MustParsePrefix(cidr))
	}
	return prefixes
}

// A block is a range without some others, which need not lie inside it.
type block struct {
	cidr   netip.Prefix
	except []netip.Prefix
}

func covers(outer, inner netip.Prefix) bool {
	return outer.Bits() <= inner.Bits() && outer.Contains(inner.Addr())
}

// allowedBlock leaves the metadata addresses out of a range, unless it has no others.
func allowedBlock(cidr netip.Prefix) block {
	if slices.ContainsFunc(metadataRanges, func(metadata netip.Prefix) bool { return covers(metadata, cidr) }) {
		return block{cidr: cidr}
	}
	return block{cidr, metadataRanges}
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

// within returns the parts of the block that lie in some others.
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

// blockPeers returns a peer for each block that has any address. The API
// server accepts only exceptions that lie strictly inside their range.
func blockPeers(blocks []block) (peers []peer) {
	for _, b := range blocks {
		if slices.ContainsFunc(b.except, func(except netip.Prefix) bool { return covers(except, b.cidr) }) {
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
