package delivery

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/delivery/traffic"
	"github.com/flotilla-oam/flotilla/internal/plan"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

// A restart writes a timestamp to pod templates under its own field manager. The timestamp is in
// no manifest, so no later apply, repair or rollback changes or removes it.
const (
	restartManager        = "flotilla-restart"
	annotationRestartedAt = "flotilla.oam.dev/restarted-at"
)

var restartStampPath = []string{"spec", "template", "metadata", "annotations", annotationRestartedAt}

// restarts reports whether it is a component's turn to restart.
func (p *syncPass) restarts(c v1alpha1.InventoryComponent) bool {
	return slices.Contains(p.order.Restart.Components, c.ID())
}

// restart writes the restart timestamp to a workload if it has its turn, and returns the resulting
// object. If waitingFor is not empty, it describes what the restart must wait for.
func (p *syncPass) restart(ctx context.Context, o objectClient, live *unstructured.Unstructured, waitingFor string) (*unstructured.Unstructured, error) {
	ref := o.entry.ObjectReference
	if live == nil || !p.restarts(o.component) || !rollout.IsRestartable(ref) || slices.Contains(p.order.LeaveAlone, ref) {
		return live, nil
	}
	stamp, _, _ := unstructured.NestedString(live.Object, restartStampPath...)
	switch owner := ownerOf(live); {
	case stamp == p.order.Restart.Stamp || owner != p.Application && owner != p.delegate() || o.planned != nil && o.planned.Rules.ReadOnly:
		return live, nil
	case plan.RevisionName(live.Object) != traffic.Reused(live):
		return nil, refuse("it names its revision, which Knative cannot restart; give the revision a new name instead")
	case waitingFor != "":
		return nil, waitFor("its restart is waiting for %s", waitingFor)
	}
	var unname string
	if traffic.Reused(live) != "" {
		unname = `"name":null,`
	}
	patch := fmt.Appendf(nil, `{"metadata":{"uid":%q},"spec":{"template":{"metadata":{%s"annotations":{%q:%q}}}}}`, live.GetUID(), unname, annotationRestartedAt, p.order.Restart.Stamp)
	return o.api.Patch(ctx, ref.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: restartManager})
}

// restartDelegated restarts a workload that KubeVela has applied. KubeVela does not remove the timestamp either.
func (p *syncPass) restartDelegated(ctx context.Context, c *component, live *unstructured.Unstructured, waitingFor string) (*unstructured.Unstructured, error) {
	if !p.restarts(c.InventoryComponent) {
		return live, nil
	}
	o, err := p.clientFor(ctx, c.InventoryComponent, v1alpha1.InventoryObject{ObjectReference: referenceTo(live, false)}, nil)
	if err != nil {
		return nil, err
	}
	return p.restart(ctx, o, live, waitingFor)
}

// keepRestartStamp copies the restart timestamp into a manifest that replaces the whole live object.
func keepRestartStamp(manifest, live *unstructured.Unstructured) {
	if stamp, has, _ := unstructured.NestedString(live.Object, restartStampPath...); has {
		_ = unstructured.SetNestedField(manifest.Object, stamp, restartStampPath...) // The server refuses a template of another shape.
	}
}
