package supervisor

import (
	"context"
	"errors"
	"net/http"
	"path/filepath"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/e2e/lab"
)

// A standIn runs one of the hub's Deployments as a process, where there is no
// kubelet: with its arguments, its environment and its service account.
type standIn struct {
	deployment types.NamespacedName
	daemon
	// ready is the URL of its readiness probe, if it has one.
	ready string

	// running is the pod that the process simulates.
	running *corev1.PodSpec
	stop    context.CancelFunc
}

func (s *supervisor) standInForKubelet(ctx context.Context) {
	kubeconfig := s.pki("cluster-gateway.kubeconfig")
	// These arguments come last, and so replace paths and ports that only a pod has.
	for _, in := range []*standIn{
		{
			deployment: types.NamespacedName{Namespace: velaNamespace, Name: velaCore},
			daemon: s.daemon(lab.VelaCore,
				"--webhook-port=443", "--webhook-cert-dir="+s.pki("webhook"), "--metrics-addr=127.0.0.1:8090", "--profiling-addr=127.0.0.1:6060",
				"--cluster-gateway-url="+gatewayService+":"+hubOnlyGatewayPort, // The chart has 9443 here, whatever the gateway's port.
				"--cluster-gateway-ca-file="+s.pki("ca.crt"), "--enable-leader-election=false"),
			ready: "http://127.0.0.1:9440/readyz",
		},
		{
			deployment: types.NamespacedName{Namespace: velaNamespace, Name: "kubevela-cluster-gateway"},
			daemon: s.daemon(lab.Gateway, "--bind-address=127.0.0.1", "--cluster-gateway-proxy-config=",
				"--tls-cert-file="+s.pki("serving.crt"), "--tls-private-key-file="+s.pki("serving.key"),
				"--kubeconfig="+kubeconfig, "--authentication-kubeconfig="+kubeconfig, "--authorization-kubeconfig="+kubeconfig),
		},
		{
			deployment: types.NamespacedName{Namespace: "flotilla-system", Name: "flotilla"},
			daemon:     daemon{name: lab.Controller, path: filepath.Join(s.Root, "bin", "flotilla-controller")},
			ready:      "http://127.0.0.1:8081/readyz",
		},
		{
			deployment: types.NamespacedName{Namespace: velaNamespace, Name: "flotilla-pull-secret"},
			daemon:     daemon{name: "flotilla-pull-secret", path: filepath.Join(s.Root, "bin", "flotilla-controller")},
			ready:      "http://127.0.0.1:8083/readyz",
		},
	} {
		repeat(ctx, in.name, func(ctx context.Context) error { return s.reconcileStandIn(ctx, in) })
	}
}

func (s *supervisor) reconcileStandIn(ctx context.Context, in *standIn) error {
	var deployment appsv1.Deployment
	if err := s.hub.Get(ctx, in.deployment, &deployment); client.IgnoreNotFound(err) != nil {
		return err
	}
	var wanted *corev1.PodSpec
	if replicas := deployment.Spec.Replicas; replicas != nil && *replicas > 0 {
		wanted = &deployment.Spec.Template.Spec
	}
	if !equality.Semantic.DeepEqual(wanted, in.running) {
		if in.running != nil {
			in.stop()
			in.running = nil
		}
		if wanted != nil {
			if err := s.startStandIn(ctx, in, wanted); err != nil {
				return err
			}
		}
	}
	if deployment.Name == "" {
		return nil
	}
	replicas := *deployment.Spec.Replicas
	status := appsv1.DeploymentStatus{ObservedGeneration: deployment.Generation, Replicas: replicas, UpdatedReplicas: replicas}
	if in.ready == "" || isReady(in.ready) {
		status.ReadyReplicas, status.AvailableReplicas = replicas, replicas
	}
	if equality.Semantic.DeepEqual(status, deployment.Status) {
		return nil
	}
	deployment.Status = status
	return s.hub.Status().Update(ctx, &deployment)
}

func (s *supervisor) startStandIn(ctx context.Context, in *standIn, pod *corev1.PodSpec) error {
	const month = 30 * 24 * 60 * 60
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: in.deployment.Namespace, Name: pod.ServiceAccountName}}
	token := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(month))}}
	if err := s.hub.SubResource("token").Create(ctx, account, token); err != nil {
		return err
	}
	kubeconfig := s.pki(in.name + ".kubeconfig")
	if err := errors.Join(
		s.writeKubeconfig(kubeconfig, &clientcmdapi.AuthInfo{Token: token.Status.Token}),
		s.write(map[string][]byte{s.pki("webhook/tls.crt"): s.serving.Cert, s.pki("webhook/tls.key"): s.serving.Key}),
	); err != nil {
		return err
	}
	container, d := pod.Containers[0], in.daemon
	if program, err := filepath.EvalSymlinks(s.StandInFor(container.Image)); err == nil {
		d.path = program
	}
	// The gateway's image has no entrypoint, so its first argument is the program.
	flags := slices.DeleteFunc(slices.Clone(container.Args), func(arg string) bool { return arg == "apiserver" })
	d.args, d.env = append(flags, d.args...), []string{"KUBECONFIG=" + kubeconfig}
	for _, variable := range container.Env {
		d.env = append(d.env, variable.Name+"="+variable.Value)
	}
	ctx, in.stop = context.WithCancel(ctx)
	in.running = pod
	s.keepRunning(ctx, d)
	return nil
}

func isReady(url string) bool {
	response, err := http.Get(url)
	return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
}
