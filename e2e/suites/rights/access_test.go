package rights

import "testing"

func TestADevelopersKubeconfigWorksWithAuthenticationOn(t *testing.T) {
	f := newFixture(t)
	f.GiveControllerEndpoints()
	f.Do("kubectl", "create", "namespace", "sandbox", f.ViaGateway())
	// Outside a vCluster, the role edit is granted only in a namespace that enforces Pod Security.
	f.Do("kubectl", "label", "namespace", "sandbox", "pod-security.kubernetes.io/enforce=baseline", f.ViaGateway())
	f.ExpectDeveloperConfined("sandbox")
}
