package main

import (
	"cmp"
	"fmt"
	"net"
	"slices"
	"strings"
)

const (
	// annotationHosts lists the hosts that lead to a namespace's vCluster.
	annotationHosts = "flotilla.oam.dev/hosts"
	// labelHasHosts is "true" where annotationHosts is set.
	labelHasHosts = "flotilla.oam.dev/has-hosts"
)

// hosts returns the hosts that an environment claims: HOST:PORT for its API server, and *.DOMAIN for its Services.
func (o observation) hosts() []string {
	var hosts []string
	if o.env.Spec.Host != "" {
		hosts = append(hosts, net.JoinHostPort(o.env.Spec.Host, fmt.Sprint(o.port())))
	}
	if o.env.Spec.Publish != nil {
		hosts = append(hosts, o.env.wildcard())
	}
	return hosts
}

func hostsOf(namespace metadata) []string {
	return strings.Fields(namespace.Annotations[annotationHosts])
}

// checkHosts rejects a host that another vCluster has. If two vClusters claimed it at the same time, the
// one with the older namespace keeps it.
func (o observation) checkHosts() error {
	for _, host := range o.hosts() {
		claimed := slices.Contains(hostsOf(o.namespace), host)
		for _, other := range o.namespacesWithHosts {
			if other.Name == o.env.hostNamespace() || claimed && older(o.namespace, other) {
				continue
			}
			for _, theirs := range hostsOf(other) {
				if host == theirs || shadows(host, theirs) || shadows(theirs, host) {
					property := "host"
					if host == o.env.wildcard() {
						property = "domain"
					}
					return fmt.Errorf("%s: %s overlaps %s, which leads to vCluster %s in the namespace %s; choose another %[1]s",
						property, host, theirs, other.Labels[labelVCluster], other.Name)
				}
			}
		}
	}
	return nil
}

// ownsDNSName is false while another vCluster uses the name in spec.host with a different port.
// external-dns would point the name at both load balancers, although each serves only one of the ports. If
// two vClusters are created at the same time, the one with the older namespace gets the name.
func (o observation) ownsDNSName() bool {
	name := o.env.Spec.Host
	if o.loadBalancer.Metadata.Annotations[annotationExternalDNS] == name {
		return true
	}
	claims := func(namespace metadata) bool {
		return slices.ContainsFunc(hostsOf(namespace), func(host string) bool { return strings.HasPrefix(host, name+":") })
	}
	isNew := claims(o.namespace) && !o.has(nameLoadBalancer)
	return !slices.ContainsFunc(o.namespacesWithHosts, func(other metadata) bool {
		return other.Name != o.env.hostNamespace() && claims(other) && (!isNew || older(other, o.namespace))
	})
}

func older(a, b metadata) bool {
	return cmp.Or(strings.Compare(a.CreationTimestamp, b.CreationTimestamp), strings.Compare(a.Name, b.Name)) < 0
}

// shadows reports whether a host would stop a wildcard from matching a name that a Service could have.
func shadows(host, wildcard string) bool {
	domain, isWildcard := strings.CutPrefix(wildcard, "*")
	name, _, _ := strings.Cut(host, ":")
	below, isBelow := strings.CutSuffix(name, domain)
	if !isWildcard || !isBelow {
		return false
	}
	// In DNS, a record for a deeper name hides its parent names from a wildcard. That matters only if the
	// parent could be a Service's NAME-NAMESPACE.
	labels := strings.Split(below, ".")
	return len(labels) == 1 || strings.Contains(labels[len(labels)-1], "-")
}
