package hub

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
	"github.com/flotilla-oam/flotilla/e2e/user"
	"github.com/flotilla-oam/flotilla/internal/fleet/gateway"
)

func (f fixture) configOf(d suite.Developer) *rest.Config {
	f.Helper()
	config, err := clientcmd.BuildConfigFromFlags("", d.File)
	f.Must(err)
	return config
}

// pathOf returns the path on the hub that a kubeconfig points to. kubectl get --raw takes a path from the hub's root.
func (f fixture) pathOf(d suite.Developer) string {
	return strings.TrimPrefix(f.configOf(d).Host, f.User.Config.Host)
}

// accessName returns the ClusterAccess that a kubeconfig goes through.
func (f fixture) accessName(d suite.Developer) string {
	_, name, _ := strings.Cut(f.configOf(d).Host, "/connections/")
	return strings.TrimSuffix(name, "/proxy")
}

// expectEnds waits until a kubeconfig no longer works, and its ClusterAccess has gone.
func (f fixture) expectEnds(d suite.Developer) {
	f.Helper()
	f.Eventually(func() error { return f.Absent(f.User.Hub, "", f.accessName(d), &v1alpha1.ClusterAccess{}) })
	f.Eventually(func() error {
		out, _ := d.Try("get", "--raw", f.pathOf(d)+"/api")
		return suite.Contains(out, "Unauthorized")
	})
}

