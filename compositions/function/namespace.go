package main

import (
	"encoding/json"
	"strings"
)

// The controller isolates a vCluster according to these labels and annotations. api/v1alpha1 documents them.
const (
	labelVCluster            = "flotilla.oam.dev/vcluster"
	labelIsolated            = "flotilla.oam.dev/isolated"
	annotationNetwork        = "flotilla.oam.dev/network"
	annotationNetworkApplied = "flotilla.oam.dev/network-applied"
)

// labelHasPullSecret makes the controller add the addon's pull Secret to pods that list pull Secrets of their own.
const labelHasPullSecret = "flotilla.oam.dev/has-pull-secret"

type network struct {
	Isolated *bool `json:"isolated"`
	// Allow is passed from the spec to the controller unchanged.
	Allow []json.RawMessage `json:"allow"`
}

// isolation is the content of annotationNetwork.
type isolation struct {
	Allow     []json.RawMessage `json:"allow,omitempty"`
	Exposed   bool              `json:"exposed,omitempty"`
	Published *publishedPods    `json:"published,omitempty"`
}

type publishedPods struct {
	Labels map[string]string `json:"labels"`
	Ports  []int32           `json:"ports"`
}

func (o observation) isolated() bool {
	if asked := o.env.Spec.Network.Isolated; asked != nil {
		return *asked
	}
	return o.input.Isolated
}

// namespaceFor returns the vCluster's namespace on the hub. The namespace records the vCluster's isolation
// and hosts, because both must still apply after the environment has been orphaned.
func (o observation) namespaceFor(p *publication) manifest {
	e := o.env
	labels := map[string]string{"pod-security.kubernetes.io/enforce": "baseline", labelVCluster: e.name()}
	annotations := map[string]string{}
	if o.isolated() {
		openings := isolation{Allow: e.Spec.Network.Allow, Exposed: e.proxied()}
		if p != nil {
			openings.Published = p.pods()
		}
		text, _ := json.Marshal(openings) // The value was decoded from JSON, so this cannot fail.
		labels[labelIsolated], annotations[annotationNetwork] = "true", string(text)
	}
	if o.input.PullSecret != nil {
		labels[labelHasPullSecret] = "true"
	}
	if hosts := o.hosts(); len(hosts) > 0 {
		labels[labelHasHosts], annotations[annotationHosts] = "true", strings.Join(hosts, " ")
	}
	return manifest{APIVersion: "v1", Kind: "Namespace", Metadata: metadata{Name: e.hostNamespace(), Labels: labels, Annotations: annotations}}
}

// networkApplied reports whether the namespace has the NetworkPolicies that its manifest asks for.
func (o observation) networkApplied(namespace manifest) bool {
	return o.has(nameNamespace) && o.namespace.Annotations[annotationNetworkApplied] == namespace.Metadata.Annotations[annotationNetwork]
}

// withPolicySync makes vCluster copy its NetworkPolicies to the hub, where they take effect. Once on, the
// sync stays on, because the copies on the hub would otherwise never be updated or deleted.
func (o observation) withPolicySync(values tree) tree {
	path := []string{"sync", "toHost", "networkPolicies", "enabled"}
	if o.isolated() || lookup(o.releases[nameVCluster].Spec.ForProvider.Values, path...) == true {
		return with(values, true, path...)
	}
	return values
}
