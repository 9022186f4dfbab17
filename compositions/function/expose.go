package main

import (
	"cmp"
	"fmt"
	"net"
)

const (
	exposeLoadBalancer = "LoadBalancer"
	exposeIngress      = "Ingress"
	httpsPort          = 443
)

// serviceHost returns the DNS name of the chart's own Service inside the hub.
func (e environment) serviceHost() string { return e.name() + "." + e.hostNamespace() + ".svc" }

func (e environment) proxied() bool {
	return e.Spec.Expose == exposeLoadBalancer || e.Spec.Expose == exposeIngress
}

func (o observation) port() int32 {
	if o.env.Spec.Expose != exposeLoadBalancer {
		return httpsPort
	}
	return cmp.Or(o.env.Spec.Port, o.input.LoadBalancerPort, httpsPort)
}

// endpoint returns the URL at which the API server should be reached. It is empty while the load balancer
// has no address.
func (o observation) endpoint() string {
	host := o.env.serviceHost()
	if o.env.proxied() {
		host = cmp.Or(o.env.Spec.Host, o.loadBalancer.address())
	}
	if host == "" {
		return ""
	}
	return "https://" + net.JoinHostPort(host, fmt.Sprint(o.port()))
}

// installedEndpoint returns the endpoint that the vCluster's current certificate covers.
func (o observation) installedEndpoint() string {
	server, _ := lookup(o.releases[nameVCluster].Spec.ForProvider.Values, "exportKubeConfig", "server").(string)
	return server
}

// loadBalancerService returns the Service that exposes the API server. We compose it instead of using the
// chart's, so that its address is known before vCluster creates its certificate and kubeconfig, and
// vCluster need not restart.
func (o observation) loadBalancerService() manifest {
	e, annotations := o.env, map[string]string{}
	if e.Spec.Host != "" && net.ParseIP(e.Spec.Host) == nil && o.ownsDNSName() {
		annotations[annotationExternalDNS] = e.Spec.Host
	}
	spec := serviceSpec{exposeLoadBalancer, map[string]string{"app": "vcluster", "release": e.name()}, []servicePort{{"https", o.port(), 8443}}}
	return spec.manifest(metadata{Namespace: e.hostNamespace(), Name: e.name() + "-external", Annotations: mergedStrings(annotations, o.input.LoadBalancerAnnotations)})
}

// ingress returns the Ingress of the API server. It passes TLS through, because client certificates must
// reach the API server.
func (o observation) ingress() manifest {
	e, annotations := o.env, map[string]string{
		"nginx.ingress.kubernetes.io/ssl-passthrough":  "true",
		"nginx.ingress.kubernetes.io/backend-protocol": "HTTPS",
	}
	spec := ingressTo(e.name(), "https", e.Spec.Host, o.input.IngressClass)
	return spec.manifest(metadata{Namespace: e.hostNamespace(), Name: e.name(), Annotations: mergedStrings(annotations, o.input.IngressAnnotations)})
}
