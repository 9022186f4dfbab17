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

// Refusals returns why the hub would refuse an edit of an Application that has vClusters or charts. It
// changes nothing. An error says what kept it from judging by more than the two specs.
//
// A deployer may not read what the guard does, and a viewer may make no dry run, so both are tried.
func Refusals(ctx context.Context, hub client.Client, old, now *v1beta1.Application) ([]string, error) {
	if !admission.HasVClusters(old) {
		return chartRefusals(ctx, hub, old, now)
	}
	refusals, unread := admission.CheckEdit(ctx, hub, old, now)
	if meta.IsNoMatchError(unread) {
		refusals, unread = admission.CheckEdit(ctx, nil, old, now) // This hub can have no vClusters.
	}
	if len(refusals) > 0 {
		return refusals, nil
	}
	allowed, err := mayEdit(ctx, hub, old)
	if allowed {
		refusals, err = dryRun(ctx, hub, old, now)
	}
	if err == nil && (allowed || unread == nil) {
		return refusals, nil
	}
	refusals, _ = admission.CheckEdit(ctx, nil, old, now) // With no hub to read, it cannot fail.
	if err != nil {
		return refusals, err
	}
	return refusals, unread
}

// chartRefusals asks the hub about an edit that may rename a chart or hand it to KubeVela. Only the controller knows what the chart has generated.
func chartRefusals(ctx context.Context, hub client.Client, old, now *v1beta1.Application) ([]string, error) {
	if !admission.MayLoseChartValues(old, now) {
		return nil, nil
	}
	if allowed, err := mayEdit(ctx, hub, old); !allowed {
		return nil, err
	}
	return dryRun(ctx, hub, old, now)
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

func dryRun(ctx context.Context, hub client.Client, old, now *v1beta1.Application) (refusals []string, err error) {
	edited := old.DeepCopy()
	now.Spec.DeepCopyInto(&edited.Spec)
	for key, value := range now.Annotations {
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
