package node

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/flotilla-oam/flotilla/e2e/lab"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
	"github.com/flotilla-oam/flotilla/e2e/user"
)

const vault = "vault"

func TestAnImageBehindAPassword(t *testing.T) {
	step(t, "enable the addon", fixture.enableAddon)
	step(t, "it runs in a new vCluster", func(f fixture) {
		f.storeLogin(lab.RegistryPassword)
		f.Do("vela", "up", "-f", "examples/private-image.yaml")
		f.Running(vault)
		f.expectAnswerSoon(vault, "storefront", "members only")
		f.Must(suite.Contains(f.Do("flotilla", "urls", vault, "--output=json"), "http://storefront.default.vault.example.com"))
	})
	step(t, "the copy follows its source, and the registry requires the password", func(f fixture) {
		f.storeLogin("forgotten")
		f.Eventually(func() error {
			var copied corev1.Secret
			if err := f.Cluster(vault).Get(f.Context(), types.NamespacedName{Namespace: user.Namespace, Name: "registry-login"}, &copied); err != nil {
				return err
			}
			return suite.Contains(string(copied.Data[corev1.DockerConfigJsonKey]), "forgotten")
		})
		f.Up(f.Edit(f.read("examples/private-image.yaml"), "members only", "second revision"))
		f.AwaitStatusContains(vault, "401")
	})
	step(t, "vela delete leaves nothing", func(f fixture) {
		f.Do("vela", "delete", vault, "--yes")
		f.expectGone(vault)
	})
}

func (f fixture) storeLogin(password string) {
	f.Apply(f.Do("kubectl", "create", "secret", "docker-registry", "registry-login", "--dry-run=client", "--output=yaml",
		"--docker-server="+lab.PrivateRegistryHost, "--docker-username="+lab.RegistryUser, "--docker-password="+password))
}
