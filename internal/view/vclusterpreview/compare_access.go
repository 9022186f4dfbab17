package vclusterpreview

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// access is the part of a VClusterEnvironment that says who can reach it.
type access struct {
	Spec struct {
		Domain  string `json:"domain"`
		Port    int    `json:"port"`
		Publish struct {
			Via       string `json:"via"`
			TLSSecret any    `json:"tlsSecret"`
		} `json:"publish"`
		Network struct {
			Isolated *bool     `json:"isolated"`
			Allow    []opening `json:"allow"`
		} `json:"network"`
	} `json:"spec"`
	// Status is nil unless the environment was read from the hub.
	Status *struct {
		Isolated bool `json:"isolated"`
	} `json:"status"`
}

type opening struct {
	VCluster  string `json:"vcluster"`
	Namespace string `json:"namespace"`
	CIDR      string `json:"cidr"`
}

func (o opening) String() string {
	switch {
	case o.VCluster != "":
		return "vCluster " + o.VCluster
	case o.Namespace != "":
		return "the hub's namespace " + o.Namespace
	}
	return o.CIDR
}

func accessOf(environment *unstructured.Unstructured) (a access) {
	data, _ := json.Marshal(environment.Object)
	_ = json.Unmarshal(data, &a) // The schema reports a field of the wrong type.
	a.Spec.Domain = cmp.Or(a.Spec.Domain, "vcluster.internal")
	return a
}

func (a access) hosts() string {
	if a.Spec.Publish.Via != "" {
		return "NAME-NAMESPACE." + a.Spec.Domain
	}
	return "NAME.NAMESPACE." + a.Spec.Domain
}

var ways = map[string]string{"Ingress": "the hub's ingress", "Gateway": "the hub's Gateway", "LoadBalancer": "a load balancer of its own"}

func publishingEffects(was, is access) []string {
	const hostsChange = "the hosts of its Knative Services change from %s to %s, and the old ones stop answering"
	var all []string
	from, to := was.Spec.Publish, is.Spec.Publish
	if (from.Via == "") != (to.Via == "") {
		all = append(all, fmt.Sprintf(hostsChange, was.hosts(), is.hosts()))
	} else if was.Spec.Domain != is.Spec.Domain {
		all = append(all, fmt.Sprintf(hostsChange, "*."+was.Spec.Domain, "*."+is.Spec.Domain))
	}
	switch {
	case from.Via == to.Via:
	case from.Via == "":
		all = append(all, "its Knative Services are published: whoever can reach "+ways[to.Via]+" can call them")
	case to.Via == "":
		all = append(all, "its Knative Services are no longer published, and are reached with flotilla port-forward")
	default:
		all = append(all, fmt.Sprintf("its Knative Services move from %s to %s, and the DNS record *.%s must follow", ways[from.Via], ways[to.Via], is.Spec.Domain))
	}
	switch {
	case from.Via == "" || to.Via == "":
	case from.TLSSecret == nil && to.TLSSecret != nil:
		all = append(all, "the URLs of its Knative Services change from http to https")
	case from.TLSSecret != nil && to.TLSSecret == nil:
		all = append(all, "the URLs of its Knative Services change from https to http")
	}
	return all
}

func isolationEffects(was, is access) []string {
	const (
		turnsOn  = "its control plane restarts, and its pods lose access to other vClusters, the hub's namespaces and private addresses, except those in network.allow"
		turnsOff = "its pods can reach all of the hub's network, and be reached from it"
	)
	// With no word in the spec, only the hub knows: the default depends on when the vCluster was created.
	before, after := was.Spec.Network.Isolated, is.Spec.Network.Isolated
	if before == nil && after != nil && was.Status != nil {
		before = &was.Status.Isolated
	}
	var all []string
	switch {
	case before == nil && after == nil, before != nil && after != nil && *before == *after:
	case after == nil && *before:
		all = append(all, "it is no longer isolated if it was created before Flotilla 0.4: "+turnsOff)
	case after == nil:
		all = append(all, "it is isolated, unless it was created before Flotilla 0.4: "+turnsOn)
	case !*after:
		all = append(all, "it is no longer isolated: "+turnsOff)
	case before == nil:
		all = append(all, "it is isolated, if it is not yet: "+turnsOn)
	default:
		all = append(all, "it is isolated: "+turnsOn)
	}
	if after != nil && !*after {
		return all
	}
	for _, o := range is.Spec.Network.Allow {
		if !slices.Contains(was.Spec.Network.Allow, o) {
			all = append(all, fmt.Sprintf("it allows traffic to and from %s", o))
		}
	}
	for _, o := range was.Spec.Network.Allow {
		if !slices.Contains(is.Spec.Network.Allow, o) {
			all = append(all, fmt.Sprintf("it no longer allows traffic to and from %s", o))
		}
	}
	return all
}
