package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
)

// The controller decides when a vCluster sleeps, scales it, and records the phase in annotationSleepState on the
// registration. api/v1alpha1 documents them. The function reports the phase, and keeps provider-helm away from
// the add-ons.
const (
	annotationSleepState = "flotilla.oam.dev/sleep-state"
	annotationPaused     = "crossplane.io/paused"

	stageFallingAsleep = "FallingAsleep"
	stageAsleep        = "Asleep"
	stageWaking        = "Waking"
)

type sleepState struct {
	Phase   string `json:"phase"`
	Until   string `json:"until"`
	Problem string `json:"problem"`
}

func (o observation) sleepState() (s sleepState) {
	_ = json.Unmarshal([]byte(o.registration.Metadata.Annotations[annotationSleepState]), &s) // Without the annotation, it has never slept.
	return s
}

func isDormant(stage string) bool {
	return stage == stageFallingAsleep || stage == stageAsleep || stage == stageWaking
}

// addOnsPaused reports whether provider-helm cannot reach the vCluster, because it sleeps or has not started yet.
func (o observation) addOnsPaused() bool {
	phase := o.sleepState().Phase
	return isDormant(phase) && (phase != stageWaking || o.controlPlane.Status.ReadyReplicas == 0)
}

// withSleep returns the resources of a vCluster that may sleep. While it does, the add-ons' Releases are paused
// as they are, and edits of them wait.
func (o observation) withSleep(resources map[string]desired) map[string]desired {
	paused := o.addOnsPaused()
	for name := range resources {
		if paused && strings.HasPrefix(name, prefixAddOn) && !o.has(name) {
			delete(resources, name)
		}
	}
	for name, r := range o.releases {
		_, wanted := resources[name]
		// A paused Release cannot be deleted, so one that is no longer wanted is resumed first.
		if strings.HasPrefix(name, prefixAddOn) && (paused || !wanted && r.Metadata.Annotations[annotationPaused] != "") {
			resources[name] = r.withSpec(r.Spec, r.Metadata.Name, strings.TrimPrefix(name, prefixAddOn), o.now)
			if paused {
				resources[name].Metadata.Annotations[annotationPaused] = "true"
			}
		}
	}
	// Scaling upgrades the release too, and provider-helm must check the result at once.
	if r := o.releases[nameVCluster]; o.has(nameVCluster) && o.sleepState().Phase != "" && !r.Status.Conditions.ready() {
		resources[nameVCluster].Metadata.Annotations[annotationSeenRevision] = fmt.Sprint(r.Status.AtProvider.Revision)
	}
	return resources
}

// sleepProgress returns the progress of a vCluster that may sleep, given the progress that it would have if awake.
func (o observation) sleepProgress(awake progress, resources map[string]desired) progress {
	state, helmError := o.sleepState(), o.releases[nameVCluster].helmError()
	switch state.Phase {
	case stageFallingAsleep:
		return progress{Stage: stageFallingAsleep, Message: cmp.Or(helmError, "waiting for its pods in "+o.env.hostNamespace()+" to stop")}
	case stageAsleep:
		// An edit is applied as far as that is possible without pods.
		registered := o.registration.isUpToDate(resources[nameRegistration].manifest) && o.registration.Status.AtProvider.Stage == stageJoined
		if !resources[nameNamespace].ready || !resources[nameVCluster].ready || !registered || o.controlPlaneDeleted() {
			awake.Message = joinMessages(awake.Message, "it stays asleep")
			return awake
		}
		if state.Until == "" {
			return progress{Stage: stageAsleep, Message: "asleep until a rollout needs it, or you run flotilla cluster wake " + o.env.name()}
		}
		return progress{Stage: stageAsleep, Message: "asleep until " + state.Until + ", unless a rollout needs it sooner"}
	case stageWaking:
		if awake.Stage != stageReady && !awake.Failed {
			if !resources[nameVCluster].ready && helmError == "" {
				awake.Message = "starting its control plane"
			}
			// The control plane is not watched, and the add-ons are resumed once it runs.
			awake.Stage, awake.unwatched = stageWaking, awake.unwatched || o.addOnsPaused()
		}
	}
	if state.Problem != "" {
		awake.Message = joinMessages(awake.Message, "it could not fall asleep, and will try again: "+state.Problem)
	}
	return awake
}
