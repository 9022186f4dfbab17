package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// The names of composed resources. The controller takes an environment down in
// an order that it reads from them.
const (
	nameNamespace      = "namespace"
	nameVCluster       = "vcluster"
	nameProviderConfig = "provider-config"
	nameRegistration   = "registration"
	prefixAddOn        = "addon-"
)

const (
	stageNamespace = "Namespace"
	stageVCluster  = "VCluster"
	stageJoined    = "Joined"
	stageAddOns    = "AddOns"
	stageReady     = "Ready"
)

// A world is what one composition is decided from.
type world struct {
	input input
	env   environment
	// composed are the resources that the environment has, by name.
	composed map[string]observed
	// rivals are objects that already have a name which the environment needs,
	// by their kind.
	rivals map[string]observed
}

func (w world) has(name string) bool {
	_, ok := w.composed[name]
	return ok
}

type desired struct {
	manifest
	ready bool
}

// compose returns the resources that an environment should have by now, and its
// status. Crossplane deletes a resource that is left out, so one that exists is
// always kept, whatever becomes of what it waited for.
func compose(w world) (map[string]desired, status) {
	resources := map[string]desired{}
	if s, taken := w.refusal(); taken {
		return resources, s
	}
	add := func(name string, due bool, m manifest, ready bool) {
		if due || w.has(name) {
			resources[name] = desired{m, ready}
		}
	}
	joining := w.composed[nameRegistration]
	at := joining.Status.AtProvider
	add(nameNamespace, true, namespace(w.env), w.has(nameNamespace))
	add(nameRegistration, true, registration(w.env, w.input.AddOns), joining.ready())
	add(nameProviderConfig, true, providerConfig(w.env), w.has(nameProviderConfig))
	add(nameVCluster, w.has(nameNamespace), vclusterRelease(w.env, w.input), w.composed[nameVCluster].ready())
	for _, a := range w.input.AddOns {
		waiting := slices.ContainsFunc(a.After, func(name string) bool { return !slices.Contains(at.PassedChecks, name) })
		add(prefixAddOn+a.Name, at.Stage == stageJoined && !waiting, addOnRelease(w.env, a), slices.Contains(at.PassedChecks, a.Name))
	}
	return resources, w.status()
}

// refusal keeps a new environment from adopting what it did not create, as
// Crossplane would: a namespace may hold anyone's Secrets, or an old volume.
func (w world) refusal() (status, bool) {
	if len(w.composed) > 0 {
		return status{}, false
	}
	for _, kind := range []string{"Namespace", "ClusterRegistration"} {
		rival, exists := w.rivals[kind]
		if !exists || len(rival.Metadata.OwnerReferences) == 1 && rival.Metadata.OwnerReferences[0].UID == w.env.Metadata.UID {
			continue
		}
		s := w.at(stageNamespace, fmt.Sprintf("waiting for the old %s %s to go", kind, rival.Metadata.Name))
		if rival.Metadata.DeletionTimestamp == "" {
			s.Failed = true
			s.Message = fmt.Sprintf("%s %s already exists; delete it, or give the vCluster another name", kind, rival.Metadata.Name)
		}
		return s, true
	}
	return status{}, false
}

func (w world) at(stage, message string) status {
	return status{ObservedGeneration: w.env.Metadata.Generation, Stage: stage, Message: message}
}

func (w world) status() status {
	joining := w.composed[nameRegistration]
	at := joining.Status.AtProvider
	switch {
	case !w.has(nameNamespace):
		return w.at(stageNamespace, "creating "+w.env.hostNamespace())
	case at.Stage != stageJoined && !at.Failed && !w.composed[nameVCluster].ready():
		return w.at(stageVCluster, cmp.Or(helmError(w.composed[nameVCluster]), "installing the chart"))
	case !w.registrationIsCurrent():
		return w.at(cmp.Or(at.Stage, "Credentials"), "waiting for Flotilla's controller")
	case at.Stage != stageJoined:
		s := w.at(at.Stage, at.Message)
		s.Failed = at.Failed
		return s
	case !joining.ready():
		return w.at(stageAddOns, strings.Join(append(w.addOnErrors(), at.Message), "; "))
	}
	return w.at(stageReady, "joined, and its add-ons serve")
}

// registrationIsCurrent reports whether the registration's status is about the
// spec that is being asked for. A step must not go on while the cluster still
// has its old set or labels.
func (w world) registrationIsCurrent() bool {
	joining := w.composed[nameRegistration]
	want := registration(w.env, w.input.AddOns).Spec.(registrationSpec).ForProvider
	have := joining.Spec.ForProvider
	return w.has(nameRegistration) && joining.Status.ObservedGeneration == joining.Metadata.Generation &&
		have.ClusterSet == want.ClusterSet && maps.Equal(have.Labels, want.Labels) && have.joinLimits == want.joinLimits
}

func (w world) addOnErrors() []string {
	var errors []string
	for _, a := range w.input.AddOns {
		if message := helmError(w.composed[prefixAddOn+a.Name]); message != "" {
			errors = append(errors, a.Name+": "+message)
		}
	}
	return errors
}

func helmError(release observed) string {
	if synced := release.condition("Synced"); synced.Status == "False" {
		return synced.Message
	}
	return ""
}