// This test is not parallel, because the hub's discovery is briefly incomplete when an aggregated API is added or
// removed.
func TestADevelopersKubeconfigGrantsOnlyTheRequestedRights(t *testing.T) {
	f := fixture{suite.New(t, limit), "developer"}
	f.GiveControllerEndpoints()
	accessGone := func(ctx context.Context) error {
		if left, err := f.User.Run(ctx, "kubectl", "get", "apiservices", "--output=name"); err != nil || strings.Contains(left, "access.flotilla") {
			return errors.Join(err, errors.New("the APIService is still there"))
		}
		return nil
	}
	t.Cleanup(func() {
		ctx := context.WithoutCancel(t.Context())
		f.Must(f.User.Hub.DeleteAllOf(ctx, &v1alpha1.ClusterAccess{}))
		f.Must(user.Await(ctx, limit, func() error { return accessGone(ctx) }))
	})
	onMember1 := func(args ...string) string {
		return f.Do("kubectl", append([]string{"--context=member1"}, f.fillAll(args)...)...)
	}
	onMember1("create", "namespace", "NAME")
	onMember1("create", "secret", "generic", "api-key", "--namespace=NAME", "--from-literal=key=value")
	f.Up(f.Edit(f.Edit(f.fill(idleApplication), "STEP", "clusterset-deploy"), "clusters: [member1]", "clusters: [member1], namespace: developer"))

	const ask = "cluster kubeconfig --as NAME "
	f.expectDenied(ask+"member1 --role view -n NAME", "Ask for a ClusterRole with the verbs create, get and list on clusteraccesses")
	f.allow("access", `{apiGroups: [flotilla.oam.dev], resources: [clusteraccesses], verbs: [create, get, list]},
  {apiGroups: [flotilla.oam.dev], resources: [clusteraccesses], resourceNames: [member1/NAME], verbs: [view]}`)
	view := f.Kubeconfig("member1", "--role=view", "-n", f.name, "--as", f.name)
	brief := f.Kubeconfig("member1", "--role=view", "-n", f.name, "--as", f.name, "--ttl=40s")
	f.expectDenied(ask+"member1 --role edit -n NAME", "may not edit member1/developer")
	f.expectDenied(ask+"member1 --role view -n default", "may not view member1/default")
	f.expectDenied(ask+"member2 --role view -n NAME", "may not view member2/developer")

	view.Can("get", "pods")
	view.Can("auth", "can-i", "get", "pods", "--subresource=log")
	view.Cannot("get", "secret", "api-key")
	view.Cannot("get", "pods", "--namespace=default")
	view.Cannot("create", "configmap", "mine")
	view.Cannot("get", "--raw", f.pathOf(view)+"/api/v1/secrets", "--as=admin", "--as-group=system:masters")
	view.Cannot("--server="+f.User.Config.Host, "get", "pods")
	view.Cannot("get", "--raw", gateway.Path("member1")+"/api")
	if config := f.configOf(view); config.Impersonate.UserName != "" || len(config.KeyData) > 0 {
		t.Error("the kubeconfig holds the caller's own credentials")
	}

	// The commands that follow an Application use the access in place of the gateway.
	f.Succeeds(f.name)
	f.Do("kubectl", "create", "rolebinding", f.name, "--clusterrole=flotilla-viewer", "--user="+f.name)
	f.expectPrinted("logs NAME --as NAME", "Deployment developer/developer is scaled to zero")

	// The role edit is granted only where its rights stay within the namespace.
	f.expectDenied("cluster kubeconfig member1 --role edit -n NAME", "pod-security.kubernetes.io/enforce=baseline")
	onMember1("label", "namespace", "NAME", "pod-security.kubernetes.io/enforce=baseline")
	onMember1("create", "clusterrolebinding", "NAME", "--clusterrole=view", "--serviceaccount=NAME:default")
	f.expectDenied("cluster kubeconfig member1 --role edit -n NAME", "the ClusterRoleBinding developer gives rights in the whole cluster")
	onMember1("delete", "clusterrolebinding", "NAME")
	f.expectDenied("cluster kubeconfig member1 --role view -n NAME-typo", `has no namespace "developer-typo"`)
	f.expectDenied("cluster kubeconfig NAME-typo --role view -n NAME", `no cluster "developer-typo" is joined`)
	edit := f.Kubeconfig("member1", "--role=edit", "-n", f.name)
	edit.Can("create", "configmap", "mine", "--dry-run=server")
	edit.Can("create", "configmap", "mine")
	edit.Can("get", "secret", "api-key")
	edit.Cannot("get", "secrets", "--namespace=default")
	edit.Cannot("create", "token", "default")
	edit.Cannot("label", "namespace", f.name, "pod-security.kubernetes.io/enforce-")

	// Nobody can use another user's access, even with every right on the hub.
	view.Cannot("get", "--raw", f.pathOf(edit)+"/api")
	out, _ := f.User.Run(t.Context(), "kubectl", "get", "--raw", f.pathOf(view)+"/api")
	f.Must(suite.Contains(out, "it was not granted to"))
	account := f.Do("kubectl", "get", "clusteraccess", f.accessName(edit), "--output=jsonpath={.status.serviceAccount.name}")
	out, _ = f.User.Run(t.Context(), "kubectl", "create", "token", account, "--namespace=flotilla-system", "--as="+f.name)
	f.Must(suite.Contains(out, "forbidden"))
	out, _ = f.User.RunOn(t.Context(), f.fill(`{apiVersion: flotilla.oam.dev/v1alpha1, kind: ClusterAccess, metadata: {name: NAME},
  spec: {cluster: member1, namespace: NAME, role: view, ttl: 1h, user: another}}`), "kubectl", "create", "--as="+f.name)
	f.Must(suite.Contains(out, "spec.user must be your own name"))
	audit, err := os.ReadFile(f.User.AuditLog())
	f.Must(err)
	if strings.Contains(f.Do("kubectl", "get", "clusteraccesses,events", "--all-namespaces", "--output=yaml")+string(audit), f.configOf(view).BearerToken) {
		t.Error("the token is in a status, an Event or the audit log")
	}

	// Revoking also closes open connections.
	cluster, err := kubernetes.NewForConfig(f.configOf(edit))
	f.Must(err)
	watch, err := cluster.CoreV1().Pods(f.name).Watch(t.Context(), metav1.ListOptions{})
	f.Must(err)
	defer watch.Stop()
	f.Do("kubectl", "delete", "clusteraccess", f.accessName(edit))
	f.Eventually(func() error {
		select {
		case _, open := <-watch.ResultChan():
			if !open {
				return nil
			}
		default:
		}
		return errors.New("the watch is still open")
	})
	f.expectEnds(edit)
	f.expectEnds(brief)

	view.Can("get", "pods")
	f.Do("kubectl", "delete", "clusteraccesses", "--all")
	f.Eventually(func() error { return accessGone(t.Context()) })
	const made = "flotilla-access-"
	if left := onMember1("get", "roles,rolebindings", "--namespace=NAME") + f.Do("kubectl", "get", "serviceaccounts,roles,rolebindings", "--namespace=flotilla-system"); strings.Contains(left, made) {
		t.Errorf("something was left:\n%s", left)
	}
}
