package migration

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/oam-dev/kubevela/pkg/oam"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/delivery"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

// A liveObject is an inventory's object that exists on its cluster.
type liveObject struct {
	*unstructured.Unstructured
	api       client.Client
	component v1alpha1.InventoryComponent
	entry     v1alpha1.InventoryObject
}

// takeObjects makes the parent the owner of the inventory's live objects. It first records what
// their labels show, because relabelling removes the revision that applied them.
func (t *takeover) takeObjects(ctx context.Context) error {
	inventory := t.inventories.Get(t.cluster)
	held, err := t.readObjects(ctx, inventory.Components)
	if err != nil {
		return err
	}
	dropped, err := t.readObjects(ctx, inventory.Dropped)
	if err != nil {
		return err
	}
	receipts, err := t.receiptsFor(ctx, held)
	if err != nil {
		return err
	}
	if err := t.inventories.Change(ctx, t.cluster, func(now v1alpha1.ClusterInventorySpec) v1alpha1.ClusterInventorySpec {
		return rollout.Acknowledge(now, receipts)
	}); err != nil {
		return err
	}
	for _, o := range slices.Concat(held, dropped) {
		if err := t.relabel(ctx, o); err != nil {
			return fmt.Errorf("cannot relabel %s: %w", o.entry, err)
		}
	}
	return nil
}

func (t *takeover) readObjects(ctx context.Context, components []v1alpha1.InventoryComponent) ([]liveObject, error) {
	var objects []liveObject
	for _, c := range components {
		for _, entry := range c.Objects {
			cluster := t.cluster
			if entry.OnHub {
				cluster = fleet.Hub
			}
			api, err := t.client(cluster, t.target.Identity)
			if err != nil {
				return nil, err
			}
			o := liveObject{&unstructured.Unstructured{}, api, c, entry}
			o.SetGroupVersionKind(entry.GroupVersionKind())
			switch err := api.Get(ctx, client.ObjectKey{Namespace: entry.Namespace, Name: entry.Name}, o.Unstructured); {
			case err == nil:
				objects = append(objects, o)
			case client.IgnoreNotFound(err) != nil && !meta.IsNoMatchError(err):
				return nil, fmt.Errorf("cannot read %s: %w", entry, err)
			}
		}
	}
	return objects, nil
}

// receiptsFor returns receipts for the live objects that match the inventory, with their restart hashes.
func (t *takeover) receiptsFor(ctx context.Context, objects []liveObject) (rollout.Receipts, error) {
	var receipts rollout.Receipts
	contents, revisions := map[string]delivery.Content{}, map[string][]part{}
	for _, o := range objects {
		var err error
		if _, decoded := contents[o.component.ID()]; !decoded {
			if contents[o.component.ID()], err = delivery.Decode(o.component, t.key); err != nil {
				return receipts, err
			}
		}
		planned := contents[o.component.ID()].Find(o.entry)
		if planned == nil {
			continue
		}
		if revision := o.GetLabels()[oam.LabelAppRevision]; !o.entry.Applied && belongsTo(o, t.child) {
			if _, read := revisions[revision]; !read {
				if _, revisions[revision], err = readRevision(ctx, t.Live, t.child.Namespace, revision); err != nil {
					return receipts, err
				}
			}
			o.entry.Applied = slices.ContainsFunc(revisions[revision], func(p part) bool { return p.spec.Name == o.component.Name && p.hasObject(o.entry, planned) })
		}
		if o.entry.Applied {
			if o.entry.RestartHashes == nil {
				o.entry.RestartHashes = restartHashes(planned.Manifest, o.Object)
			}
			receipts.Objects = append(receipts.Objects, o.entry)
		}
	}
	return receipts, nil
}

// restartHashes maps a workload's planned restart hashes to its live ones. They differ even for the same
// content, because a hash includes the name of the Application that KubeVela rendered for.
func restartHashes(planned, live map[string]any) map[string]string {
	annotations := func(workload map[string]any) map[string]string {
		found, _, _ := unstructured.NestedStringMap(workload, "spec", "template", "metadata", "annotations")
		return found
	}
	var hashes map[string]string
	running := annotations(live)
	for key, hash := range annotations(planned) {
		if strings.HasPrefix(key, delivery.RestartHashPrefix) && running[key] != "" && running[key] != hash {
			if hashes == nil {
				hashes = map[string]string{}
			}
			hashes[hash] = running[key]
		}
	}
	return hashes
}

func (t *takeover) relabel(ctx context.Context, o liveObject) error {
	var wanted map[string]string
	if o.component.Content != nil {
		// Leave the type label alone. KubeVela has always set it, and the type of a pinned
		// definition is not a valid label value here.
		wanted = rollout.OwnershipLabels(o.component, o.entry)
		delete(wanted, oam.WorkloadTypeLabel)
	}
	stale := false
	// Other Applications may be rewriting the list of sharers too.
	return client.IgnoreNotFound(retry.RetryOnConflict(retry.DefaultRetry, func() error {
		if stale {
			if err := o.api.Get(ctx, client.ObjectKeyFromObject(o), o.Unstructured); err != nil {
				return err
			}
		}
		stale = true
		changed := o.DeepCopy()
		transfer(changed, t.child, t.target.Application, wanted)
		if maps.Equal(changed.GetLabels(), o.GetLabels()) && maps.Equal(changed.GetAnnotations(), o.GetAnnotations()) {
			return nil
		}
		return o.api.Patch(ctx, changed, client.MergeFromWithOptions(o.Unstructured, client.MergeFromWithOptimisticLock{}), client.FieldOwner(kubeVelaManager(o)))
	}))
}
