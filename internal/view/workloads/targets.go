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
	netv1alpha1 "knative.dev/networking/pkg/apis/networking/v1alpha1"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"

	"github.com/flotilla-oam/flotilla/internal/fleet/gateway"
)

// A Target is what one local port can be forwarded to.
type Target struct {
	// Ref is the Service or Knative Service that handles the requests.
	Ref
	Component, Tag, Scheme string
	// Host is the host name that Knative's ingress routes by. It is empty for a plain Service.
	Host string
	// Via selects the pods to connect to. It is the Service itself, or Knative's ingress.
	Via ServicePort
}

// A ServicePort is one port of a Service.
type ServicePort struct {
	Namespace, Name string
	Port            int32
}

// An unforwardable error says why no port can be forwarded to an object. Its text follows the object's name in a
// sentence.
type unforwardable string

func (u unforwardable) Error() string { return string(u) }

// Targets returns the targets of the given objects, for one component or, if component is empty, for all. Each
// remark says why an object has no target.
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
			// An Ingress usually points to Services that are also among the objects, so skip duplicates.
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

// readIngressTargets returns the targets of the Services behind an Ingress, because the cluster may have no
// ingress controller.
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
		found, _ := readServiceTargets(ctx, c, service) // Its error only means that there are no targets.
		targets = append(targets, found...)
	}
	if len(targets) == 0 {
		return nil, unforwardable("leads to no Service that selects pods")
	}
	return targets, nil
}

var knativeIngresses = netv1alpha1.SchemeGroupVersion.WithResource("ingresses")

// ingressService returns the Service of Traefik, Istio or Kourier that receives the requests for a Knative Service.
func ingressService(b *netv1alpha1.LoadBalancerStatus) (ServicePort, bool) {
	if b == nil {
		return ServicePort{}, false
	}
	for _, ingress := range b.Ingress {
		if labels := strings.Split(ingress.DomainInternal, "."); len(labels) > 2 && labels[2] == "svc" {
			return ServicePort{Namespace: labels[1], Name: labels[0], Port: 80}, true
		}
	}
	return ServicePort{}, false
}

// readKnativeTargets returns targets that go through Knative's ingress, because that splits traffic and starts a
// Service that has scaled to zero.
func readKnativeTargets(ctx context.Context, c Cluster, s *servingv1.Service) ([]Target, error) {
	unrouted := unforwardable(joined(", and is ", "has no route yet", whyNotReady(s)))
	live, err := c.objects.Resource(knativeIngresses).Namespace(s.Namespace).Get(ctx, s.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, unrouted
	} else if err != nil {
		return nil, err
	}
	var ingress netv1alpha1.Ingress
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(live.Object, &ingress); err != nil {
		return nil, err
	}
	var targets []Target
	for _, u := range knativeURLs(s, func(string) bool { return true }) {
		balancer := ingress.Status.PublicLoadBalancer
		if u.Internal {
			balancer = ingress.Status.PrivateLoadBalancer
		}
		via, routed := ingressService(balancer)
		if !routed || hostOf(u.URL) == "" {
			return targets, unrouted
		}
		targets = append(targets, Target{Ref: Ref{knativeKind, s.Namespace, s.Name}, Tag: u.Tag, Scheme: "http", Host: hostOf(u.URL), Via: via})
	}
	return targets, nil
}

// hostOf returns the host name of a URL, or an empty string if the URL is not valid.
func hostOf(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return parsed.Hostname()
}
