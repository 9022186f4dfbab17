package main

import (
	"cmp"
	"fmt"
	"strings"
)

const (
	stageNamespace   = "Namespace"
	stageNetwork     = "Network"
	stageExpose      = "Expose"
	stageVCluster    = "VCluster"
	stageCredentials = "Credentials"
	stageJoined      = "Joined"
	stageAddOns      = "AddOns"
	stagePublish     = "Publish"
	stageReady       = "Ready"
)

// status is the part of a VClusterEnvironment's status that the function owns.
type status struct {
	progress
	ObservedGeneration  int64      `json:"observedGeneration"`
	Version             string     `json:"version,omitempty"`
	Endpoint            string     `json:"endpoint,omitempty"`
	CredentialsExpireAt string     `json:"credentialsExpireAt,omitempty"`
	Isolated            bool       `json:"isolated"`
	Published           *published `json:"published,omitempty"`
}

type progress struct {
	Stage   string `json:"stage"`
	Message string `json:"message"`
	Failed  bool   `json:"failed"`
	// unwatched is true if the environment waits for something that is not a composed resource. Crossplane
	// does not call the function again when such an object changes.
	unwatched bool
}

func (o observation) status(current progress, publishing publishState) status {
	at := o.registration.Status.AtProvider
	return status{
		progress: current, ObservedGeneration: o.env.Metadata.Generation, Version: o.installedVersion(),
		Endpoint: at.Endpoint, CredentialsExpireAt: at.CredentialsExpireAt,
		Isolated:  o.isolated() && o.namespace.Annotations[annotationNetworkApplied] != "",
		Published: publishing.published,
	}
}

// nameTaken reports whether a new environment needs the name of an object that it did not create.
// Crossplane would adopt that object, and a namespace may hold someone else's Secrets or an old volume.
func (o observation) nameTaken() (progress, bool) {
	if len(o.composed) > 0 {
		return progress{}, false
	}
	for _, kind := range []string{"Namespace", "ClusterRegistration"} {
		existing, exists := o.sameName[kind]
		if !exists || len(existing.OwnerReferences) == 1 && existing.OwnerReferences[0].UID == o.env.Metadata.UID {
			continue
		}
		p := progress{Stage: stageNamespace, Message: fmt.Sprintf("waiting for the old %s %s to go", kind, existing.Name), unwatched: true}
		if existing.DeletionTimestamp == "" {
			p.Failed, p.Message = true, fmt.Sprintf("%s %s already exists; delete it, or give the vCluster another name", kind, existing.Name)
		}
		return p, true
	}
	return progress{}, false
}

// progress returns the first thing that the environment is still waiting for.
func (o observation) progress(resources map[string]desired, p plan, publishing publishState) progress {
	e, at := o.env, o.registration.Status.AtProvider
	blocked := o.registration.Status.Conditions.get("PodsBlocked").Message
	switch {
	case !o.has(nameNamespace):
		return progress{Stage: stageNamespace, Message: "creating " + e.hostNamespace()}
	case !resources[nameNamespace].ready:
		return progress{Stage: stageNetwork, Message: "waiting for Flotilla's controller to write the NetworkPolicies of " + e.hostNamespace()}
	case o.input.PullSecret != nil && resources[namePullSecret].Kind == "":
		return progress{Stage: stageNamespace, unwatched: true, Message: fmt.Sprintf(
			"waiting for the Secret %s, which the addon copies from its pullSecret; run flotilla doctor", o.input.PullSecret)}
	case o.endpoint() == "":
		return progress{Stage: stageExpose, Message: fmt.Sprintf("waiting for the hub to give the load balancer %s/%s an address",
			e.hostNamespace(), resources[nameLoadBalancer].Metadata.Name)}
	case o.controlPlaneDeleted():
		return progress{Stage: stageVCluster, unwatched: true, Message: joinMessages(
			"its control plane in "+e.hostNamespace()+" was deleted, and is being made again", o.releases[nameVCluster].helmError())}
	case !resources[nameVCluster].ready:
		return progress{Stage: stageVCluster, Message: joinMessages(cmp.Or(o.releases[nameVCluster].helmError(), "installing the chart"), blocked)}
	case !o.registration.isUpToDate(resources[nameRegistration].manifest):
		return progress{Stage: cmp.Or(at.Stage, stageCredentials), Message: "waiting for Flotilla's controller"}
	case at.Stage != stageJoined:
		return progress{Stage: at.Stage, Message: at.Message, Failed: at.Failed}
	case !o.controlPlane.rolledOut():
		return progress{Stage: stageVCluster, Message: joinMessages("waiting for its pod in "+e.hostNamespace()+" to be ready", blocked), unwatched: true}
	case at.Endpoint != o.endpoint():
		return progress{Stage: stageCredentials, Message: joinMessages("moving to "+o.endpoint(), at.Message), Failed: at.Failed}
	}
	if volume, differs := o.volumeProgress(); differs {
		return volume
	}
	if waits, waiting := o.addOnWaits(resources, p.addOns); waiting {
		return progress{Stage: stageAddOns, Message: waits}
	}
	message := "joined, and its add-ons serve"
	switch published := publishing.published; {
	case publishing.waitingFor != "":
		return progress{Stage: stagePublish, Message: publishing.waitingFor, unwatched: true}
	case published != nil && published.Address != "":
		message = joinMessages(message, e.wildcard()+" is served at "+published.Address)
	}
	if expiring := o.registration.Status.Conditions.get("CredentialsExpiring"); expiring.Status == "True" {
		message = joinMessages(message, expiring.Message)
	}
	return progress{Stage: stageReady, Message: message}
}

func (o observation) addOnWaits(resources map[string]desired, addOns []addOn) (string, bool) {
	var waits []string
	checked := resources[nameRegistration].ready
	for _, a := range addOns {
		if message := o.releases[prefixAddOn+a.Name].helmError(); message != "" && !resources[prefixAddOn+a.Name].ready {
			waits = append(waits, a.Name+": "+message)
		} else if checked && !resources[prefixAddOn+a.Name].ready {
			waits = append(waits, a.Name+": installing the chart")
		}
	}
	if !checked {
		waits = append(waits, o.registration.Status.AtProvider.Message)
	}
	return joinMessages(waits...), len(waits) > 0
}

func joinMessages(parts ...string) string { return strings.Trim(strings.Join(parts, "; "), "; ") }
