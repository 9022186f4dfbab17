package main

import (
	"cmp"
	"maps"
)

// This file has the Services and Ingresses that route to a vCluster's API server and to its Knative Services.

const annotationExternalDNS = "external-dns.alpha.kubernetes.io/hostname"

// A loadBalancer is an observed Service of type LoadBalancer, or an observed Ingress.
type loadBalancer struct {
	Metadata metadata `json:"metadata"`
	Status   struct {
		LoadBalancer struct {
			Ingress []struct {
				Hostname string `json:"hostname"`
				IP       string `json:"ip"`
			} `json:"ingress"`
		} `json:"loadBalancer"`
	} `json:"status"`
}

// address is empty until the hub has assigned one.
func (l loadBalancer) address() string {
	addresses := l.Status.LoadBalancer.Ingress
	if len(addresses) == 0 {
		return ""
	}
	return cmp.Or(addresses[0].Hostname, addresses[0].IP)
}

type servicePort struct {
	Name       string `json:"name"`
	Port       int32  `json:"port,omitempty"`
	TargetPort int32  `json:"targetPort,omitempty"`
}

type serviceSpec struct {
	Type     string            `json:"type"`
	Selector map[string]string `json:"selector"`
	Ports    []servicePort     `json:"ports"`
}

func (s serviceSpec) manifest(meta metadata) manifest {
	return manifest{APIVersion: "v1", Kind: "Service", Metadata: meta, Spec: s}
}

type ingressPath struct {
	Path     string `json:"path"`
	PathType string `json:"pathType"`
	Backend  struct {
		Service struct {
			Name string      `json:"name"`
			Port servicePort `json:"port"`
		} `json:"service"`
	} `json:"backend"`
}

type ingressRule struct {
	Host string `json:"host"`
	HTTP struct {
		Paths []ingressPath `json:"paths"`
	} `json:"http"`
}

type ingressTLS struct {
	Hosts      []string `json:"hosts"`
	SecretName string   `json:"secretName"`
}

type ingressSpec struct {
	Class string        `json:"ingressClassName,omitempty"`
	Rules []ingressRule `json:"rules"`
	TLS   []ingressTLS  `json:"tls,omitempty"`
}

// ingressTo sends all of a host's requests to a named port of a Service.
func ingressTo(service, port, host, class string) ingressSpec {
	path := ingressPath{Path: "/", PathType: "Prefix"}
	path.Backend.Service.Name, path.Backend.Service.Port.Name = service, port
	rule := ingressRule{Host: host}
	rule.HTTP.Paths = []ingressPath{path}
	return ingressSpec{Class: class, Rules: []ingressRule{rule}}
}

func (s ingressSpec) manifest(meta metadata) manifest {
	return manifest{APIVersion: "networking.k8s.io/v1", Kind: "Ingress", Metadata: meta, Spec: s}
}

// mergedStrings merges two maps of labels or annotations. The second takes precedence.
func mergedStrings(below, above map[string]string) map[string]string {
	result := map[string]string{}
	maps.Copy(result, below)
	maps.Copy(result, above)
	return result
}
