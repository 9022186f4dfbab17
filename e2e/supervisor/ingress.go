package supervisor

import (
	"context"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/e2e/lab"
)

// startIngress runs Traefik as the hub's default ingress controller. It follows
// the annotations of ingress-nginx, that for TLS passthrough among them.
func (s *supervisor) startIngress(ctx context.Context) error {
	const provider = "--providers.kubernetesIngressNGINX."
	s.keepRunning(ctx, s.traefik(
		"--entryPoints.web.address="+lab.IngressAddress+":80", "--entryPoints.websecure.address="+lab.IngressAddress+":443",
		provider+"httpEntryPoint=web", provider+"httpsEntryPoint=websecure", provider+"publishStatusAddress="+lab.IngressAddress))

	// This instance waits for a test to install the Gateway API, which most tests do not need.
	gateway := s.traefik("--entryPoints.web.address="+lab.GatewayAddress+":80", "--providers.kubernetesGateway.statusAddress.ip="+lab.GatewayAddress)
	gateway.name = lab.GatewayController
	if err := s.Hold(gateway.name); err != nil {
		return err
	}
	s.keepRunning(ctx, gateway)

	return s.hub.Create(ctx, &networkingv1.IngressClass{
		ObjectMeta: metav1.ObjectMeta{Name: "nginx", Annotations: map[string]string{networkingv1.AnnotationIsDefaultIngressClass: "true"}},
		Spec:       networkingv1.IngressClassSpec{Controller: "k8s.io/ingress-nginx"},
	})
}

func (s *supervisor) traefik(args ...string) daemon {
	return s.daemon("traefik", append(args,
		"--global.checkNewVersion=false", "--global.sendAnonymousUsage=false", "--providers.providersThrottleDuration=100ms")...)
}
