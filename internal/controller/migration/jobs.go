package migration

import (
	"context"
	"fmt"
	"slices"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/oam-dev/kubevela/pkg/oam"
	batchv1 "k8s.io/api/batch/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/delivery"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

// takeDelegatedJobs returns the names of the Jobs of a child's delegated components, and
// makes sure that their completion is not lost. KubeVela runs the child's workflow once
// more, and would start again any Job that Kubernetes has cleaned up.
func (t *takeover) takeDelegatedJobs(ctx context.Context, child *v1beta1.Application, inventory v1alpha1.ClusterInventorySpec) (names []string, err error) {
	trackers, err := kubevela.ReadTrackers(ctx, t.Live, child)
	if err != nil {
		return nil, err
	}
	var receipts rollout.Receipts
	for _, tracked := range trackers.Current() {
		delegated := slices.ContainsFunc(inventory.Components, func(c v1alpha1.InventoryComponent) bool { return c.Delegated && c.Name == tracked.Component })
		if !delegated || tracked.GroupVersionKind() != batchv1.SchemeGroupVersion.WithKind("Job") {
			continue
		}
		manifest := trackers.Manifest(tracked)
		if manifest == nil {
			continue // KubeVela applies it only once.
		}
		names = append(names, tracked.Name)
		switch err := t.keepFromExpiring(ctx, tracked); {
		case apierrors.IsNotFound(err) && wasApplied(child, tracked):
			receipts.CompletedJobs = append(receipts.CompletedJobs, delivery.JobDigest(manifest))
		case client.IgnoreNotFound(err) != nil:
			return nil, fmt.Errorf("cannot keep %s from expiring: %w", tracked.ObjectReference, err)
		}
	}
	if receipts.Empty() {
		return names, nil
	}
	return names, t.inventories.Change(ctx, t.cluster, func(now v1alpha1.ClusterInventorySpec) v1alpha1.ClusterInventorySpec {
		return rollout.Acknowledge(now, receipts)
	})
}

// keepFromExpiring removes a Job's ttlSecondsAfterFinished. Delivery restores it after it has seen the Job complete.
func (t *takeover) keepFromExpiring(ctx context.Context, tracked kubevela.Tracked) error {
	api, err := t.client(tracked.Cluster, t.target.Identity)
	if err != nil {
		return err
	}
	job := &unstructured.Unstructured{}
	job.SetGroupVersionKind(tracked.GroupVersionKind())
	if err := api.Get(ctx, client.ObjectKey{Namespace: tracked.Namespace, Name: tracked.Name}, job); err != nil {
		return err
	}
	if _, expires, _ := unstructured.NestedInt64(job.Object, "spec", "ttlSecondsAfterFinished"); !expires || job.GetLabels()[oam.LabelAppName] != t.child.Name {
		return nil
	}
	return api.Patch(ctx, job, client.RawPatch(types.MergePatchType, []byte(`{"spec":{"ttlSecondsAfterFinished":null}}`)))
}

// wasApplied reports whether KubeVela ever applied a tracked object. The tracker cannot
// show this, because KubeVela tracks an object before it applies it.
func wasApplied(child *v1beta1.Application, tracked kubevela.Tracked) bool {
	return slices.ContainsFunc(child.Status.AppliedResources, func(o common.ClusterObjectReference) bool {
		return o.Kind == tracked.Kind && o.Namespace == tracked.Namespace && o.Name == tracked.Name
	})
}
