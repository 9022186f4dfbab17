package main

import (
	"encoding/json"
	"maps"
)

// annotationSpec holds the digest of the spec that a registration was given.
const annotationSpec = "flotilla.oam.dev/spec"

type joinLimits struct {
	DNSTimeout string `json:"dnsTimeout,omitempty"`
	Attempts   int32  `json:"attempts,omitempty"`
}

type copiedSecret struct {
	reference
	Namespaces []string `json:"namespaces,omitempty"`
}

// readinessChecks are passed from the catalogue to the registration unchanged.
type readinessChecks struct {
	Deployments []string          `json:"deployments,omitempty"`
	Services    []json.RawMessage `json:"services,omitempty"`
	Conditions  []json.RawMessage `json:"conditions,omitempty"`
}

type check struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	Revision  int64  `json:"revision,omitempty"`
	readinessChecks
}

type registrationSpec struct {
	ForProvider struct {
		joinLimits
		KubeconfigSecretRef secretKey         `json:"kubeconfigSecretRef"`
		ClusterSet          string            `json:"clusterSet,omitempty"`
		Labels              map[string]string `json:"labels,omitempty"`
		Proxied             bool              `json:"proxied,omitempty"`
		Secrets             []copiedSecret    `json:"secrets,omitempty"`
		Checks              []check           `json:"checks,omitempty"`
	} `json:"forProvider"`
}

// A registration is an observed ClusterRegistration.
type registration struct {
	Metadata metadata `json:"metadata"`
	Status   struct {
		ObservedGeneration int64      `json:"observedGeneration"`
		Conditions         conditions `json:"conditions"`
		AtProvider         struct {
			Stage               string   `json:"stage"`
			Message             string   `json:"message"`
			Failed              bool     `json:"failed"`
			Endpoint            string   `json:"endpoint"`
			CredentialsExpireAt string   `json:"credentialsExpireAt"`
			PassedChecks        []string `json:"passedChecks"`
		} `json:"atProvider"`
	} `json:"status"`
}

// isUpToDate reports whether the registration's status is about the spec in a manifest. A workflow step
// must not continue while the cluster still has its old set, labels or Secrets.
func (r registration) isUpToDate(m manifest) bool {
	return r.Status.ObservedGeneration == r.Metadata.Generation && r.Metadata.Annotations[annotationSpec] == m.Metadata.Annotations[annotationSpec]
}

func (o observation) registrationFor(addOns []addOn, secrets []copiedSecret) manifest {
	var spec registrationSpec
	e, p := o.env, &spec.ForProvider
	p.joinLimits, p.KubeconfigSecretRef, p.Proxied = e.Spec.Join, e.kubeconfig(), e.proxied()
	p.ClusterSet, p.Labels, p.Secrets = e.Spec.ClusterSet, e.Spec.Labels, secrets
	for _, a := range addOns {
		// The revision makes the controller check the add-on again after each upgrade.
		upgrades := max(0, o.releases[prefixAddOn+a.Name].Status.AtProvider.Revision-1)
		p.Checks = append(p.Checks, check{a.Name, a.Namespace, upgrades, a.readinessChecks})
	}
	// These labels tell the rollout controller which Application created the cluster.
	labels := maps.Clone(e.Metadata.Labels)
	maps.DeleteFunc(labels, func(key, _ string) bool { return key != "app.oam.dev/name" && key != "app.oam.dev/namespace" })
	return manifest{APIVersion: flotillaAPI, Kind: "ClusterRegistration", Spec: spec, Metadata: metadata{
		Name: e.name(), Labels: labels, Annotations: map[string]string{annotationSpec: digest(spec)},
	}}
}
