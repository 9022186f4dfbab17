package delivery

import (
	"context"
	"fmt"
	"strings"

	"github.com/oam-dev/kubevela/pkg/oam"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"knative.dev/serving/pkg/apis/serving"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"

	"github.com/flotilla-oam/flotilla/internal/delivery/traffic"
	"github.com/flotilla-oam/flotilla/internal/plan"
)

var serviceLinksPath = []string{"spec", "template", "spec", "enableServiceLinks"}

// reuseRevision names an existing revision in a Knative Service's manifest, so that Knative makes no new one. It does
// so when a pinned Service rolls back, and afterwards for as long as the template stays the same. The name is
// FieldManager's, so the first write without it takes it off.
func (o objectClient) reuseRevision(ctx context.Context, manifest, live *unstructured.Unstructured) error {
	_, pinned := traffic.PinOf(live)
	name, restores := traffic.Reused(live), pinned && o.rollingBack
	if name == "" && !restores || plan.RevisionName(manifest.Object) != "" {
		return nil
	}
	o.dryRun = []string{metav1.DryRunAll}
	wanted, err := o.send(ctx, manifest.DeepCopy())
	if err != nil {
		return err
	}
	// Knative defaults this field only on creation. A replaced Service has lost it, while each of its revisions has it.
	_, hasLinks, _ := unstructured.NestedBool(wanted.Object, serviceLinksPath...)
	lostLinks := o.replaces() && !hasLinks
	if lostLinks {
		_ = unstructured.SetNestedField(wanted.Object, false, serviceLinksPath...) // The dry run has accepted its shape.
	}
	switch {
	case traffic.SameTemplate(wanted, live) && name != "":
		o.keepDefaults(manifest, live)
	case traffic.SameTemplate(wanted, live) || !restores:
		return nil
	default:
		if name, err = o.matchingRevision(ctx, wanted); err != nil || name == "" {
			return err
		}
	}
	if lostLinks {
		_ = unstructured.SetNestedField(manifest.Object, false, serviceLinksPath...)
	}
	annotate(manifest, traffic.AnnotationReused, name)
	annotate(manifest, oam.AnnotationLastAppliedConfig, traffic.HandoverFields)
	template := unstructured.Unstructured{Object: plan.PodTemplate(manifest.Object)}
	if template.Object["metadata"] == nil {
		delete(template.Object, "metadata") // Charts often render it as null.
	}
	template.SetName(name)
	return nil
}

// keepDefaults copies the defaulted fields that a write would lose into a manifest. While a template
// keeps its name, Knative fills in no defaults, and refuses any difference.
func (o objectClient) keepDefaults(manifest, live *unstructured.Unstructured) {
	spec, _, _ := unstructured.NestedMap(live.Object, "spec", "template", "spec")
	for field, value := range spec {
		// An apply replaces a list whole, and leaves the other fields that it does not set.
		if _, isList := value.([]any); isList || o.replaces() {
			_ = unstructured.SetNestedField(manifest.Object, value, "spec", "template", "spec", field) // The dry run has accepted its shape.
		}
	}
}

// matchingRevision returns a ready revision of a Service that matches its template, or "". It prefers the stable one.
func (o objectClient) matchingRevision(ctx context.Context, service *unstructured.Unstructured) (name string, err error) {
	list, err := o.revisions().List(ctx, metav1.ListOptions{LabelSelector: serving.ServiceUIDLabelKey + "=" + string(service.GetUID())})
	if apierrors.IsForbidden(err) {
		return "", nil // A rollback that makes a new revision is better than none.
	} else if err != nil {
		return "", fmt.Errorf("cannot list its revisions to find the one to roll back to: %w", err)
	}
	pin, _ := traffic.PinOf(service)
	for _, item := range list.Items {
		var revision servingv1.Revision
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(item.Object, &revision); err != nil {
			return "", err
		}
		// Knative shortens the revision names of a Service with a long name, and then does not accept them in a template.
		usable := revision.IsReady() && revision.DeletionTimestamp == nil && strings.HasPrefix(revision.Name, service.GetName()+"-")
		if usable && traffic.Matches(service, &item) && (name == "" || name != pin.Stable) {
			name = revision.Name
		}
	}
	return name, nil
}
