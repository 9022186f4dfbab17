package main

import "errors"

// input is the function's input in the Composition. An environment stays on the CompositionRevision that
// it was created with, so a new field must be optional, and a changed format needs a migration in
// internal/controller/compositionmigration.
type input struct {
	// ProviderConfig names the ProviderConfig with which provider-helm installs charts on the hub.
	ProviderConfig string `json:"providerConfig"`
	VCluster       chart  `json:"vcluster"`
	// OneReplicaValues are added to vCluster's values unless an environment asks for more than one replica.
	OneReplicaValues tree `json:"oneReplicaValues"`
	// AddOns are the built-in entries of the catalogue.
	AddOns []addOn `json:"addOns"`
	// DefaultAddOns are on unless an environment turns them off.
	DefaultAddOns []string `json:"defaultAddOns"`
	// Isolated is the default of an environment's network.isolated.
	Isolated bool `json:"isolated"`
	// AssignedUserIDs is true if the platform assigns each pod's user ID, as OpenShift does.
	AssignedUserIDs bool `json:"assignedUserIDs"`
	// PullSecret is used to pull the images of the control plane and of the pods in the vCluster.
	PullSecret *reference `json:"pullSecret"`

	LoadBalancerPort        int32             `json:"loadBalancerPort"`
	LoadBalancerAnnotations map[string]string `json:"loadBalancerAnnotations"`
	IngressAnnotations      map[string]string `json:"ingressAnnotations"`
	IngressClass            string            `json:"ingressClass"`
	PublishAnnotations      map[string]string `json:"publishAnnotations"`
	Gateway                 *reference        `json:"gateway"`
}

// validate rejects an input from which the function would compose the wrong resources.
func (in input) validate() error {
	switch {
	case in.VCluster.Name == "":
		return errors.New("the Composition's input names no vcluster chart; restore the Composition with vela addon upgrade")
	case in.DefaultAddOns == nil:
		// Read as a current input, it would turn every add-on off, and so uninstall them.
		return errors.New("this vCluster's CompositionRevision is from Flotilla 0.1.0, so nothing is changed until Flotilla's controller has migrated it; " +
			"if that takes more than a minute, see kubectl logs -n flotilla-system -l app.oam.dev/component=flotilla")
	}
	return nil
}
