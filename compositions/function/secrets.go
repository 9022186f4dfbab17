package main

import (
	"fmt"
	"slices"
)

// maxCopiedSecrets is the most Secrets that a ClusterRegistration can list.
const maxCopiedSecrets = 16

// A secret is an observed Secret. The zero value is one that does not exist.
type secret struct {
	Type string            `json:"type"`
	Data map[string][]byte `json:"data"`
}

func (s secret) exists() bool { return s.Type != "" }

func (r reference) String() string { return r.Namespace + "/" + r.Name }

// secretCopy returns the copy of a Secret for the vCluster's namespace on the hub, where no pod of the
// vCluster can mount it. If the source is missing or has the wrong type, the existing copy is kept.
func (o observation) secretCopy(resource, name, secretType string) (manifest, bool) {
	source := o.sourceSecrets[resource]
	if source.Type != secretType {
		source = o.copiedSecrets[resource]
	}
	return manifest{
		APIVersion: "v1", Kind: "Secret", Type: source.Type, Data: source.Data,
		Metadata: metadata{Namespace: o.env.hostNamespace(), Name: name},
	}, source.exists()
}

// pullSecretCopy returns the Secret with which the kubelet pulls the vCluster's images, if the addon has a
// pull Secret.
func (o observation) pullSecretCopy() (manifest, bool) {
	if o.input.PullSecret == nil {
		return manifest{}, false
	}
	return o.secretCopy(namePullSecret, o.input.PullSecret.Name, "kubernetes.io/dockerconfigjson")
}

// secretsInside returns the Secrets that the registration copies into the vCluster: those that the user
// lists, and those that the add-ons need.
func (o observation) secretsInside(addOns []addOn, p *publication) ([]copiedSecret, error) {
	secrets := slices.Clone(o.env.Spec.Secrets)
	if knative, on := newCatalogue(addOns...)[addOnKnative]; on && o.input.PullSecret != nil {
		secrets = withCopy(secrets, *o.input.PullSecret, knative.Namespace) // Knative needs it to resolve image tags.
	}
	if p != nil && p.terminatesTLSInside() {
		secrets = withCopy(secrets, *p.TLSSecret, p.ingress.namespace)
	}
	if extra := len(secrets) - maxCopiedSecrets; extra > 0 {
		return nil, fmt.Errorf("secrets: with those of the add-ons there are %d, and the limit is %d; list %d fewer", len(secrets), maxCopiedSecrets, extra)
	}
	return secrets, nil
}

func withCopy(secrets []copiedSecret, source reference, namespace string) []copiedSecret {
	i := slices.IndexFunc(secrets, func(s copiedSecret) bool { return s.reference == source })
	if i < 0 {
		return append(secrets, copiedSecret{source, []string{namespace}})
	}
	namespaces := slices.Clone(secrets[i].Namespaces)
	if len(namespaces) == 0 {
		namespaces = []string{source.Namespace}
	}
	if !slices.Contains(namespaces, namespace) {
		secrets[i].Namespaces = append(namespaces, namespace)
	}
	return secrets
}
