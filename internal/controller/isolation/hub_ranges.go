package isolation

import (
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

const (
	// A pod's address stands for the whole subnet of this size, so that policies do not change with
	// every pod. Network plugins give each node a block that is usually this size or smaller.
	podSubnetBitsIPv4, podSubnetBitsIPv6 = 24, 64

	// maxHubRanges limits the ranges of each IP family, because every rule for the internet lists them all.
	maxHubRanges = 64
)

// publicHubRanges returns the ranges of the hub's nodes and pods that would otherwise count as the
// internet. The result is sorted, and is empty for a hub that has only private addresses.
func publicHubRanges(nodes []corev1.Node, pods []corev1.Pod) []netip.Prefix {
	var ranges []netip.Prefix
	for i := range nodes {
		ranges = append(ranges, publicNodeRanges(&nodes[i])...)
	}
	podCIDRs := withoutNested(ranges)
	for i := range pods {
		for _, address := range publicPodAddresses(&pods[i]) {
			// Many network plugins ignore the nodes' podCIDRs, and many hubs set none.
			if !coveredBy(podCIDRs, address) {
				ranges = append(ranges, podSubnet(address.Addr()))
			}
		}
	}
	ipv4, ipv6 := partition(withoutNested(ranges), func(r netip.Prefix) bool { return r.Addr().Is4() })
	return slices.Concat(joinNearest(ipv4), joinNearest(ipv6))
}

// publicNodeRanges leaves out a node's ExternalIP, at which the node serves anyone on the internet.
func publicNodeRanges(node *corev1.Node) (ranges []netip.Prefix) {
	for _, text := range node.Spec.PodCIDRs {
		if cidr, ok := parseRange(text); ok && isPublic(cidr) {
			ranges = append(ranges, cidr)
		}
	}
	for _, a := range node.Status.Addresses {
		if address, ok := parseAddress(a.Address); ok && a.Type == corev1.NodeInternalIP && isPublic(address) {
			ranges = append(ranges, address)
		}
	}
	return ranges
}

// publicPodAddresses returns nothing for a pod on the host's network, which has its node's address.
func publicPodAddresses(pod *corev1.Pod) (addresses []netip.Prefix) {
	for _, ip := range pod.Status.PodIPs {
		if address, ok := parseAddress(ip.IP); ok && !pod.Spec.HostNetwork && isPublic(address) {
			addresses = append(addresses, address)
		}
	}
	return addresses
}

// parseAddress returns the range that has only one address.
func parseAddress(text string) (netip.Prefix, bool) {
	address, err := netip.ParseAddr(text)
	address = address.Unmap()
	return netip.PrefixFrom(address, address.BitLen()), err == nil
}

func podSubnet(address netip.Addr) netip.Prefix {
	if address.Is4() {
		return netip.PrefixFrom(address, podSubnetBitsIPv4).Masked()
	}
	return netip.PrefixFrom(address, podSubnetBitsIPv6).Masked()
}

func isPublic(cidr netip.Prefix) bool {
	return slices.ContainsFunc(internet(nil), func(b block) bool { return b.cidr.Overlaps(cidr) && !coveredBy(b.except, cidr) })
}

// withoutNested returns the ranges in order, without those that lie inside another.
func withoutNested(ranges []netip.Prefix) (outer []netip.Prefix) {
	for _, r := range slices.SortedFunc(slices.Values(ranges), netip.Prefix.Compare) {
		if len(outer) == 0 || !covers(outer[len(outer)-1], r) {
			outer = append(outer, r)
		}
	}
	return outer
}

// joinNearest replaces the nearest neighbours with a range that has both, until at most maxHubRanges
// are left. That also closes the addresses between them, which is safer than leaving a pod open.
// The ranges must be sorted, and of one IP family.
func joinNearest(ranges []netip.Prefix) []netip.Prefix {
	for hostBits := 1; len(ranges) > maxHubRanges; hostBits++ {
		var joined []netip.Prefix
		for _, r := range ranges {
			wide := netip.PrefixFrom(r.Addr(), r.Addr().BitLen()-hostBits).Masked()
			if last := len(joined) - 1; last >= 0 && covers(wide, joined[last]) && covers(wide, r) {
				joined[last] = wide
			} else {
				joined = append(joined, r)
			}
		}
		ranges = joined
	}
	return ranges
}
