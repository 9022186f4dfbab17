package workloads

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"
)

// A reader returns the URLs, targets or pods of a live object.
type reader[Result any] func(context.Context, Cluster, *unstructured.Unstructured) (Result, error)

// A kind says how to read one kind of object, always at version v1. Any reader may be nil, but a kind with urls
// must also have targets.
type kind struct {
	resource string
	urls     reader[[]URL]
	targets  reader[[]Target]
	pods     reader[Workload]
}

var (
	knativeKind = servingv1.Kind("Service")
	serviceKind = schema.GroupKind{Kind: "Service"}
)

var kinds = map[schema.GroupKind]kind{
	knativeKind: {resource: "services", urls: typed(readKnativeURLs), targets: typed(readKnativeTargets), pods: typed(readKnativePods)},
	{Group: "networking.k8s.io", Kind: "Ingress"}: {resource: "ingresses", urls: typed(readIngressURLs), targets: typed(readIngressTargets)},
	serviceKind:                          {resource: "services", urls: typed(readServiceURLs), targets: typed(readServiceTargets)},
	{Kind: "Pod"}:                        {resource: "pods", pods: typed(readPod)},
	{Group: "apps", Kind: "Deployment"}:  {resource: "deployments", pods: typed(readSelectedPods)},
	{Group: "apps", Kind: "StatefulSet"}: {resource: "statefulsets", pods: typed(readSelectedPods)},
	{Group: "apps", Kind: "DaemonSet"}:   {resource: "daemonsets", pods: typed(readSelectedPods)},
	{Group: "batch", Kind: "Job"}:        {resource: "jobs", pods: typed(readSelectedPods)},
	{Group: "batch", Kind: "CronJob"}:    {resource: "cronjobs", pods: typed(readCronJobPods)},
}

// typed converts the live object to the type that a reader takes. It ignores unknown fields, because a cluster may
// run a newer Kubernetes or Knative than our libraries.
func typed[Object, Result any](read func(context.Context, Cluster, *Object) (Result, error)) reader[Result] {
	return func(ctx context.Context, c Cluster, live *unstructured.Unstructured) (result Result, err error) {
		var object Object
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(live.Object, &object); err != nil {
			return result, err
		}
		return read(ctx, c, &object)
	}
}
