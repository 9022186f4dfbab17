package workloads

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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

// requestTimeout is for a caller who sets none. It keeps one silent cluster from holding up the rest.
const requestTimeout = 15 * time.Second

// A Cluster is reached through the hub, with the caller's own rights there.
type Cluster struct {
	Name    string
	objects dynamic.Interface
	// streams is like api, but for its lack of a time limit.
	api, streams kubernetes.Interface
	config       *rest.Config
}

// Connect sends no request.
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
	return log, Explain(c.Name, err)
}

// A Refusal names a right that the caller lacks on a cluster. It wraps nothing,
// so that it cannot be taken for a refusal to read the Application.
type Refusal struct{ text string }

func (r Refusal) Error() string { return r.text }

// isGatewayRefusal tells the hub's refusal to pass a request on from the cluster's own.
func isGatewayRefusal(err error) bool {
	var status *apierrors.StatusError
	return apierrors.IsForbidden(err) && errors.As(err, &status) && status.ErrStatus.Details != nil && status.ErrStatus.Details.Kind == "clustergateways"
}

// Explain adds the cluster and the cure to the error of a request to it.
func Explain(cluster string, err error) error {
	switch {
	case err == nil:
		return nil
	case isGatewayRefusal(err):
		return Refusal{fmt.Sprintf("you may not reach cluster %q through the hub; for one namespace of it, first run flotilla cluster kubeconfig %[1]s --role; for all of it, ask for the verb get on clustergateways/proxy of that name, in the API group cluster.core.oam.dev", cluster)}
	case apierrors.IsForbidden(err):
		return Refusal{fmt.Sprintf("cluster %q: %v; ask for that right there", cluster, err)}
	case apierrors.IsBadRequest(err) || apierrors.IsNotFound(err): // The cluster has answered.
		return fmt.Errorf("cluster %q: %w", cluster, err)
	}
	return fmt.Errorf("cluster %q: %w; see how it stands with flotilla cluster list", cluster, err)
}
