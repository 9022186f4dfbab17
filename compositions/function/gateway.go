package main

import (
	"fmt"
	"slices"
	"strings"
)

const (
	gatewayAPI   = "gateway.networking.k8s.io/v1"
	httpRouteCRD = "httproutes.gateway.networking.k8s.io"
)

// A gateway is the hub's observed Gateway. The zero value is one that does not exist.
type gateway struct {
	Metadata metadata `json:"metadata"`
	Spec     struct {
		Listeners []listener `json:"listeners"`
	} `json:"spec"`
	Status struct {
		Addresses []struct {
			Value string `json:"value"`
		} `json:"addresses"`
	} `json:"status"`
}

type listener struct {
	Protocol string `json:"protocol"`
	Hostname string `json:"hostname"`
}

func (g gateway) exists() bool { return g.Metadata.Name != "" }

func (g gateway) address() string {
	if len(g.Status.Addresses) == 0 {
		return ""
	}
	return g.Status.Addresses[0].Value
}

func (g gateway) servesHTTPS(wildcard string) bool {
	return slices.ContainsFunc(g.Spec.Listeners, func(l listener) bool {
		suffix, isWildcard := strings.CutPrefix(l.Hostname, "*")
		return l.Protocol == "HTTPS" && (l.Hostname == "" || isWildcard && strings.HasSuffix(wildcard, suffix))
	})
}

type backendRef struct {
	Name string `json:"name"`
	Port int32  `json:"port"`
}

type routeRule struct {
	BackendRefs []backendRef `json:"backendRefs"`
}

type routeSpec struct {
	ParentRefs []reference `json:"parentRefs"`
	Hostnames  []string    `json:"hostnames"`
	Rules      []routeRule `json:"rules"`
}

func httpRoute(meta metadata, parent reference, host, service string) manifest {
	return manifest{APIVersion: gatewayAPI, Kind: "HTTPRoute", Metadata: meta, Spec: routeSpec{
		ParentRefs: []reference{parent}, Hostnames: []string{host}, Rules: []routeRule{{[]backendRef{{service, 80}}}},
	}}
}

// A route is an observed HTTPRoute.
type route struct {
	Metadata metadata  `json:"metadata"`
	Spec     routeSpec `json:"spec"`
	Status   struct {
		Parents []struct {
			Conditions conditions `json:"conditions"`
		} `json:"parents"`
	} `json:"status"`
}

// routeProblem returns why the Gateway does not serve the HTTPRoute, or "" if it does.
func (o observation) routeProblem(name string) string {
	if !o.gateway.exists() {
		return fmt.Sprintf("waiting for the Gateway %s, which the addon parameter gateway names; create it", o.input.Gateway)
	}
	r := o.publishedRoute
	wait := fmt.Sprintf("waiting for the Gateway %s to accept the HTTPRoute %s", o.input.Gateway, name)
	// The status has an entry for each listener. It is enough that one of them accepts the route.
	for _, parent := range r.Status.Parents {
		switch accepted := parent.Conditions.get("Accepted"); {
		case accepted.ObservedGeneration != r.Metadata.Generation || !slices.Contains(r.Spec.Hostnames, o.env.wildcard()):
		case accepted.Status == "True":
			return ""
		default:
			wait = joinMessages(fmt.Sprintf("the Gateway %s refuses the HTTPRoute %s: %s", o.input.Gateway, name, accepted.Reason),
				accepted.Message, "give it a listener for "+o.env.wildcard()+" that allows routes from that namespace")
		}
	}
	return wait
}
