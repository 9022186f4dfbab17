package vclusterpreview

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// access has the fields of a VClusterEnvironment that decide who can reach it.
type access struct {
	Spec struct {
		Domain  string `json:"domain"`
		Port    int    `json:"port"`
		Publish struct {
			Via       string `json:"via"`
			TLSSecret any    `json:"tlsSecret"`
		} `json:"publish"`
		Network struct {
			Isolated *bool       `json:"isolated"`
			Allow    []allowRule `json:"allow"`
		} `json:"network"`
	} `json:"spec"`
	// Status is nil unless the environment was read from the hub.
	Status *struct {
		Isolated bool `json:"isolated"`
	} `json:"status"`
}

type allowRule struct {
	VCluster  string `json:"vcluster"`
	Namespace string `json:"namespace"`
	CIDR      string `json:"cidr"`
}

func (o allowRule) String() string {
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
	_ = json.Unmarshal(data, &a) // checkSchema reports a field of the wrong type.
	a.Spec.Domain = cmp.Or(a.Spec.Domain, "vcluster.internal")
	return a
}

func (a access) hosts() string {
	if a.Spec.Publish.Via != "" {
		return "NAME-NAMESPACE." + a.Spec.Domain
	}
	return "NAME.NAMESPACE." + a.Spec.Domain
}

var viaDescriptions = map[string]string{"Ingress": "the hub's ingress", "Gateway": "the hub's Gateway", "LoadBalancer": "a load balancer of its own"}

func publishingEffects(old, updated access) []string {
	const hostsChange = "the hosts of its Knative Services change from %s to %s, and the old ones stop answering"
	var all []string
	from, to := old.Spec.Publish, updated.Spec.Publish
	if (from.Via == "") != (to.Via == "") {
		all = append(all, fmt.Sprintf(hostsChange, old.hosts(), updated.hosts()))
	} else if old.Spec.Domain != updated.Spec.Domain {
		all = append(all, fmt.Sprintf(hostsChange, "*."+old.Spec.Domain, "*."+updated.Spec.Domain))
	}
	switch {
	case from.Via == to.Via:
	case from.Via == "":
		all = append(all, "its Knative Services are published: whoever can reach "+viaDescriptions[to.Via]+" can call them")
	case to.Via == "":
		all = append(all, "its Knative Services are no longer published, and are reached with flotilla port-forward")
	default:
		all = append(all, fmt.Sprintf("its Knative Services move from %s to %s, and the DNS record *.%s must follow", viaDescriptions[from.Via], viaDescriptions[to.Via], updated.Spec.Domain))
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

func isolationEffects(old, updated access) []string {
	const (
		turnsOn  = "its control plane restarts, and its pods lose access to other vClusters, the hub's namespaces and private addresses, except those in network.allow"
		turnsOff = "its pods can reach all of the hub's network, and be reached from it"
	)
	// If the spec does not set it, only the status shows it, because the default depends on when the
	// vCluster was created.
	before, after := old.Spec.Network.Isolated, updated.Spec.Network.Isolated
	if before == nil && after != nil && old.Status != nil {
		before = &old.Status.Isolated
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
	for _, o := range updated.Spec.Network.Allow {
		if !slices.Contains(old.Spec.Network.Allow, o) {
			all = append(all, fmt.Sprintf("it allows traffic to and from %s", o))
		}
	}
	for _, o := range old.Spec.Network.Allow {
		if !slices.Contains(updated.Spec.Network.Allow, o) {
			all = append(all, fmt.Sprintf("it no longer allows traffic to and from %s", o))
		}
	}
	return all
}
