package isolation

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// parseAnnotation parses the value of AnnotationNetwork. An empty value allows nothing beyond the default
// boundary.
func parseAnnotation(annotation string) (v1alpha1.Isolation, error) {
	var isolation v1alpha1.Isolation
	if err := json.Unmarshal([]byte(cmp.Or(annotation, "{}")), &isolation); err != nil {
		return v1alpha1.Isolation{}, err
	}
	for i, allowed := range isolation.Allow {
		if err := checkPeer(allowed); err != nil {
			return v1alpha1.Isolation{}, fmt.Errorf("allow[%d]: %w", i, err)
		}
	}
	if p := isolation.Published; p != nil && (len(p.Labels) == 0 || len(p.Ports) == 0) {
		return v1alpha1.Isolation{}, errors.New("published: set both labels and ports")
	}
	return isolation, nil
}

func checkPeer(p v1alpha1.NetworkPeer) error {
	value := cmp.Or(p.VCluster, p.Namespace, p.CIDR)
	switch {
	case value == "" || value != p.VCluster+p.Namespace+p.CIDR:
		return errors.New("set exactly one of vcluster, namespace and cidr")
	case p.CIDR != "":
		if _, ok := parseRange(value); !ok {
			return fmt.Errorf("%q is not a range of addresses; write one such as 10.20.0.0/16", value)
		}
	case len(validation.IsDNS1123Label(value)) > 0:
		return fmt.Errorf("%q is not a name; use lower-case letters, digits and hyphens", value)
	}
	return nil
}

// parseRange parses a CIDR. It rejects an IPv4-mapped IPv6 range, because network plugins may read that as either
// family.
func parseRange(cidr string) (netip.Prefix, bool) {
	prefix, err := netip.ParsePrefix(cidr)
	return prefix.Masked(), err == nil && !prefix.Addr().Is4In6()
}
