package hub

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
	"github.com/flotilla-oam/flotilla/e2e/user"
)

// kubeconfigWithPlugin returns the lab's kubeconfig with one more context, cloud, which authenticates to member3 with an exec
// plugin.
func (f fixture) kubeconfigWithPlugin() string {
	f.Helper()
	config, err := clientcmd.LoadFromFile(f.User.Lab.Kubeconfig())
	f.Must(err)
	admin := config.AuthInfos["user"]
	status, err := json.Marshal(map[string]string{"clientCertificateData": string(admin.ClientCertificateData), "clientKeyData": string(admin.ClientKeyData)})
	f.Must(err)
	const version = "client.authentication.k8s.io/v1"
	answer := filepath.Join(f.TempDir(), "credential")
	f.Must(os.WriteFile(answer, fmt.Appendf(nil, `{"apiVersion": %q, "kind": "ExecCredential", "status": %s}`, version, status), 0o600))
	config.AuthInfos["cloud"] = &clientcmdapi.AuthInfo{Exec: &clientcmdapi.ExecConfig{
		APIVersion: version, Command: "cat", Args: []string{answer}, InteractiveMode: clientcmdapi.NeverExecInteractiveMode,
	}}
	config.Contexts["cloud"] = &clientcmdapi.Context{Cluster: "member3", AuthInfo: "cloud"}
	return f.kubeconfigFile(config)
}

// joinLeftNothing returns an error while the hub or member3 has anything of the join of NAME.
func (f fixture) joinLeftNothing() error {
	errs := []error{
		f.Absent(f.User.Hub, "", f.name, &v1alpha1.ClusterRegistration{}),
		f.Absent(f.User.Hub, "flotilla-system", f.name+"-kubeconfig", &corev1.Secret{}),
		f.clusterSecretAbsent(),
	}
	if left := f.onMember("get", "clusterrolebindings,namespaces", "--output=name", "--selector="+v1alpha1.LabelJoinedAs+"=NAME"); strings.Contains(left, f.name) {
		errs = append(errs, errors.New("member3 still has "+left))
	}
	return errors.Join(errs...)
}

// copyPullSecret has the registration copy NAME-pull, and waits until the cluster has it with a password.
func (f fixture) copyPullSecret(password string) {
	f.Helper()
	f.Apply(f.pullSecret("Opaque", password))
	f.Do("kubectl", "patch", "clusterregistration", f.name, "--type=merge",
		f.fill(`--patch={"spec": {"forProvider": {"secrets": [{"namespace": "default", "name": "NAME-pull"}]}}}`))
	f.Eventually(func() error { return f.pullSecretIs("default", "Opaque", password) })
}

