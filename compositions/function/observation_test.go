package main

import (
	"encoding/json"
	"maps"
	"slices"
	"testing"
)

const insideEndpoint = "https://shop.vcluster-shop.svc:443"

var isReady = conditions{{Type: "Ready", Status: "True"}}

func decode[T any](t *testing.T, text string) T {
	t.Helper()
	var value T
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func newObservation() observation {
	o := observation{releases: map[string]release{}, sameName: map[string]metadata{}}
	o.env.Metadata = metadata{Name: "shop", UID: "mine", Generation: 3}
	o.env.Spec.ClusterSet = "prod"
	o.input = input{
		VCluster:      chart{Name: "vcluster", Version: "0.36.1"},
		AddOns:        []addOn{{Name: "knative"}, {Name: "ingress", After: []string{"knative"}, OnWith: []string{"knative"}}},
		DefaultAddOns: []string{"knative"},
	}
	return o
}

func (o *observation) mustCompose(t *testing.T) (map[string]desired, status) {
	t.Helper()
	resources, s, err := compose(*o, nil)
	if err != nil {
		t.Fatal(err)
	}
	return resources, s
}

// apply simulates what Crossplane and the controller do with one response.
func (o *observation) apply(t *testing.T) {
	t.Helper()
	resources, s := o.mustCompose(t)
	o.composed, o.env.Status.status = slices.Collect(maps.Keys(resources)), s
	o.namespace = resources[nameNamespace].Metadata
	if asked, isolated := o.namespace.Annotations[annotationNetwork]; isolated {
		o.namespace.Annotations[annotationNetworkApplied] = asked
	}
	o.registration.Metadata = resources[nameRegistration].Metadata
	for name, d := range resources {
		if spec, isRelease := d.Spec.(releaseSpec); isRelease {
			r := o.releases[name]
			r.Metadata, r.Spec = d.Metadata, spec
			o.releases[name] = r
		}
	}
}

// deploy simulates what provider-helm does with a new spec.
func (o *observation) deploy(name string) {
	r := o.releases[name]
	r.Status.Conditions = isReady
	r.Status.AtProvider.Revision++
	o.releases[name] = r
	if name == nameVCluster {
		o.controlPlane.Metadata.Labels = map[string]string{"chart": "vcluster-" + r.Spec.ForProvider.Chart.Version}
		o.controlPlane.Status.Replicas, o.controlPlane.Status.UpdatedReplicas, o.controlPlane.Status.ReadyReplicas = 1, 1, 1
	}
}

// reach gives the environment a running vCluster, and a registration at the given stage.
func (o *observation) reach(t *testing.T, stage, message string) {
	t.Helper()
	o.apply(t)
	o.apply(t)
	o.deploy(nameVCluster)
	at := &o.registration.Status.AtProvider
	at.Stage, at.Message, at.Endpoint = stage, message, o.endpoint()
}

func (o *observation) becomeReady(t *testing.T) {
	t.Helper()
	o.becomeReadyWith(t, "knative", "ingress")
}

func (o *observation) becomeReadyWith(t *testing.T, addOns ...string) {
	t.Helper()
	o.reach(t, stageJoined, "")
	for _, name := range addOns {
		o.apply(t)
		o.deploy(prefixAddOn + name)
		o.registration.Status.AtProvider.PassedChecks = append(o.registration.Status.AtProvider.PassedChecks, name)
	}
	o.registration.Status.Conditions = isReady
	o.apply(t)
}
