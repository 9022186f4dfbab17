package user

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	appsv1 "k8s.io/api/apps/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/scheme"
)

// OvercommitName is the name of the webhook's workload and service account.
const OvercommitName = "flotilla-overcommit"

// A Webhook is the overcommit server of a member that has no kubelet. It runs as a
// process, with its DaemonSet's arguments, environment and service account.
type Webhook struct {
	*exec.Cmd
	// Member reaches the API server with no gateway between.
	Member client.Client
	// Token is that of the service account.
	Token string
	set   types.NamespacedName
}

// StartWebhook fails until KubeVela has applied the component. Arguments given replace the DaemonSet's.
func (u *User) StartWebhook(ctx context.Context, member, namespace string, args ...string) (*Webhook, error) {
	kubeconfig, err := u.Kubeconfig(member)
	if err != nil {
		return nil, err
	}
	config, err := clientcmd.NewDefaultClientConfig(*kubeconfig, nil).ClientConfig()
	if err != nil {
		return nil, err
	}
	config.QPS, config.WarningHandler = -1, u.Config.WarningHandler
	w := &Webhook{set: types.NamespacedName{Namespace: namespace, Name: OvercommitName}}
	if w.Member, err = client.New(config, client.Options{Scheme: scheme.New()}); err != nil {
		return nil, err
	}
	var set appsv1.DaemonSet
	var token authenticationv1.TokenRequest
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: OvercommitName}}
	if err := errors.Join(w.Member.Get(ctx, w.set, &set), w.Member.SubResource("token").Create(ctx, account, &token)); err != nil {
		return nil, err
	}
	w.Token = token.Status.Token
	for name := range kubeconfig.AuthInfos {
		kubeconfig.AuthInfos[name] = &clientcmdapi.AuthInfo{Token: w.Token}
	}
	file := u.Path(OvercommitName + "." + member + ".kubeconfig")
	log, err := os.OpenFile(u.Path("logs", OvercommitName+"."+member+".log"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err = errors.Join(err, clientcmd.WriteToFile(*kubeconfig, file)); err != nil {
		return nil, err
	}
	defer func() { _ = log.Close() }()

	container := set.Spec.Template.Spec.Containers[0]
	w.Cmd = exec.CommandContext(ctx, filepath.Join(u.Root, "bin", OvercommitName), append(container.Args, args...)...)
	w.Env, w.Stderr = []string{"KUBECONFIG=" + file}, log
	for _, variable := range container.Env {
		w.Env = append(w.Env, variable.Name+"="+variable.Value)
	}
	return w, w.Start()
}

// ReportReady writes the status that the DaemonSet's controller would, with one node.
func (w *Webhook) ReportReady(ctx context.Context) error {
	var set appsv1.DaemonSet
	if err := w.Member.Get(ctx, w.set, &set); err != nil {
		return err
	}
	set.Status = appsv1.DaemonSetStatus{
		ObservedGeneration: set.Generation, DesiredNumberScheduled: 1, CurrentNumberScheduled: 1, UpdatedNumberScheduled: 1, NumberReady: 1, NumberAvailable: 1,
	}
	return w.Member.Status().Update(ctx, &set)
}

// Stop ends the server as a kubelet would.
func (w *Webhook) Stop() error { return errors.Join(w.Process.Signal(syscall.SIGTERM), w.Wait()) }

// LimitedPod returns a pod with a generated name, whose one container has limits.
func LimitedPod(namespace, cpu, memory string) *corev1.Pod {
	limits := corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(cpu), corev1.ResourceMemory: resource.MustParse(memory)}
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, GenerateName: "limited-"},
		Spec: corev1.PodSpec{Containers: []corev1.Container{
			{Name: "main", Image: "registry.example.com/storefront:1.0", Resources: corev1.ResourceRequirements{Limits: limits}},
		}},
	}
}

// CheckResources returns an error unless a container's resources match a description such as "cpu 250m/1, memory 256Mi/512Mi".
func CheckResources(c corev1.Container, want string) error {
	r := c.Resources
	if got := fmt.Sprintf("cpu %s/%s, memory %s/%s", r.Requests.Cpu(), r.Limits.Cpu(), r.Requests.Memory(), r.Limits.Memory()); got != want {
		return fmt.Errorf("container %s has %s, want %s", c.Name, got, want)
	}
	return nil
}
