package fleet

import "net/netip"

// MetadataRanges are the addresses of the clouds' metadata services, which serve a node's
// credentials and configuration. The order is that of the rendered NetworkPolicies.
var MetadataRanges = []netip.Prefix{
	netip.MustParsePrefix("169.254.0.0/16"),         // Link-local, which most clouds use.
	netip.MustParsePrefix("168.63.129.16/32"),       // Azure.
	netip.MustParsePrefix("100.100.100.200/32"),     // Alibaba Cloud.
	netip.MustParsePrefix("192.0.0.192/32"),         // Oracle Cloud.
	netip.MustParsePrefix("fe80::/10"),              // Link-local.
	netip.MustParsePrefix("fd00:ec2::/32"),          // AWS.
	netip.MustParsePrefix("fd20:ce::254/128"),       // Google Cloud.
	netip.MustParsePrefix("fd00:c1::a9fe:a9fe/128"), // Oracle Cloud.
}