func TestAClusterIsJoinedAndDetachedWithTheCallersOwnKubeconfig(t *testing.T) {
	f := parallel(t, "cloud-joined")
	join := "cluster join NAME --kubeconfig " + f.kubeconfigWithPlugin() + " --context "

	// The first attempt reaches the wrong cluster at its endpoint, which does not accept the token.
	f.expectDenied(join+"cloud --endpoint "+f.kubeconfig("member2").Clusters["member2"].Server, "at the stage API")
	f.Eventually(f.joinLeftNothing)

	f.expectPrinted(join+"cloud --cluster-set NAME-prod --labels region=eu", "cloud-joined is joined")
	joined := f.clusterSecret()
	if joined.Labels["region"] != "eu" || joined.Labels[v1alpha1.LabelClusterSet] != "cloud-joined-prod" || len(joined.Data["token"]) == 0 {
		t.Errorf("want a token, the set and the label; got the labels %v", joined.Labels)
	}
	r := f.registrationIs("Ready", "True")
	if end := r.Status.AtProvider.CredentialsExpireAt; end != nil {
		t.Errorf("the token ends at %s", end)
	}
	f.expectPrinted(join+"cloud", "cloud-joined is joined")
	f.expectDenied(join+"member2", "is the name of a different cluster")
	if f.clusterSecret().ResourceVersion != joined.ResourceVersion {
		t.Error("repeating the join wrote the cluster's Secret")
	}

	// With an RSA key, the same service account would get the same token.
	inAccount := "--namespace=" + r.Annotations[v1alpha1.AnnotationAccount]
	accountUID := func() string {
		return f.onMember("get", "serviceaccount", "hub", inAccount, "--output=jsonpath={.metadata.uid}")
	}
	revoked := accountUID()
	f.onMember("delete", "secret", "hub-token", inAccount)
	f.expectPrinted(join+"cloud", "cloud-joined is joined")
	if accountUID() == revoked || bytes.Equal(f.clusterSecret().Data["token"], joined.Data["token"]) {
		t.Error("the token that was revoked can come back")
	}

	f.copyPullSecret("one")
	f.defineSet("staging", "member1")
	f.Up(f.fill(settingsApplication))
	f.Running(f.name)
	f.expectDenied("cluster detach NAME", "has workloads of Application default/cloud-joined")
	if f.registrationIs("Ready", "True").DeletionTimestamp != nil {
		t.Error("a detach that was refused is still pending")
	}

	f.Do("vela", "delete", f.name, "--yes")
	f.expectPrinted("cluster detach NAME", "cloud-joined is detached")
	f.Must(f.Absent(f.Cluster("member3"), "default", f.name+"-pull", &corev1.Secret{}))
	f.Must(f.Absent(f.Cluster("member3"), "", r.Annotations[v1alpha1.AnnotationAccount], &rbacv1.ClusterRoleBinding{}))
	f.Eventually(f.joinLeftNothing)
	f.expectDenied("cluster detach member3", "run vela cluster detach member3")
}

func TestAClusterIsReplacedDetachedWithItsSecretsAndReleased(t *testing.T) {
	f := parallel(t, "handed-on")
	join := "cluster join NAME --kubeconfig " + f.kubeconfigWithPlugin() + " --context "
	expectLeadsTo := func(member string) *v1alpha1.ClusterRegistration {
		t.Helper()
		r := f.registrationIs("Ready", "True")
		uid := f.Do("kubectl", "--context="+member, "get", "namespace", "kube-system", "--output=jsonpath={.metadata.uid}")
		if r.Status.ClusterUID != uid || r.Annotations[v1alpha1.AnnotationAccountCluster] != uid {
			t.Fatalf("want %s, which has the UID %s; got %s and the annotations %v", member, uid, r.Status.ClusterUID, r.Annotations)
		}
		return r
	}
	f.expectPrinted(join+"member2", "handed-on is joined")
	first, working := expectLeadsTo("member2"), f.clusterSecret()

	// The new cluster's token is not valid at the endpoint of the earlier cluster.
	f.expectDenied(join+"cloud --replace --endpoint "+f.kubeconfig("member2").Clusters["member2"].Server, "The join has been undone")
	r := expectLeadsTo("member2")
	if r.Annotations[v1alpha1.AnnotationAccount] != first.Annotations[v1alpha1.AnnotationAccount] || !bytes.Equal(f.clusterSecret().Data["token"], working.Data["token"]) {
		t.Errorf("a replacement that failed has changed the account or its token: %v", r.Annotations)
	}
	if r.Annotations[v1alpha1.AnnotationAcceptCluster] != first.Status.ClusterUID {
		t.Errorf("had the controller taken the replacement, it would now refuse the earlier cluster: %v", r.Annotations)
	}
	f.expectPrinted(join+"cloud --replace", "handed-on is joined")
	expectLeadsTo("member3")
	f.Do("kubectl", "--context=member2", "delete", "clusterrolebinding", first.Annotations[v1alpha1.AnnotationAccount])

	f.copyPullSecret("one")
	f.expectPrinted("cluster detach NAME --keep-secrets", "handed-on is detached")
	f.Eventually(f.joinLeftNothing)

	// The next registration of the name leaves the Secret alone, until it lists it.
	config := f.kubeconfig("member3")
	endpoint, err := user.NewLateEndpoint(config, ownPort())
	f.Must(err)
	ctx, cut := context.WithCancel(t.Context())
	defer cut()
	f.Must(endpoint.Open(ctx))
	f.expectPrinted(join+"cloud --endpoint "+config.Clusters["member3"].Server, "handed-on is joined")
	account := expectLeadsTo("member3").Annotations[v1alpha1.AnnotationAccount]
	f.onMember("get", "secret", "NAME-pull", "--namespace=default")
	f.copyPullSecret("two")

	cut()
	f.registrationIs("Ready", "False")
	f.Eventually(func() error {
		out, _ := f.flotillaOutput("cluster", "detach", f.name, "--timeout=10s")
		return suite.Contains(out, "cannot clean up in the cluster", "--force lets go")
	})
	f.expectPrinted("cluster detach NAME --force", "handed-on is detached", "kubectl delete clusterrolebinding "+account)
	f.onMember("delete", "clusterrolebinding", account)
	f.Eventually(f.joinLeftNothing)
}

