package supervisor

import (
	"context"
	"errors"
	"net/netip"
	"os"
	"path/filepath"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

const (
	firstLoadBalancer = "10.200.1.1"
	// loadBalancerFinalizer is the one that cloud providers use.
	loadBalancerFinalizer = "service.kubernetes.io/load-balancer-cleanup"
)

// startLoadBalancers simulates a cloud provider. kube-proxy forwards the traffic for the addresses that it assigns.
func (s *supervisor) startLoadBalancers(ctx context.Context) error {
	next := netip.MustParseAddr(firstLoadBalancer)
	repeat(ctx, "load balancers", func(ctx context.Context) error {
		var services corev1.ServiceList
		errs := []error{s.hub.List(ctx, &services)}
		for _, service := range services.Items {
			wanted := service.Spec.Type == corev1.ServiceTypeLoadBalancer && service.DeletionTimestamp == nil
			switch {
			case !wanted && controllerutil.RemoveFinalizer(&service, loadBalancerFinalizer):
				errs = append(errs, s.removeLoadBalancer(&service), s.hub.Update(ctx, &service))
			case wanted && controllerutil.AddFinalizer(&service, loadBalancerFinalizer):
				errs = append(errs, s.hub.Update(ctx, &service))
			case wanted && len(service.Status.LoadBalancer.Ingress) == 0:
				errs = append(errs, s.createLoadBalancer(ctx, &service, &next))
			}
		}
		return errors.Join(errs...)
	})
	return os.Mkdir(s.LoadBalancers(), 0o755)
}

func (s *supervisor) createLoadBalancer(ctx context.Context, service *corev1.Service, next *netip.Addr) error {
	hostname, err := os.ReadFile(s.LoadBalancerControlFile(service.Namespace))
	if held := err == nil && len(hostname) == 0; held {
		return nil
	}
	address := next.String()
	service.Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{{Hostname: string(hostname), IP: address}}
	if err := s.hub.Status().Update(ctx, service); err != nil {
		return err
	}
	*next = next.Next()
	return os.WriteFile(filepath.Join(s.LoadBalancers(), address), []byte(service.Namespace+"/"+service.Name), 0o644)
}

func (s *supervisor) removeLoadBalancer(service *corev1.Service) error {
	var errs []error
	for _, ingress := range service.Status.LoadBalancer.Ingress {
		errs = append(errs, os.RemoveAll(filepath.Join(s.LoadBalancers(), ingress.IP)))
	}
	return errors.Join(errs...)
}
