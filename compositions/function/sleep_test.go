package main

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// applyIn is like apply, with the phase that the controller has written on the registration.
func (o *observation) applyIn(t *testing.T, phase string) (map[string]desired, status) {
	t.Helper()
	annotate := func() {
		o.registration.Metadata.Annotations[annotationSleepState] = `{"phase":"` + phase + `","until":"2030-01-07T06:00:00Z"}`
	}
	annotate()
	o.apply(t)
	annotate()
	return o.mustCompose(t)
}

func sleepingObservation(t *testing.T) *observation {
	o := new(newObservation())
	o.becomeReady(t)
	o.applyIn(t, stageFallingAsleep)
	o.controlPlane.Status.Replicas, o.controlPlane.Status.UpdatedReplicas, o.controlPlane.Status.ReadyReplicas = 0, 0, 0
	o.registration.Status.Conditions, o.registration.Status.AtProvider.PassedChecks = nil, nil
	return o
}

func isPaused(d desired) bool { return d.Metadata.Annotations[annotationPaused] == "true" }

func TestSleepPausesTheAddOnsAndChangesNoSpec(t *testing.T) {
	awake := newObservation()
	awake.becomeReady(t)
	before, _ := awake.mustCompose(t)
	resources, s := sleepingObservation(t).applyIn(t, stageAsleep)
	if want := (progress{Stage: stageAsleep, Message: "asleep until 2030-01-07T06:00:00Z, unless a rollout needs it sooner"}); s.progress != want {
		t.Errorf("the progress is %+v, want %+v", s.progress, want)
	}
	for _, name := range []string{nameVCluster, "addon-knative", "addon-ingress"} {
		if diff := cmp.Diff(before[name].Spec, resources[name].Spec); diff != "" || isPaused(resources[name]) != (name != nameVCluster) {
			t.Errorf("%s has the annotations %v, and this change:\n%s", name, resources[name].Metadata.Annotations, diff)
		}
	}
}

func TestAnEditOfASleepingVClusterIsDoneOnceHelmHasIt(t *testing.T) {
	o := sleepingObservation(t)
	o.env.Spec.Version = "0.37.0"
	if _, s := o.applyIn(t, stageAsleep); s.Stage != stageVCluster || s.Message != "installing the chart; it stays asleep" {
		t.Errorf("before the upgrade, the progress is %+v", s.progress)
	}
	o.deploy(nameVCluster)
	if _, s := o.applyIn(t, stageAsleep); s.Stage != stageAsleep || s.Version != "0.37.0" {
		t.Errorf("after the upgrade, the status is %+v", s)
	}
}

func TestEditsOfAddOnsWaitUntilItRuns(t *testing.T) {
	o := sleepingObservation(t)
	o.input.AddOns = append(o.input.AddOns, addOn{Name: "extra"})
	o.env.Spec.AddOns = map[string]addOnChoice{"knative": {Enabled: new(false)}, "extra": {}}
	for _, phase := range []string{stageAsleep, stageWaking} {
		resources, s := o.applyIn(t, phase)
		if _, added := resources["addon-extra"]; added || !isPaused(resources["addon-knative"]) || s.Stage != phase {
			t.Fatalf("in the phase %s, the stage is %s and the resources are %v", phase, s.Stage, o.composed)
		}
	}
	o.controlPlane.Status.Replicas, o.controlPlane.Status.UpdatedReplicas, o.controlPlane.Status.ReadyReplicas = 1, 1, 1
	resources, _ := o.mustCompose(t)
	if knative, kept := resources["addon-knative"]; !kept || isPaused(knative) {
		t.Fatalf("provider-helm could never delete the Release, unless it is resumed first: %+v", knative.Metadata)
	}
	resources, s := o.applyIn(t, stageWaking)
	_, kept := resources["addon-knative"]
	if _, added := resources["addon-extra"]; kept || !added || s.Stage != stageWaking {
		t.Errorf("once it runs, the stage is %s; knative is kept: %t; extra is added: %t", s.Stage, kept, added)
	}
}

func TestItSaysWhyItCouldNotFallAsleep(t *testing.T) {
	o := newObservation()
	o.becomeReady(t)
	o.registration.Metadata.Annotations[annotationSleepState] = `{"phase":"Awake","problem":"no chart"}`
	if _, s := o.mustCompose(t); s.Stage != stageReady || !strings.HasSuffix(s.Message, "could not fall asleep, and will try again: no chart") {
		t.Errorf("the progress is %+v", s.progress)
	}
}
