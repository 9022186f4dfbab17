package main

import (
	"errors"
	"fmt"
	"slices"

	"golang.org/x/mod/semver"
)

const (
	viaIngress      = "Ingress"
	viaGateway      = "Gateway"
	viaLoadBalancer = "LoadBalancer"

	addOnKnative      = "knative-serving"
	addOnTraefik      = "traefik"
	addOnIstioGateway = "istio-gateway"

	// traefikTLSSince is the first version of our Traefik chart with the value tlsSecret.
	traefikTLSSince = "v0.4.0"
	traefikTLSPort  = 8443

	// hostTemplate puts a Service's name and namespace in one DNS label, because the wildcard of an
	// Ingress or a certificate covers only one.
	hostTemplate = "{{.Name}}-{{.Namespace}}.{{.Domain}}"
)

type publishSpec struct {
	Via       string     `json:"via"`
	TLSSecret *reference `json:"tlsSecret"`
}

// An innerIngress is the add-on that routes requests to Knative Services inside a vCluster.
type innerIngress struct {
	namespace string
	podLabels map[string]string
	port      int32
}

// A publication routes the requests for a vCluster's domain from the hub to the vCluster's inner ingress.
type publication struct {
	publishSpec
	ingress innerIngress
	scheme  string
}

func (e environment) wildcard() string { return "*." + e.domain() }

func (p publication) terminatesTLSInside() bool {
	return p.Via == viaLoadBalancer && p.TLSSecret != nil
}

func (p publication) pods() *publishedPods {
	pods := &publishedPods{Ports: []int32{p.ingress.port}, Labels: mergedStrings(p.ingress.podLabels, map[string]string{"vcluster.loft.sh/namespace": p.ingress.namespace})}
	if p.terminatesTLSInside() {
		pods.Ports = append(pods.Ports, traefikTLSPort)
	}
	return pods
}

// publication returns nil for an environment that is not published.
func (o observation) publication(addOns []addOn) (*publication, error) {
	if o.env.Spec.Publish == nil {
		return nil, nil
	}
	p, on := &publication{publishSpec: *o.env.Spec.Publish, scheme: "http"}, newCatalogue(addOns...)
	_, hasKnative := on[addOnKnative]
	traefik, hasTraefik := on[addOnTraefik]
	istio, hasIstio := on[addOnIstioGateway]
	switch {
	case !hasKnative || !hasTraefik && !hasIstio:
		return nil, errors.New("publish: it needs the add-on knative-serving, and traefik or istio; turn them on, or remove publish")
	case p.Via == viaGateway && o.input.Gateway == nil:
		return nil, errors.New("publish.via: this vCluster's CompositionRevision names no Gateway; set the addon parameter gateway, " +
			"and move a vCluster that exists to the new revision, or publish via Ingress")
	case p.terminatesTLSInside() && (hasIstio || semver.Compare("v"+traefik.Chart.Version, traefikTLSSince) < 0):
		return nil, fmt.Errorf("publish.tlsSecret: behind a load balancer, only the add-on traefik from %s on can serve it; "+
			"use that, or publish via Ingress", traefikTLSSince[1:])
	case hasIstio: // With Istio on, Knative routes only through Istio.
		p.ingress = innerIngress{istio.Namespace, map[string]string{"app": "istio-ingressgateway"}, 80}
	default:
		p.ingress = innerIngress{traefik.Namespace, map[string]string{"app.kubernetes.io/name": "traefik"}, 8000}
	}
	if p.TLSSecret != nil || p.Via == viaGateway && o.gateway.servesHTTPS(o.env.wildcard()) {
		p.scheme = "https"
	}
	return p, nil
}

// configured returns the add-ons with the values that make the URLs in Knative's status match the publication.
func (p *publication) configured(addOns []addOn) []addOn {
	if p == nil {
		return addOns
	}
	values := map[string]tree{addOnKnative: nested(tree{"domain-template": hostTemplate, "default-external-scheme": p.scheme}, "config", "network")}
	if p.terminatesTLSInside() {
		values[addOnTraefik] = tree{"tlsSecret": p.TLSSecret.Name}
	}
	addOns = slices.Clone(addOns)
	for i, a := range addOns {
		addOns[i].Chart.Values = merged(values[a.Name], a.Chart.Values)
	}
	return addOns
}

// publishResources returns, by name, the resources on the hub that serve a publication.
func (o observation) publishResources(p *publication) map[string]manifest {
	if p == nil {
		return nil
	}
	e := o.env
	meta := metadata{Namespace: e.hostNamespace(), Name: e.name() + "-published"}
	annotated := meta
	annotated.Annotations = o.input.PublishAnnotations
	service := serviceSpec{Type: "ClusterIP", Selector: p.pods().Labels, Ports: []servicePort{{"http", 80, p.ingress.port}}}
	resources := map[string]manifest{}
	switch p.Via {
	case viaIngress:
		spec := ingressTo(meta.Name, "http", e.wildcard(), o.input.IngressClass)
		if p.TLSSecret != nil {
			spec.TLS = []ingressTLS{{Hosts: []string{e.wildcard()}, SecretName: meta.Name}}
			if copied, exists := o.secretCopy(nameTLSSecret, meta.Name, secretTypeTLS); exists {
				resources[nameTLSSecret] = copied
			}
		}
		resources[namePublishedIngress] = spec.manifest(annotated)
	case viaGateway:
		resources[namePublishedRoute] = httpRoute(annotated, *o.input.Gateway, e.wildcard(), meta.Name)
	case viaLoadBalancer:
		service.Type = viaLoadBalancer
		meta.Annotations = mergedStrings(map[string]string{annotationExternalDNS: e.wildcard()}, o.input.PublishAnnotations)
		if p.terminatesTLSInside() {
			service.Ports = append(service.Ports, servicePort{"https", 443, traefikTLSPort})
		}
	}
	resources[namePublishedService] = service.manifest(meta)
	return resources
}
