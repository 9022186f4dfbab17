package delivery

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/oam-dev/kubevela/pkg/oam"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"

	"github.com/flotilla-oam/flotilla/internal/delivery/traffic"
)

// trafficManager is the field manager of a pinned Service's route and pin. They are in
// no manifest, so neither an apply nor a repair changes them.
const trafficManager = traffic.FieldManager

// revisions returns the client for the Knative revisions in a Service's namespace.
func (o objectClient) revisions() dynamic.ResourceInterface {
	return o.client.objects.Resource(servingv1.SchemeGroupVersion.WithResource("revisions")).Namespace(o.entry.Namespace)
}

// readRevisions reads the revisions that a decision about a Service needs.
func (o objectClient) readRevisions(ctx context.Context, live *unstructured.Unstructured) (settledRoute, error) {
	read := settledRoute{service: &servingv1.Service{}, revisions: map[string]*servingv1.Revision{}, stored: map[string]*unstructured.Unstructured{}}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(live.Object, read.service); err != nil {
		return read, err
	}
	for _, name := range traffic.RevisionsNeeded(read.service) {
		revision, err := o.revisions().Get(ctx, name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			continue
		} else if err != nil {
			return read, fmt.Errorf("cannot read its revision %s for the traffic steps: %w", name, err)
		}
		revision.SetManagedFields(nil)
		read.stored[name], read.revisions[name] = revision, &servingv1.Revision{}
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(revision.Object, read.revisions[name]); err != nil {
			return read, err
		}
	}
	return read, nil
}

// changeRoute is writeRoute, and also returns the drift if it has put back a route that another client had changed.
func (o objectClient) changeRoute(ctx context.Context, live *unstructured.Unstructured, d traffic.Decision, ownTraffic, ifUnchanged bool) (*unstructured.Unstructured, *Drift, error) {
	var drift *Drift
	if _, pinned := traffic.PinOf(live); pinned && d.Action == traffic.SetRoute && slices.ContainsFunc(live.GetManagedFields(), isAnotherClients) {
		routed, err := o.asDryRun().writeRoute(ctx, live, d, ownTraffic, ifUnchanged)
		if err != nil {
			return nil, nil, err
		}
		if managers := slices.DeleteFunc(overwrittenManagers(live, routed), func(name string) bool { return name == trafficManager }); len(managers) > 0 {
			drift = &Drift{Object: o.entry.ObjectReference, Step: o.component.Step, Fields: []string{"spec.traffic"}, Managers: managers}
			o.BeforeRepair(ctx, *drift)
		}
	}
	routed, err := o.writeRoute(ctx, live, d, ownTraffic, ifUnchanged)
	return routed, drift, err
}

func isAnotherClients(fields metav1.ManagedFieldsEntry) bool {
	return !strings.HasPrefix(fields.Manager, FieldManager) && fields.Subresource != "status"
}

// writeRoute carries out a decision's action, and returns the resulting Service. If ifUnchanged is set, a new
// route is refused unless live is still current.
func (o objectClient) writeRoute(ctx context.Context, live *unstructured.Unstructured, d traffic.Decision, ownTraffic, ifUnchanged bool) (*unstructured.Unstructured, error) {
	switch d.Action {
	case traffic.SetRoute:
		spec, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&servingv1.RouteSpec{Traffic: d.Route})
		if err != nil {
			return nil, err
		}
		pinned := &unstructured.Unstructured{Object: map[string]any{"spec": spec}}
		pinned.SetGroupVersionKind(live.GroupVersionKind())
		pinned.SetName(live.GetName())
		pinned.SetUID(live.GetUID())
		if ifUnchanged {
			pinned.SetResourceVersion(live.GetResourceVersion())
		}
		pinned.SetAnnotations(d.Pin.Annotations())
		return o.api.Apply(ctx, o.entry.Name, pinned, metav1.ApplyOptions{FieldManager: trafficManager, Force: true, DryRun: o.dryRun})
	case traffic.Unpin:
		if err := o.deleteCopies(ctx, live, d.Pin.Copies); err != nil {
			return nil, err
		}
		return o.unpin(ctx, live, ownTraffic)
	}
	return live, nil
}

// unpin removes the pin, and the route unless the Application sets one. Knative then routes to the latest
// revision. This is a merge patch, because an apply would leave a route that someone else has edited.
func (o objectClient) unpin(ctx context.Context, live *unstructured.Unstructured, ownTraffic bool) (*unstructured.Unstructured, error) {
	annotations, spec := map[string]any{traffic.AnnotationPin: nil}, map[string]any{}
	if traffic.Reused(live) == "" {
		annotations[oam.AnnotationLastAppliedConfig] = nil
	}
	if !ownTraffic {
		spec["traffic"] = nil
	}
	patch, err := json.Marshal(map[string]any{"metadata": map[string]any{"uid": live.GetUID(), "annotations": annotations}, "spec": spec})
	if err != nil {
		return nil, fmt.Errorf("cannot encode a patch: %w", err)
	}
	return o.api.Patch(ctx, o.entry.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: trafficManager})
}

// keepPin copies the pin and the route into a manifest that replaces the whole live object.
func keepPin(manifest, live *unstructured.Unstructured) {
	pin, pinned := traffic.PinOf(live)
	if !pinned {
		return
	}
	for key, value := range pin.Annotations() {
		annotate(manifest, key, value)
	}
	if route, has, _ := unstructured.NestedSlice(live.Object, "spec", "traffic"); has && !setsTraffic(manifest.Object) {
		_ = unstructured.SetNestedSlice(manifest.Object, route, "spec", "traffic") // The server refuses a spec of another shape.
	}
}
