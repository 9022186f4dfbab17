package workloads

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/httpstream"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/flotilla-oam/flotilla/internal/fleet/gateway"
)

// ErrNoPod means that a Service has no ready pod. This may be temporary, for example while a pod is being
// replaced.
var ErrNoPod = errors.New("has no ready pod")

// A Tunnel is an open connection to a pod, which speaks Kubernetes' protocol for port forwarding.
type Tunnel struct {
	httpstream.Connection
	// Port is the port number in the pod.
	Port int32
}

// Tunnel connects to one of the ready pods behind a Service.
func (c Cluster) Tunnel(ctx context.Context, to ServicePort) (Tunnel, error) {
	service, err := c.api.CoreV1().Services(to.Namespace).Get(ctx, to.Name, metav1.GetOptions{})
	if err != nil {
		return Tunnel{}, gateway.ExplainError(c.Name, err)
	}
	named := Ref{serviceKind, to.Namespace, to.Name}
	i := slices.IndexFunc(service.Spec.Ports, func(p corev1.ServicePort) bool { return p.Port == to.Port && isTCP(p.Protocol) })
	if i < 0 || len(service.Spec.Selector) == 0 {
		return Tunnel{}, fmt.Errorf("%s no longer forwards port %d to pods; run the command again", named, to.Port)
	}
	pods, err := c.pods(ctx, to.Namespace, labels.SelectorFromSet(service.Spec.Selector))
	if err != nil {
		return Tunnel{}, gateway.ExplainError(c.Name, err)
	}
	for _, pod := range pods {
		port := podPort(&pod, service.Spec.Ports[i])
		if port == 0 || !isReady(&pod) {
			continue
		}
		connection, err := c.upgrade(ctx, &pod)
		switch {
		case apierrors.IsNotFound(err): // The pod was deleted after it was listed.
			continue
		case gateway.IsForbiddenByHub(err):
			return Tunnel{}, gateway.ForbiddenError{Message: fmt.Sprintf("you may not forward ports of cluster %q through the hub; ask for the verbs get and create on clustergateways/proxy of that name, in the API group cluster.core.oam.dev", c.Name)}
		}
		return Tunnel{connection, port}, gateway.ExplainError(c.Name, err)
	}
	return Tunnel{}, fmt.Errorf("%s %w", named, ErrNoPod)
}

func isReady(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

// podPort returns the pod's port for a Service port. It is zero if the Service uses a port name that the pod does
// not have.
func podPort(pod *corev1.Pod, port corev1.ServicePort) int32 {
	if port.TargetPort.Type == intstr.Int {
		return port.TargetPort.IntVal
	}
	for _, container := range slices.Concat(pod.Spec.Containers, pod.Spec.InitContainers) {
		for _, declared := range container.Ports {
			if declared.Name == port.TargetPort.StrVal && isTCP(declared.Protocol) {
				return declared.ContainerPort
			}
		}
	}
	return 0
}

func (c Cluster) upgrade(ctx context.Context, pod *corev1.Pod) (httpstream.Connection, error) {
	address := c.streams.CoreV1().RESTClient().Post().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource("portforward").URL()
	connection, err := gateway.DialPortForward(ctx, c.config, address)
	if err != nil && ctx.Err() != nil {
		return nil, fmt.Errorf("pod %s/%s: %w", pod.Namespace, pod.Name, ctx.Err())
	}
	return connection, err
}
