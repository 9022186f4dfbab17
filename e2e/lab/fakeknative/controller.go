// Package fakeknative stands in for Knative and its pods on the members of a hub-only lab. The CRDs are Knative's
// own. A revision is ready as soon as it is asked for, a route follows its spec at once, and no request is routed.
package fakeknative

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"knative.dev/pkg/apis"
	"knative.dev/pkg/kmeta"
	"knative.dev/serving/pkg/apis/serving"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/scheme"
	"github.com/flotilla-oam/flotilla/e2e/lab/fakepods"
	"github.com/flotilla-oam/flotilla/e2e/lab/proxyfleet"
	"github.com/flotilla-oam/flotilla/e2e/user"
	"github.com/flotilla-oam/flotilla/tools/gomod"
)

// install gives a member Knative's CRDs, and returns a client that knows them.
func install(ctx context.Context, u *user.User, member string, config *rest.Config) (client.WithWatch, error) {
	module, err := gomod.Download(ctx, u.Root, "knative.dev/serving")
	if err != nil {
		return nil, err
	}
	crds := "--filename=" + filepath.Join(module.Dir, "config", "core", "300-resources")
	for _, args := range [][]string{{"apply", "--server-side"}, {"wait", "--for=condition=Established"}} {
		if _, err := u.Run(ctx, "kubectl", append(args, "--context="+member, crds)...); err != nil {
			return nil, err
		}
	}
	kinds := scheme.New()
	if err := servingv1.AddToScheme(kinds); err != nil {
		return nil, err
	}
	return client.NewWithWatch(config, client.Options{Scheme: kinds})
}

// A controller does the work of Knative's on one member.
type controller struct {
	client client.WithWatch
	// reconciled has the last version of each Service that was acted on, with the status that it was given.
	reconciled map[types.UID]*servingv1.Service
}

// run returns when the context ends, or at the first error.
func (c controller) run(ctx context.Context) error {
	return proxyfleet.Follow(ctx, c.client, &servingv1.ServiceList{}, func(service *servingv1.Service) error {
		if err := c.reconcile(ctx, service); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("cannot play Knative for the Service %s: %w", service.Name, err)
		}
		return nil
	})
}

func (c controller) reconcile(ctx context.Context, service *servingv1.Service) error {
	last := c.reconciled[service.UID]
	if last != nil && last.Generation >= service.Generation {
		return nil
	}
	var latest string
	if last != nil && equality.Semantic.DeepEqual(last.Spec.Template, service.Spec.Template) {
		latest = last.Status.LatestCreatedRevisionName
	} else {
		latest = cmp.Or(service.Spec.Template.Name, fmt.Sprintf("%s-%05d", service.Name, service.Generation))
		// A template may name a revision that exists.
		if err := client.IgnoreAlreadyExists(c.createRevision(ctx, service, latest)); err != nil {
			return err
		}
	}
	service.Status = readyStatus(service, latest)
	c.reconciled[service.UID] = service
	return c.writeStatus(ctx, service.DeepCopy(), service.Status)
}

// createRevision creates a revision and its pod, both ready.
func (c controller) createRevision(ctx context.Context, service *servingv1.Service, name string) error {
	template := service.Spec.Template.DeepCopy()
	meta := metav1.ObjectMeta{
		Namespace: service.Namespace, Name: name, Annotations: template.Annotations,
		OwnerReferences: []metav1.OwnerReference{*kmeta.NewControllerRef(service)},
		Labels: labels.Merge(template.Labels, labels.Set{
			serving.ServiceLabelKey: service.Name, serving.ServiceUIDLabelKey: string(service.UID), serving.ConfigurationLabelKey: service.Name,
			serving.ConfigurationGenerationLabelKey: strconv.FormatInt(service.Generation, 10),
		}),
	}
	revision := &servingv1.Revision{ObjectMeta: *meta.DeepCopy(), Spec: template.Spec}
	if err := c.client.Create(ctx, revision); err != nil {
		return err
	}
	status := servingv1.RevisionStatus{ActualReplicas: new(int32(1))}
	status.ObservedGeneration, status.Conditions = revision.Generation, trueConditions(servingv1.RevisionConditionReady, servingv1.RevisionConditionActive)
	if err := c.writeStatus(ctx, revision, status); err != nil {
		return err
	}

	meta.Labels[serving.RevisionLabelKey] = name
	pod := &corev1.Pod{ObjectMeta: meta, Spec: template.Spec.PodSpec}
	pod.Spec.Containers = append(pod.Spec.Containers, corev1.Container{
		Name: "queue-proxy", Image: "queue", Ports: []corev1.ContainerPort{{Name: "http-usermetric", ContainerPort: 9091}},
	})
	return fakepods.Create(ctx, c.client, pod)
}

// writeStatus patches, so that it does not conflict with Flotilla's writes.
func (c controller) writeStatus(ctx context.Context, object client.Object, status any) error {
	patch, err := json.Marshal(map[string]any{"status": status})
	if err != nil {
		return err
	}
	return c.client.Status().Patch(ctx, object, client.RawPatch(types.MergePatchType, patch))
}

// readyStatus returns the status of a Service whose route is as its spec asks.
func readyStatus(service *servingv1.Service, latest string) (status servingv1.ServiceStatus) {
	status.ObservedGeneration = service.Generation
	status.Conditions = trueConditions(servingv1.ServiceConditionConfigurationsReady, servingv1.ServiceConditionReady, servingv1.ServiceConditionRoutesReady)
	status.LatestCreatedRevisionName, status.LatestReadyRevisionName = latest, latest
	status.URL = apis.HTTP(service.Name + "." + service.Namespace + ".svc.cluster.local")
	for _, target := range service.Spec.Traffic {
		target.RevisionName = cmp.Or(target.RevisionName, latest)
		status.Traffic = append(status.Traffic, target)
	}
	if len(status.Traffic) == 0 {
		status.Traffic = []servingv1.TrafficTarget{{RevisionName: latest, LatestRevision: new(true), Percent: new(int64(100))}}
	}
	return status
}

func trueConditions(names ...apis.ConditionType) (conditions []apis.Condition) {
	for _, name := range names {
		conditions = append(conditions, apis.Condition{Type: name, Status: corev1.ConditionTrue, LastTransitionTime: apis.VolatileTime{Inner: metav1.Now()}})
	}
	return conditions
}
