package workloads

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/oam-dev/kubevela/pkg/oam"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/flotilla-oam/flotilla/internal/fleet/gateway"
)

// A Target is what one local port can be forwarded to.
type Target struct {
	// Ref is the Service or Knative Service that answers.
	Ref
	Component, Tag, Scheme string
	// Host is what a Knative Service's ingress knows it by. It is empty for any other.
	Host string
	// Via has the pods to connect to: the Service itself, or Knative's ingress.
	Via ServicePort
}

// A ServicePort is one port of a Service.
type ServicePort struct {
	Namespace, Name string
	Port            int32
}

// An unforwardable error ends a sentence about an object, to say why no port can lead to it.
type unforwardable string

func (u unforwardable) Error() string { return string(u) }

// Targets reads objects of the kinds that have URLs, of one component unless that is empty.
// Each of the remarks says why an object has no target.
func (c Cluster) Targets(ctx context.Context, refs []Ref, component string) (targets []Target, remarks []string, _ error) {
	for _, ref := range refs {
		live, err := c.get(ctx, ref)
		switch {
		case err != nil:
			return nil, nil, gateway.ExplainError(c.Name, err)
		case live == nil:
			remarks = append(remarks, ref.String()+" does not exist")
			continue
		case component != "" && live.GetLabels()[oam.LabelAppComponent] != component:
			continue
		}
		found, err := kinds[ref.Kind].targets(ctx, c, live)
		if why, is := errors.AsType[unforwardable](err); is {
			remarks = append(remarks, fmt.Sprint(ref, " ", why))
		} else if err != nil {
			return nil, nil, gateway.ExplainError(c.Name, err)
		}
		for _, t := range found {
			t.Component = live.GetLabels()[oam.LabelAppComponent]
			// An Ingress leads to Services that the Application usually has too.
			if !slices.ContainsFunc(targets, func(other Target) bool { return other.Via == t.Via && other.Host == t.Host }) {
				targets = append(targets, t)
			}
		}
	}
	return targets, remarks, nil
}

func readServiceTargets(_ context.Context, _ Cluster, s *corev1.Service) ([]Target, error) {
	if len(s.Spec.Selector) == 0 {
		return nil, unforwardable("selects no pods, and a port can only be forwarded to a pod")
	}
	var targets []Target
	for _, port := range s.Spec.Ports {
		if isTCP(port.Protocol) {
			targets = append(targets, Target{Ref: Ref{serviceKind, s.Namespace, s.Name}, Scheme: scheme(port), Via: ServicePort{s.Namespace, s.Name, port.Port}})
		}
	}
	if len(targets) == 0 {
		return nil, unforwardable("has no TCP port, and Kubernetes forwards no other")
	}
	return targets, nil
}

func isTCP(protocol corev1.Protocol) bool { return protocol == "" || protocol == corev1.ProtocolTCP }

// readIngressTargets returns those of the Services behind an Ingress, since nothing may serve the Ingress itself.
func readIngressTargets(ctx context.Context, c Cluster, ingress *networkingv1.Ingress) ([]Target, error) {
	var backends []networkingv1.IngressBackend
	if ingress.Spec.DefaultBackend != nil {
		backends = append(backends, *ingress.Spec.DefaultBackend)
	}
	for _, rule := range ingress.Spec.Rules {
		if rule.HTTP != nil {
			for _, path := range rule.HTTP.Paths {
				backends = append(backends, path.Backend)
			}
		}
	}
	var targets []Target
	for _, backend := range backends {
		if backend.Service == nil {
			continue
		}
		service, err := c.api.CoreV1().Services(ingress.Namespace).Get(ctx, backend.Service.Name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			continue
		} else if err != nil {
			return nil, err
		}
		found, _ := readServiceTargets(ctx, c, service) // Its error only says that there is none.
		targets = append(targets, found...)
	}
	if len(targets) == 0 {
		return nil, unforwardable("leads to no Service that selects pods")
	}
	return targets, nil
}

var knativeIngresses = schema.GroupVersionResource{Group: "networking.internal.knative.dev", Version: "v1alpha1", Resource: "ingresses"}

// A knativeIngress is where Traefik, Istio or Kourier says which of its Services takes a Knative Service's requests.
type knativeIngress struct {
	Status struct {
		Public  knativeBalancer `json:"publicLoadBalancer"`
		Private knativeBalancer `json:"privateLoadBalancer"`
	} `json:"status"`
}

type knativeBalancer struct {
	Ingress []struct {
		DomainInternal string `json:"domainInternal"`
	} `json:"ingress"`
}

func (b knativeBalancer) service() (ServicePort, bool) {
	for _, ingress := range b.Ingress {
		if labels := strings.Split(ingress.DomainInternal, "."); len(labels) > 2 && labels[2] == "svc" {
			return ServicePort{Namespace: labels[1], Name: labels[0], Port: 80}, true
		}
	}
	return ServicePort{}, false
}

// readKnativeTargets goes through the ingress, which splits traffic and starts a Service that has scaled to zero.
func readKnativeTargets(ctx context.Context, c Cluster, s *knativeService) ([]Target, error) {
	unrouted := unforwardable(joined(", and is ", "has no route yet", s.trouble()))
	live, err := c.objects.Resource(knativeIngresses).Namespace(s.Namespace).Get(ctx, s.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, unrouted
	} else if err != nil {
		return nil, err
	}
	var ingress knativeIngress
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(live.Object, &ingress); err != nil {
		return nil, err
	}
	var targets []Target
	for _, u := range s.urls(func(string) bool { return true }) {
		balancer := ingress.Status.Public
		if u.Internal {
			balancer = ingress.Status.Private
		}
		via, routed := balancer.service()
		if !routed || hostOf(u.URL) == "" {
			return targets, unrouted
		}
		targets = append(targets, Target{Ref: Ref{knativeKind, s.Namespace, s.Name}, Tag: u.Tag, Scheme: "http", Host: hostOf(u.URL), Via: via})
	}
	return targets, nil
}

// hostOf is empty for what is no URL.
func hostOf(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return parsed.Hostname()
}
