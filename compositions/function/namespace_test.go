package main

import (
	"encoding/json"
	"testing"
)

func syncsPolicies(o observation) bool {
	return lookup(o.releases[nameVCluster].Spec.ForProvider.Values, "sync", "toHost", "networkPolicies", "enabled") == true
}

func TestNoPodStartsBeforeItsNamespaceIsIsolated(t *testing.T) {
	o := newObservation()
	o.input.Isolated = true
	o.apply(t)
	delete(o.namespace.Annotations, annotationNetworkApplied)
	resources, s := o.mustCompose(t)
	if _, installs := resources[nameVCluster]; installs || s.Stage != stageNetwork || s.Isolated {
		t.Errorf("the chart is due: %t; the status is %+v", installs, s)
	}
}

func TestAnEarlierVClusterIsIsolatedOnlyWhenAsked(t *testing.T) {
	o := newObservation()
	o.becomeReady(t)
	if o.env.Status.Isolated || o.namespace.Labels[labelIsolated] != "" || syncsPolicies(o) {
		t.Fatalf("it changed unasked: %+v", o.namespace)
	}

	o.env.Spec.Network = network{new(true), []json.RawMessage{[]byte(`{"namespace": "ops"}`)}}
	o.apply(t)
	if o.env.Status.Stage != stageNetwork || o.namespace.Annotations[annotationNetwork] != `{"allow":[{"namespace":"ops"}]}` || !syncsPolicies(o) {
		t.Errorf("the status is %+v, and the namespace %+v", o.env.Status, o.namespace)
	}
	o.deploy(nameVCluster)
	if o.apply(t); o.env.Status.Stage != stageReady || !o.env.Status.Isolated {
		t.Errorf("the status is %+v", o.env.Status)
	}

	o.env.Spec.Network.Allow = nil
	if _, s := o.mustCompose(t); s.Stage != stageNetwork {
		t.Errorf("it is at stage %s before the opening is closed", s.Stage)
	}

	o.env.Spec.Network.Isolated = new(false)
	if o.apply(t); o.env.Status.Isolated || o.namespace.Labels[labelIsolated] != "" || !syncsPolicies(o) {
		t.Errorf("want no isolation, and policies still synced: %+v", o.namespace)
	}
}
