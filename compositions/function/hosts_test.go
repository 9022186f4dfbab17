package main

import (
	"strings"
	"testing"
)

func withHosts(name, created, hosts string) metadata {
	return metadata{
		Name: "vcluster-" + name, CreationTimestamp: created,
		Labels: map[string]string{labelVCluster: name}, Annotations: map[string]string{annotationHosts: hosts},
	}
}

func TestNoVClusterTakesAnothersHosts(t *testing.T) {
	for name, c := range map[string]struct {
		domain, host, theirs string
		refused              bool
	}{
		"the same domain":                       {"shop.example", "", "*.shop.example", true},
		"another domain":                        {"shop.example", "", "*.workshop.example", false},
		"a domain below":                        {"staging.shop.example", "", "*.shop.example", false},
		"a domain below that hides a Service":   {"front-web.shop.example", "", "*.shop.example", true},
		"a domain above one that it would lose": {"shop.example", "", "*.eu.front-web.shop.example", true},
		"the same host":                         {"", "api.example", "*.other.example api.example:443", true},
		"the same host at another port":         {"", "api.example", "api.example:8443", false},
		"a host in their domain":                {"", "front-web.shop.example", "*.shop.example", true},
		"a domain around their host":            {"shop.example", "", "api.shop.example:443", true},
		"a host that is their domain":           {"", "shop.example", "*.shop.example", false},
		"a host in its own domain":              {"shop.example", "api.shop.example", "*.other.example", false},
	} {
		o := newObservation()
		o.env.Spec.Domain, o.env.Spec.Host = c.domain, c.host
		if c.domain != "" {
			o.env.Spec.Publish = &publishSpec{Via: viaIngress}
		}
		o.namespacesWithHosts = []metadata{withHosts("other", "2030", c.theirs)}
		if err := o.checkHosts(); (err != nil) != c.refused || err != nil && !strings.Contains(err.Error(), "leads to vCluster other") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestAHostStaysWithWhoeverHadItFirst(t *testing.T) {
	for name, c := range map[string]struct {
		own     metadata
		refused bool
	}{
		"an older vCluster that asks later":   {withHosts("shop", "2029", ""), true},
		"the older of two that asked at once": {withHosts("shop", "2029", "api.example:443"), false},
		"the newer of two that asked at once": {withHosts("shop", "2031", "api.example:443"), true},
		"the second by name in one second":    {withHosts("shop", "2030", "api.example:443"), true},
	} {
		o := newObservation()
		o.env.Spec.Host, o.namespace = "api.example", c.own
		o.namespacesWithHosts = []metadata{withHosts("other", "2030", "api.example:443"), c.own}
		if err := o.checkHosts(); (err != nil) != c.refused {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestAVClusterOnAnotherPortDoesNotTakeADNSName(t *testing.T) {
	const own, theirs = "api.example:8443", "api.example:443"
	for name, c := range map[string]struct {
		namespace metadata
		// service has the annotations of its load balancer, if that exists.
		service map[string]string
		theirs  string
		owns    bool
	}{
		"a name of its own":                   {withHosts("shop", "2031", own), nil, "api.example.org:443", true},
		"an older vCluster that asks later":   {withHosts("shop", "2029", ""), nil, theirs, false},
		"the same, once it has its Service":   {withHosts("shop", "2029", own), map[string]string{}, theirs, false},
		"a name that it had first":            {withHosts("shop", "2031", own), map[string]string{annotationExternalDNS: "api.example"}, theirs, true},
		"the older of two that asked at once": {withHosts("shop", "2029", own), nil, theirs, true},
		"the newer of two that asked at once": {withHosts("shop", "2031", own), nil, theirs, false},
	} {
		o := newObservation()
		o.env.Spec.Expose, o.env.Spec.Host, o.env.Spec.Port = exposeLoadBalancer, "api.example", 8443
		o.namespace, o.namespacesWithHosts = c.namespace, []metadata{withHosts("other", "2030", c.theirs), c.namespace}
		if c.service != nil {
			o.composed, o.loadBalancer.Metadata.Annotations = []string{nameLoadBalancer}, c.service
		}
		if got := o.loadBalancerService().Metadata.Annotations[annotationExternalDNS]; (got == "api.example") != c.owns {
			t.Errorf("%s: external-dns is asked for %q", name, got)
		}
	}
}
