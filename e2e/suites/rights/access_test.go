package rights

import (
	"context"
	"testing"

	"github.com/flotilla-oam/flotilla/internal/fleet/gateway"
)

func TestADevelopersKubeconfigWorksWithAuthenticationOn(t *testing.T) {
	f := newFixture(t)
	f.GiveControllerEndpoints()
	t.Cleanup(func() {
		for _, args := range [][]string{{"delete", "clusteraccesses", "--all"}, {"wait", "--for=delete", "apiservice/v1alpha1.access.flotilla.oam.dev"}} {
			_, err := f.User.Run(context.WithoutCancel(t.Context()), "kubectl", args...)
			f.Must(err)
		}
	})
	f.Apply(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: edit-member}, rules: [
  {apiGroups: [flotilla.oam.dev], resources: [clusteraccesses], verbs: [create, get, list]},
  {apiGroups: [flotilla.oam.dev], resources: [clusteraccesses], resourceNames: [member], verbs: [edit]}]}`)
	f.Do("kubectl", "create", "clusterrolebinding", "edit-member", "--clusterrole=edit-member", "--user=developer")
	f.Do("kubectl", "create", "namespace", "sandbox", f.ViaGateway())

	developer := f.Kubeconfig(Member, "--role=edit", "--namespace=sandbox", "--as=developer")
	developer.Can("create", "secret", "generic", "mine")
	developer.Cannot("get", "secrets", "--namespace=default")
	developer.Cannot("get", "--raw", gateway.Path(Member)+"/api")
}
