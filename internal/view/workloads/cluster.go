package workloads

import (
	"cmp"
	"context"
	"io"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/flotilla-oam/flotilla/internal/fleet/gateway"
)

// requestTimeout applies if the caller sets no timeout. It keeps one unreachable cluster from delaying the others.
const requestTimeout = 15 * time.Second

// A Cluster is a client for one cluster. It connects through the hub, with the caller's own rights.
type Cluster struct {
	Name    string
	objects dynamic.Interface
	// streams is the same as api, but without a timeout.
	api, streams kubernetes.Interface
	config       *rest.Config
}

// Connect returns a client for a cluster. It sends no request.
func Connect(hub *rest.Config, name string) (Cluster, error) {
	config := gateway.Config(hub, name)
	config.Timeout, config.QPS = cmp.Or(hub.Timeout, requestTimeout), -1
	objects, errObjects := dynamic.NewForConfig(config)
	api, errAPI := kubernetes.NewForConfig(config)
	config.Timeout = 0
	streams, errStreams := kubernetes.NewForConfig(config)
	return Cluster{name, objects, api, streams, config}, cmp.Or(errObjects, errAPI, errStreams)
}

// get returns nil for an object that does not exist.
func (c Cluster) get(ctx context.Context, ref Ref) (*unstructured.Unstructured, error) {
	resource := schema.GroupVersionResource{Group: ref.Kind.Group, Version: "v1", Resource: kinds[ref.Kind].resource}
	live, err := c.objects.Resource(resource).Namespace(ref.Namespace).Get(ctx, ref.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return live, err
}

func (c Cluster) pods(ctx context.Context, namespace string, selector labels.Selector) ([]corev1.Pod, error) {
	list, err := c.api.CoreV1().Pods(namespace).List(ctx, metav1.ListOptions{LabelSelector: selector.String()})
	if err != nil {
		return nil, err
	}
	return list.Items, nil
}

// Log opens the log of one of a pod's containers.
func (c Cluster) Log(ctx context.Context, pod *corev1.Pod, options *corev1.PodLogOptions) (io.ReadCloser, error) {
	log, err := c.streams.CoreV1().Pods(pod.Namespace).GetLogs(pod.Name, options).Stream(ctx)
	return log, gateway.ExplainError(c.Name, err)
}
