package workloads

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
)

func readServiceURLs(ctx context.Context, c Cluster, s *corev1.Service) ([]URL, error) {
	urls := serviceURLs(s)
	if len(s.Spec.Selector) == 0 {
		return urls, nil
	}
	pods, err := c.pods(ctx, s.Namespace, labels.SelectorFromSet(s.Spec.Selector))
	if apierrors.IsForbidden(err) || len(pods) > 0 {
		return urls, nil
	}
	for i := range urls {
		urls[i].Note = joined("; ", urls[i].Note, "no pod is behind it")
	}
	return urls, err
}

func serviceURLs(s *corev1.Service) []URL {
	var urls []URL
	for _, port := range s.Spec.Ports {
		at := func(host string) string { return scheme(port) + "://" + net.JoinHostPort(host, fmt.Sprint(port.Port)) }
		for _, address := range s.Status.LoadBalancer.Ingress {
			urls = append(urls, URL{URL: at(cmp.Or(address.Hostname, address.IP)), Published: true})
		}
		if len(s.Status.LoadBalancer.Ingress) > 0 {
			continue
		}
		inside := URL{URL: at(s.Name + "." + s.Namespace + ".svc"), Internal: true}
		switch s.Spec.Type {
		case corev1.ServiceTypeLoadBalancer:
			inside.Note = "its load balancer has no address yet"
		case corev1.ServiceTypeNodePort:
			inside.Note = fmt.Sprintf("from outside, use port %d of any node", port.NodePort)
		}
		urls = append(urls, inside)
	}
	return urls
}

// scheme guesses a port's URL scheme from its protocol and appProtocol, then its name, then its number.
func scheme(port corev1.ServicePort) string {
	declared, _, _ := strings.Cut(port.Name, "-")
	if port.AppProtocol != nil {
		declared = *port.AppProtocol
	}
	switch {
	case !isTCP(port.Protocol):
		return strings.ToLower(string(port.Protocol))
	case declared == "http" || declared == "https":
		return declared
	case port.Port == 443 || port.Port == 8443:
		return "https"
	case port.Port == 80 || port.Port == 8080:
		return "http"
	}
	return "tcp"
}

func readIngressURLs(_ context.Context, _ Cluster, ingress *networkingv1.Ingress) ([]URL, error) {
	return ingressURLs(ingress), nil
}

func ingressURLs(ingress *networkingv1.Ingress) []URL {
	var address string
	if given := ingress.Status.LoadBalancer.Ingress; len(given) > 0 {
		if address = cmp.Or(given[0].Hostname, given[0].IP); strings.Contains(address, ":") {
			address = "[" + address + "]"
		}
	}
	rules := ingress.Spec.Rules
	if len(rules) == 0 {
		rules = []networkingv1.IngressRule{{}} // Its default backend takes every request.
	}
	var urls []URL
	for _, rule := range rules {
		host := cmp.Or(rule.Host, address)
		if host == "" {
			urls = append(urls, URL{Note: "its Ingress has no host, and no address yet"})
			continue
		}
		base := "http://" + host
		if slices.ContainsFunc(ingress.Spec.TLS, func(tls networkingv1.IngressTLS) bool { return covers(tls, rule.Host) }) {
			base = "https://" + host
		}
		at := func(path string) URL {
			if address == "" {
				// This is true of every Ingress in a vCluster that has no ingress controller of its own.
				return URL{URL: base + path, Note: notPublished + "no ingress controller has taken " + host + path}
			}
			return URL{URL: base + path, Published: true}
		}
		if rule.HTTP == nil {
			urls = append(urls, at(""))
			continue
		}
		for _, path := range rule.HTTP.Paths {
			urls = append(urls, at(path.Path))
		}
	}
	return urls
}

func covers(tls networkingv1.IngressTLS, host string) bool {
	_, domain, _ := strings.Cut(host, ".")
	return len(tls.Hosts) == 0 || slices.Contains(tls.Hosts, host) || slices.Contains(tls.Hosts, "*."+domain)
}
