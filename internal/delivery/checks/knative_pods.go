package checks

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"knative.dev/serving/pkg/apis/serving"
)

const (
	queueProxyContainer   = "queue-proxy"
	queueProxyMetricsPort = "9091"

	// Each combination of host, method and status adds about 40 KiB to a pod's metrics.
	maxExposition = 16 << 20
	// A pod that hangs must leave time for the others.
	scrapeTimeout     = 10 * time.Second
	concurrentScrapes = 8
)

// A podReading is what one pod has served since its queue-proxy started.
type podReading struct {
	uid       types.UID
	name      string
	startedAt time.Time
	// serving is false for a pod that is starting or stopping, which need not answer.
	serving  bool
	requests requestCounts
	err      error
}

// readRevisionPods reads the counters of each of a Knative revision's pods in which queue-proxy is running.
func readRevisionPods(ctx context.Context, cluster *Cluster, namespace, revision string) ([]podReading, error) {
	pods, err := cluster.Typed().CoreV1().Pods(namespace).List(ctx, metav1.ListOptions{LabelSelector: serving.RevisionLabelKey + "=" + revision})
	if err != nil {
		return nil, fmt.Errorf("cannot list the pods of revision %s: %w", revision, cluster.explain(err))
	}
	var readings []podReading
	for _, pod := range pods.Items {
		statuses := pod.Status.ContainerStatuses
		i := slices.IndexFunc(statuses, func(s corev1.ContainerStatus) bool { return s.Name == queueProxyContainer && s.State.Running != nil })
		if i >= 0 {
			readings = append(readings, podReading{
				uid: pod.UID, name: pod.Name, startedAt: statuses[i].State.Running.StartedAt.Time,
				serving: statuses[i].Ready && pod.DeletionTimestamp == nil,
			})
		}
	}
	var scrapes errgroup.Group
	scrapes.SetLimit(concurrentScrapes)
	for i := range readings {
		scrapes.Go(func() error {
			readings[i].requests, readings[i].err = scrapeQueueProxy(ctx, cluster, namespace, readings[i].name)
			return nil
		})
	}
	return readings, scrapes.Wait()
}

func scrapeQueueProxy(ctx context.Context, cluster *Cluster, namespace, pod string) (requestCounts, error) {
	ctx, cancel := context.WithTimeout(ctx, scrapeTimeout)
	defer cancel()
	endpoint := Endpoint{Resource: "pods", Namespace: namespace, Name: pod, Port: queueProxyMetricsPort}
	response, err := cluster.Get(ctx, endpoint, "/metrics", nil, maxExposition)
	switch {
	case errors.Is(err, errRefused):
		return requestCounts{}, fmt.Errorf("its port %s is closed; set request-metrics-protocol to prometheus in Knative's ConfigMap config-observability", queueProxyMetricsPort)
	case err != nil:
		return requestCounts{}, err
	case response.Status != http.StatusOK:
		return requestCounts{}, fmt.Errorf("its port %s answered with status %d", queueProxyMetricsPort, response.Status)
	case response.Truncated:
		return requestCounts{}, fmt.Errorf("its metrics are larger than %d MiB", maxExposition>>20)
	}
	return parseRequestCounts(response.Body)
}
