package main

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"time"
)

// The function declares its own types for the fields that it reads and writes. It cannot import the
// controller's API types, which need an older Kubernetes than the function SDK does.

const flotillaAPI = "flotilla.oam.dev/v1alpha1"

type metadata struct {
	Name              string            `json:"name,omitempty"`
	Namespace         string            `json:"namespace,omitempty"`
	UID               string            `json:"uid,omitempty"`
	Generation        int64             `json:"generation,omitempty"`
	Labels            map[string]string `json:"labels,omitempty"`
	Annotations       map[string]string `json:"annotations,omitempty"`
	CreationTimestamp string            `json:"creationTimestamp,omitempty"`
	DeletionTimestamp string            `json:"deletionTimestamp,omitempty"`
	OwnerReferences   []struct {
		UID string `json:"uid"`
	} `json:"ownerReferences,omitempty"`
}

type reference struct {
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

// manifest is a composed resource.
type manifest struct {
	APIVersion string   `json:"apiVersion"`
	Kind       string   `json:"kind"`
	Metadata   metadata `json:"metadata"`
	Spec       any      `json:"spec,omitempty"`
	// A Secret has these fields instead of a spec.
	Type string            `json:"type,omitempty"`
	Data map[string][]byte `json:"data,omitempty"`
}

type condition struct {
	Type               string    `json:"type"`
	Status             string    `json:"status"`
	Reason             string    `json:"reason"`
	Message            string    `json:"message"`
	ObservedGeneration int64     `json:"observedGeneration"`
	LastTransitionTime time.Time `json:"lastTransitionTime"`
}

type conditions []condition

func (cs conditions) get(conditionType string) condition {
	if i := slices.IndexFunc(cs, func(c condition) bool { return c.Type == conditionType }); i >= 0 {
		return cs[i]
	}
	return condition{}
}

func (cs conditions) ready() bool { return cs.get("Ready").Status == "True" }

// convert copies between our types and the protocol's types, by way of JSON.
func convert(from, into any) error {
	data, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}

// digest returns a short hash of a part of a spec. Digests are stored in annotations, so the JSON must stay the same.
func digest(value any) string {
	data, _ := json.Marshal(value) // The value was decoded from JSON, so this cannot fail.
	return fmt.Sprintf("%.8x", sha256.Sum256(data))
}
