package vclusterpreview

import (
	"context"
	"fmt"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/oam-dev/kubevela/pkg/oam"
	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/controller/admission"
)

// ReadLive lists the VClusterEnvironments that an Application has on the hub.
func ReadLive(ctx context.Context, hub client.Reader, app client.ObjectKey) ([]*unstructured.Unstructured, error) {
	var list unstructured.UnstructuredList
	list.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(v1alpha1.KindVClusterEnvironment + "List"))
	err := hub.List(ctx, &list, client.MatchingLabels{oam.LabelAppNamespace: app.Namespace, oam.LabelAppName: app.Name})
	if err != nil && !meta.IsNoMatchError(err) {
		return nil, fmt.Errorf("cannot list VClusterEnvironments: %w", err)
	}
	var live []*unstructured.Unstructured
	for i := range list.Items {
		if list.Items[i].GetDeletionTimestamp() == nil {
			live = append(live, &list.Items[i])
		}
	}
	return live, nil
}

// Refusals returns the reasons why the hub would refuse an edit of an Application that has vClusters or
// charts. It changes nothing. With an error, the reasons come only from comparing the two specs, and the
// error explains why the hub could not be consulted.
//
// It tries both the admission guard's own check and a dry run, because a deployer may not read what the
// guard reads, and a viewer may not send a dry run.
func Refusals(ctx context.Context, hub client.Client, old, updated *v1beta1.Application) ([]string, error) {
	if !admission.HasVClusters(old) {
		return chartRefusals(ctx, hub, old, updated)
	}
	refusals, readErr := admission.CheckEdit(ctx, hub, old, updated)
	if meta.IsNoMatchError(readErr) {
		refusals, readErr = admission.CheckEdit(ctx, nil, old, updated) // This hub does not serve VClusterEnvironments, so it has no vClusters.
	}
	if len(refusals) > 0 {
		return refusals, nil
	}
	allowed, err := mayEdit(ctx, hub, old)
	if allowed {
		refusals, err = dryRun(ctx, hub, old, updated)
	}
	if err == nil && (allowed || readErr == nil) {
		return refusals, nil
	}
	refusals, _ = admission.CheckEdit(ctx, nil, old, updated) // Without a hub to read, this cannot fail.
	if err != nil {
		return refusals, err
	}
	return refusals, readErr
}

// chartRefusals sends a dry run of an edit that may rename a chart or delegate it to KubeVela. Only the
// controller knows which values the chart has generated.
func chartRefusals(ctx context.Context, hub client.Client, old, updated *v1beta1.Application) ([]string, error) {
	if !admission.MayLoseChartValues(old, updated) {
		return nil, nil
	}
	if allowed, err := mayEdit(ctx, hub, old); !allowed {
		return nil, err
	}
	return dryRun(ctx, hub, old, updated)
}

func mayEdit(ctx context.Context, hub client.Client, app *v1beta1.Application) (bool, error) {
	review := &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{
		ResourceAttributes: &authorizationv1.ResourceAttributes{Verb: "patch", Group: v1beta1.Group, Resource: "applications", Namespace: app.Namespace, Name: app.Name},
	}}
	if err := hub.Create(ctx, review); err != nil {
		return false, fmt.Errorf("cannot ask the hub what you may do: %w", err)
	}
	return review.Status.Allowed, nil
}

func dryRun(ctx context.Context, hub client.Client, old, updated *v1beta1.Application) (refusals []string, err error) {
	edited := old.DeepCopy()
	updated.Spec.DeepCopyInto(&edited.Spec)
	for key, value := range updated.Annotations {
		metav1.SetMetaDataAnnotation(&edited.ObjectMeta, key, value)
	}
	switch err := hub.Patch(ctx, edited, client.MergeFrom(old), client.DryRunAll); {
	case apierrors.IsInvalid(err), apierrors.IsForbidden(err), apierrors.IsConflict(err), apierrors.IsBadRequest(err):
		return []string{err.Error()}, nil
	case err != nil:
		return nil, fmt.Errorf("cannot try the edit as a dry run: %w", err)
	}
	return nil, nil
}
