package delivery

import (
	"cmp"
	"context"
	"slices"

	"github.com/oam-dev/kubevela/pkg/oam"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/delivery/health"
	"github.com/flotilla-oam/flotilla/internal/fleet"
)

// checkDelegatedObjects adds the health of the objects that KubeVela applied for a component to the component's
// health. KubeVela runs only the definition's health check, which calls a chart healthy even when its pods fail.
func (p *syncPass) checkDelegatedObjects(ctx context.Context, c *component, waitingFor string) {
	d := p.delegated
	if !statusIsCurrent(d.live) {
		return
	}
	d.readObjects.Do(func() { d.objects, d.objectsErr = p.readDelegatedObjects(ctx) })
	if d.objectsErr != nil {
		p.failDelegated(c, d.objectsErr)
		return
	}
	c.includeJobHealth(d.jobs)
	for _, live := range d.objects {
		if live.GetLabels()[oam.LabelAppComponent] != c.Name || slices.ContainsFunc(d.jobs, func(j *delegatedJob) bool { return j.ref == referenceTo(live, false) }) {
			continue
		}
		live, err := p.restartDelegated(ctx, c, live, waitingFor)
		if err != nil {
			p.failDelegated(c, err)
			return
		}
		result := health.Check(ctx, p.cluster.Typed, live)
		if state := healthStates[result.State]; state > c.health.State {
			ref := v1alpha1.ObjectReference{Kind: live.GetKind(), Namespace: live.GetNamespace(), Name: live.GetName()}
			c.health.State, c.health.Message = state, ref.String()+": "+result.Message
		}
	}
}

// readDelegatedObjects reads the objects that KubeVela has applied to the cluster. It
// skips missing ones, which KubeVela recreates.
func (p *syncPass) readDelegatedObjects(ctx context.Context) ([]*unstructured.Unstructured, error) {
	d := p.delegated
	var objects []*unstructured.Unstructured
	for _, applied := range d.live.Status.AppliedResources {
		if cmp.Or(applied.Cluster, fleet.Hub) != p.Cluster {
			continue
		}
		ref := v1alpha1.ObjectReference{APIVersion: applied.APIVersion, Kind: applied.Kind, Namespace: applied.Namespace, Name: applied.Name}
		o, err := p.clientFor(ctx, v1alpha1.InventoryComponent{}, v1alpha1.InventoryObject{ObjectReference: ref}, nil)
		if err != nil {
			return nil, err
		}
		live, err := o.get(ctx)
		if err != nil {
			return nil, err
		}
		if live != nil {
			objects = append(objects, live)
		}
	}
	return objects, nil
}
