package rights

import "testing"

// The lab has no activator, so a request that is allowed ends in NotFound.
func TestATenantReachesTheActivatorOnlyWithItsRole(t *testing.T) {
	f := newFixture(t)
	get := func(path string) error {
		const namespace = "/apis/cluster.core.oam.dev/v1alpha1/clustergateways/" + Member + "/proxy/api/v1/namespaces/knative-serving/"
		_, err := f.User.Run(f.Context(), "kubectl", "get", "--as="+Tenant, "--raw="+namespace+path)
		return err
	}
	paths := []string{"services/activator-service:80/proxy/healthz", "services/activator-service", "endpoints/activator-service"}
	f.Do("kubectl", "create", "namespace", "knative-serving", f.ViaGateway())
	for _, path := range paths {
		f.Must(refusal(get(path), "Forbidden"))
	}

	f.Do("kubectl", "apply", "-f", "examples/access/member-knative.yaml", f.ViaGateway())
	for _, path := range paths {
		f.Eventually(func() error { return refusal(get(path), "NotFound") })
	}
	f.Must(refusal(get("services/autoscaler:9090/proxy/metrics"), "Forbidden"))
}
