package main

import (
	"encoding/json"
	"slices"
)

// These types hold the fields that the function reads and writes. The
// controller's own API types are tied to an older Kubernetes than the SDK's.

// input is the function's input in the Composition.
type input struct {
	// ProviderConfig is provider-helm's configuration for the hub.
	ProviderConfig string `json:"providerConfig"`
	VCluster       chart  `json:"vcluster"`
	// AddOns are installed in every vCluster.
	AddOns []addOn `json:"addOns"`
}

type chart struct {
	Repository    string         `json:"repository"`
	Name          string         `json:"name"`
	Version       string         `json:"version"`
	PullSecretRef *reference     `json:"pullSecretRef,omitempty"`
	Values        map[string]any `json:"values,omitempty"`
}

// An addOn is an entry of the catalogue.
type addOn struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	Chart     chart  `json:"chart"`
	// After names the add-ons that must serve before this one is installed.
	After []string `json:"after"`
	// Deployments are available when the add-on serves.
	Deployments []string `json:"deployments"`
}

type metadata struct {
	Name              string            `json:"name,omitempty"`
	UID               string            `json:"uid,omitempty"`
	Generation        int64             `json:"generation,omitempty"`
	Labels            map[string]string `json:"labels,omitempty"`
	Annotations       map[string]string `json:"annotations,omitempty"`
	DeletionTimestamp string            `json:"deletionTimestamp,omitempty"`
	OwnerReferences   []struct {
		UID string `json:"uid"`
	} `json:"ownerReferences,omitempty"`
}

// environment is a VClusterEnvironment.
type environment struct {
	Metadata metadata `json:"metadata"`
	Spec     struct {
		ClusterSet string            `json:"clusterSet"`
		Labels     map[string]string `json:"labels"`
		Join       joinLimits        `json:"join"`
	} `json:"spec"`
}

type joinLimits struct {
	DNSTimeout string `json:"dnsTimeout,omitempty"`
	Attempts   int32  `json:"attempts,omitempty"`
}

// status is the part of a VClusterEnvironment's status that the function owns.
type status struct {
	ObservedGeneration int64  `json:"observedGeneration"`
	Stage              string `json:"stage"`
	Message            string `json:"message"`
	Failed             bool   `json:"failed"`
}

// observed is any composed or required resource.
type observed struct {
	Metadata metadata `json:"metadata"`
	// Spec has the fields of a ClusterRegistration.
	Spec   registrationSpec `json:"spec"`
	Status struct {
		ObservedGeneration int64       `json:"observedGeneration"`
		Conditions         []condition `json:"conditions"`
		// AtProvider has the fields of a ClusterRegistration.
		AtProvider struct {
			Stage        string   `json:"stage"`
			Message      string   `json:"message"`
			Failed       bool     `json:"failed"`
			PassedChecks []string `json:"passedChecks"`
		} `json:"atProvider"`
	} `json:"status"`
}

type condition struct {
	Type    string `json:"type"`
	Status  string `json:"status"`
	Message string `json:"message"`
}

func (o observed) condition(conditionType string) condition {
	if i := slices.IndexFunc(o.Status.Conditions, func(c condition) bool { return c.Type == conditionType }); i >= 0 {
		return o.Status.Conditions[i]
	}
	return condition{}
}

func (o observed) ready() bool { return o.condition("Ready").Status == "True" }

// manifest is a composed resource.
type manifest struct {
	APIVersion string   `json:"apiVersion"`
	Kind       string   `json:"kind"`
	Metadata   metadata `json:"metadata"`
	Spec       any      `json:"spec,omitempty"`
}

// convert copies between our types and the protocol's, which both speak JSON.
func convert(from, into any) error {
	data, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}
