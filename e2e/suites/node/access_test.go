package node

import (
	"errors"

	"github.com/flotilla-oam/flotilla/e2e/demo"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
	"github.com/flotilla-oam/flotilla/internal/fleet/gateway"
)

// expectDeveloperAccess gives the developer of examples/access a kubeconfig for shop-staging, of the running examples/shop.yaml.
func (f fixture) expectDeveloperAccess() {
	const staging, as = "shop-staging", "--as=developer"
	f.Do("kubectl", "apply", "-f", "examples/access/developer.yaml")
	developer := f.Kubeconfig(staging, "--role=view", "--namespace=default", "--ttl=1h", as)

	// The Service may have scaled to zero, and a call starts it.
	f.Eventually(func() error {
		if _, err := f.User.Call(f.Context(), staging, demo.Service); err != nil {
			return err
		}
		out, err := developer.Try("logs", "--selector=serving.knative.dev/service="+demo.Service, "--all-containers", "--tail=-1")
		if err != nil {
			return err
		}
		printed, _ := f.User.Run(f.Context(), "flotilla", "logs", "shop", "--cluster="+staging, as)
		return errors.Join(suite.Contains(out, "listening on"), suite.Contains(printed, "listening on"))
	})
	f.Must(suite.Contains(developer.Can("get", "pods,ksvc"), demo.Service))
	developer.Cannot("get", "secrets")
	developer.Cannot("get", "pods", "--namespace=kube-system")
	developer.Cannot("create", "configmap", "mine")
	for _, cluster := range []string{staging, "shop-prod"} {
		developer.Cannot("get", "--raw", gateway.Path(cluster)+"/api/v1/namespaces/default/pods")
	}
	out, _ := f.User.Run(f.Context(), "flotilla", "cluster", "kubeconfig", "shop-prod", "--role=view", "--namespace=default", as)
	f.Must(suite.Contains(out, "may not view shop-prod/default"))
	out, _ = f.User.Run(f.Context(), "flotilla", "cluster", "kubeconfig", staging, "--role=edit", "--namespace=knative-serving")
	f.Must(suite.Contains(out, "edit would lead beyond the namespace"))
	out, _ = f.User.Run(f.Context(), "flotilla", "cluster", "detach", staging)
	f.Must(suite.Contains(out, "is a vCluster"))

	f.Do("kubectl", "delete", "clusteraccesses", "--all")
	if out, err := developer.Try("get", "pods"); err == nil {
		f.Errorf("the kubeconfig works after it was revoked:\n%s", out)
	}
	f.Do("kubectl", "wait", "--for=delete", "apiservice/v1alpha1.access.flotilla.oam.dev", "--timeout="+f.Limit.String())
	f.Do("kubectl", "delete", "-f", "examples/access/developer.yaml")
}