func TestADeletedRegistrationLeavesItsCopies(t *testing.T) {
	f := parallel(t, "left-behind")
	f.Apply(f.pullSecret("Opaque", "one"))
	f.register(f.kubeconfig("member3"), "secrets: [{namespace: default, name: NAME-pull, namespaces: [NAME-idle]}]")
	f.registrationIs("Ready", "True")

	f.Do("kubectl", "delete", "clusterregistration", f.name, "--timeout="+limit.String())
	f.onMember("get", "secret", "NAME-pull", "--namespace=NAME-idle")
}

func TestCredentialsMustHaveRightsAndLeadToTheSameCluster(t *testing.T) {
	f := parallel(t, "same-cluster")
	f.onMember("create", "namespace", "NAME")
	f.onMember("create", "serviceaccount", "NAME", "--namespace=NAME")
	token := strings.TrimSpace(f.onMember("create", "token", "NAME", "--namespace=NAME"))
	f.join(f.as(&clientcmdapi.AuthInfo{Token: token}), "attempts: 1")
	f.Fails("same-cluster-join", "no right to deploy anything")
	f.Must(f.clusterSecretAbsent())
	f.expectDenied("cluster detach NAME", "was joined by the Application default/same-cluster-join")

	// Rights in one namespace are enough, although they do not allow reading the cluster's UID.
	f.onMember("create", "rolebinding", "NAME", "--namespace=NAME", "--clusterrole=edit", "--serviceaccount=NAME:NAME")
	f.Eventually(func() error {
		_, err := f.User.Run(t.Context(), "kubectl", "--context=member3", "auth", "can-i", "create", "deployments", "--namespace="+f.name, f.fill("--as=system:serviceaccount:NAME:NAME"))
		return err
	})
	f.Do("kubectl", "annotate", "clusterregistration", f.name, v1alpha1.AnnotationRetry+"=1")
	f.registrationIs("Ready", "True")
	f.Must(f.User.StoreKubeconfig(t.Context(), f.name, f.kubeconfig("member2")))
	f.registrationIs("Ready", "False", "may lead to a different cluster", "stays joined")
	f.Must(f.User.StoreKubeconfig(t.Context(), f.name, f.kubeconfig("member3")))
	f.registrationIs("Ready", "True")

	// A registration that was stored with no UID learns it from the credentials in use.
	working := f.clusterSecret()
	f.Do("kubectl", "patch", "clusterregistration", f.name, "--subresource=status", "--type=merge", `--patch={"status": {"clusterUID": null}}`)
	f.Must(f.User.StoreKubeconfig(t.Context(), f.name, f.kubeconfig("member2")))
	uid := f.onMember("get", "namespace", "kube-system", "--output=jsonpath={.metadata.uid}")
	message := f.registrationIs("Ready", "False", "credentials lead to a different cluster", "not "+uid, "stays joined").Status.AtProvider.Message
	if f.clusterSecret().ResourceVersion != working.ResourceVersion {
		t.Error("the credentials of another cluster were stored")
	}

	_, accept, _ := strings.Cut(message, "replaced, run: ")
	accept, _, _ = strings.Cut(accept, ";")
	f.Do("sh", "-c", accept)
	if f.registrationIs("Ready", "True").Status.ClusterUID == uid {
		t.Error("the registration still has the UID of the cluster that was replaced")
	}
}
