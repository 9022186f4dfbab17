package supervisor

import (
	"context"
	"errors"
	"log"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/e2e/lab"
)

const hostnameAnnotation = "external-dns.alpha.kubernetes.io/hostname"

// startExternalDNS simulates external-dns. For Ingresses and routes it publishes only wildcard hosts, so that a test
// can still choose when a plain name begins to resolve.
func (s *supervisor) startExternalDNS(ctx context.Context) error {
	hub, err := cache.New(s.config, cache.Options{Scheme: s.hub.Scheme()})
	if err != nil {
		return err
	}
	go func() {
		if err := hub.Start(ctx); err != nil {
			log.Fatal(err)
		}
	}()
	serial := firstSerial
	var published []string
	repeat(ctx, "external DNS", func(ctx context.Context) error {
		var z zone
		err := errors.Join(z.addIngresses(ctx, hub), z.addLoadBalancers(ctx, hub))
		if !s.Held(lab.GatewayController) {
			err = errors.Join(err, z.addRoutes(ctx, hub))
		}
		if slices.Sort(z.records); err != nil || slices.Equal(z.records, published) {
			return err
		}
		serial, published = serial+1, z.records
		return s.writeZone(serial, published)
	})
	return nil
}

// A zone collects the lines of a zone file.
type zone struct{ records []string }

func (z *zone) add(host, address string) {
	z.records = append(z.records, strings.TrimSuffix(host, ".")+". 5 IN A "+address)
}

func (z *zone) addWildcard(host, address string) {
	if strings.HasPrefix(host, "*.") {
		z.add(host, address)
	}
}

func (z *zone) addIngresses(ctx context.Context, hub client.Reader) error {
	var ingresses networkingv1.IngressList
	err := hub.List(ctx, &ingresses)
	for _, ingress := range ingresses.Items {
		for _, balancer := range ingress.Status.LoadBalancer.Ingress {
			for _, rule := range ingress.Spec.Rules {
				z.addWildcard(rule.Host, balancer.IP)
			}
		}
	}
	return err
}

func (z *zone) addLoadBalancers(ctx context.Context, hub client.Reader) error {
	var services corev1.ServiceList
	err := hub.List(ctx, &services)
	for _, service := range services.Items {
		for _, balancer := range service.Status.LoadBalancer.Ingress {
			for _, host := range strings.Fields(strings.ReplaceAll(service.Annotations[hostnameAnnotation], ",", " ")) {
				z.add(host, balancer.IP)
			}
		}
	}
	return err
}

// An httpRoute has the fields of an HTTPRoute that DNS names depend on.
type httpRoute struct {
	Spec struct {
		Hostnames []string `json:"hostnames"`
	} `json:"spec"`
	Status struct {
		Parents []struct {
			Conditions []metav1.Condition `json:"conditions"`
		} `json:"parents"`
	} `json:"status"`
}

func (r httpRoute) accepted() bool {
	for _, parent := range r.Status.Parents {
		if meta.IsStatusConditionTrue(parent.Conditions, "Accepted") {
			return true
		}
	}
	return false
}

func (z *zone) addRoutes(ctx context.Context, hub client.Reader) error {
	routes := &unstructured.UnstructuredList{}
	routes.SetAPIVersion("gateway.networking.k8s.io/v1")
	routes.SetKind("HTTPRouteList")
	errs := []error{hub.List(ctx, routes)}
	for _, object := range routes.Items {
		var route httpRoute
		errs = append(errs, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &route))
		if !route.accepted() {
			continue
		}
		for _, host := range route.Spec.Hostnames {
			z.addWildcard(host, lab.GatewayAddress)
		}
	}
	return errors.Join(errs...)
}
