package main

import (
	"errors"
	"strings"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
)

// The keys under which the function requires objects. Most keys are simply the object's kind.
const (
	kindAddOn          = "VClusterAddOn"
	kindClaim          = "PersistentVolumeClaim"
	kindGateway        = "Gateway"
	requiredHosts      = "hosts"
	requiredGatewayAPI = "gateway-api"
)

// requirements returns the objects that the function needs in addition to the composed resources.
func requirements(o observation, supplied map[string]*fnv1.Resources) *fnv1.Requirements {
	byName := func(apiVersion, kind string, namespace *string, name string) *fnv1.ResourceSelector {
		return &fnv1.ResourceSelector{ApiVersion: apiVersion, Kind: kind, Namespace: namespace, Match: &fnv1.ResourceSelector_MatchName{MatchName: name}}
	}
	byLabels := func(apiVersion, kind string, namespace *string, labels map[string]string) *fnv1.ResourceSelector {
		return &fnv1.ResourceSelector{ApiVersion: apiVersion, Kind: kind, Namespace: namespace, Match: &fnv1.ResourceSelector_MatchLabels{
			MatchLabels: &fnv1.MatchLabels{Labels: labels},
		}}
	}
	e, required := o.env, map[string]*fnv1.ResourceSelector{}
	for _, selector := range []*fnv1.ResourceSelector{
		byName("v1", "Namespace", nil, e.hostNamespace()),
		byName(flotillaAPI, "ClusterRegistration", nil, e.name()),
		byName("apps/v1", "StatefulSet", new(e.hostNamespace()), e.name()),
		byName("apps/v1", "Deployment", new(e.hostNamespace()), e.name()),
		byLabels("v1", kindClaim, new(e.hostNamespace()), map[string]string{"app": "vcluster", "release": e.name()}),
		byLabels(flotillaAPI, kindAddOn, nil, nil),
	} {
		required[selector.GetKind()] = selector
	}
	if len(o.hosts()) > 0 {
		required[requiredHosts] = byLabels("v1", "Namespace", nil, map[string]string{labelHasHosts: "true"})
	}
	if pull := o.input.PullSecret; pull != nil {
		required[namePullSecret] = byName("v1", "Secret", &pull.Namespace, pull.Name)
	}
	publish := e.Spec.Publish
	if publish != nil && publish.TLSSecret != nil {
		required[nameTLSSecret] = byName("v1", "Secret", &publish.TLSSecret.Namespace, publish.TLSSecret.Name)
	}
	if g := o.input.Gateway; g != nil && publish != nil && publish.Via == viaGateway {
		// Requiring a kind that the hub does not serve would fail the whole composition, so check for the CRD first.
		required[requiredGatewayAPI] = byName("apiextensions.k8s.io/v1", "CustomResourceDefinition", nil, httpRouteCRD)
		if len(supplied[requiredGatewayAPI].GetItems()) > 0 {
			required[kindGateway] = byName(gatewayAPI, kindGateway, &g.Namespace, g.Name)
		}
	}
	return &fnv1.Requirements{Resources: required}
}

// observe decodes a request.
func observe(req *fnv1.RunFunctionRequest) (observation, error) {
	o := observation{releases: map[string]release{}, sameName: map[string]metadata{}, sourceSecrets: map[string]secret{}, copiedSecrets: map[string]secret{}}
	errs := []error{convert(req.GetInput().AsMap(), &o.input)}
	read := func(r *fnv1.Resource, into any) { errs = append(errs, convert(r.GetResource().AsMap(), into)) }
	readMetadata := func(r *fnv1.Resource) metadata {
		var object struct {
			Metadata metadata `json:"metadata"`
		}
		read(r, &object)
		return object.Metadata
	}
	readSecret := func(r *fnv1.Resource) (s secret) {
		read(r, &s)
		return s
	}

	read(req.GetObserved().GetComposite(), &o.env)
	for name, r := range req.GetObserved().GetResources() {
		o.composed = append(o.composed, name)
		switch {
		case name == nameRegistration:
			read(r, &o.registration)
		case name == nameNamespace:
			o.namespace = readMetadata(r)
		case name == namePullSecret || name == nameTLSSecret:
			o.copiedSecrets[name] = readSecret(r)
		case name == namePublishedService:
			read(r, &o.publishedService)
		case name == namePublishedIngress:
			read(r, &o.publishedIngress)
		case name == namePublishedRoute:
			read(r, &o.publishedRoute)
		case name == nameLoadBalancer:
			read(r, &o.loadBalancer)
		case name == nameVCluster || strings.HasPrefix(name, prefixAddOn):
			var observed release
			read(r, &observed)
			o.releases[name] = observed
		}
	}
	for kind, found := range req.GetRequiredResources() {
		for _, r := range found.GetItems() {
			switch kind {
			case "StatefulSet", "Deployment":
				if o.has(nameVCluster) { // Otherwise the workload belongs to someone else.
					read(r, &o.controlPlane)
				}
			case kindClaim:
				var c claim
				read(r, &c)
				o.claims = append(o.claims, c)
			case kindAddOn:
				var entry struct {
					Metadata metadata `json:"metadata"`
					Spec     addOn    `json:"spec"`
				}
				read(r, &entry)
				entry.Spec.Name = entry.Metadata.Name
				o.customAddOns = append(o.customAddOns, entry.Spec)
			case requiredHosts:
				o.namespacesWithHosts = append(o.namespacesWithHosts, readMetadata(r))
			case namePullSecret, nameTLSSecret:
				o.sourceSecrets[kind] = readSecret(r)
			case kindGateway:
				read(r, &o.gateway)
			case "Namespace", "ClusterRegistration":
				o.sameName[kind] = readMetadata(r)
			}
		}
	}
	return o, errors.Join(errs...)
}
