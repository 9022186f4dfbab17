package delivery

import (
	"context"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// A droppedObject is the state, during a sync, of an object that the Application no longer deploys.
type droppedObject struct {
	component v1alpha1.InventoryComponent
	entry     v1alpha1.InventoryObject
	// deletes, releases and retains are what the order asks for this object.
	deletes, releases, retains bool
	// gone is true once the object can leave the inventory, and shared is true if other Applications use it.
	gone, shared bool
	// waiting explains why the object is still there, if it should have been removed.
	waiting string
}

// removeDropped deletes and releases dropped objects as the order asks, and checks whether the others still exist.
func (p *syncPass) removeDropped(ctx context.Context) {
	removal := p.order.Removal
	p.Receipts.Gone = append(p.Receipts.Gone, removal.Forget...)
	var all []*droppedObject
	for _, c := range p.inventory.Dropped {
		for _, entry := range c.Objects {
			ref := entry.ObjectReference
			if slices.Contains(p.Receipts.Gone, ref) || p.order.HubOnly && !ref.OnHub || p.order.ReadOnly {
				continue
			}
			// Deleting a Namespace or a CRD would also delete the objects in it that must stay.
			containsReleased := slices.ContainsFunc(removal.Release, func(kept v1alpha1.ObjectReference) bool {
				return ref.Kind == "Namespace" && kept.Namespace == ref.Name || defines(ref, kept)
			})
			deletes := slices.Contains(removal.Delete, ref)
			all = append(all, &droppedObject{
				component: c, entry: entry, deletes: deletes && !containsReleased,
				releases: deletes && containsReleased || slices.Contains(removal.Release, ref), retains: slices.Contains(removal.Retain, ref),
			})
		}
	}
	for waiting := all; len(waiting) > 0; {
		var now, later []*droppedObject
		for _, o := range waiting {
			if o.deletes && p.mustWaitToDelete(o, all) || o.releases && mustWaitToRelease(o, all) {
				later = append(later, o)
			} else {
				now = append(now, o)
			}
		}
		if len(now) == 0 {
			break
		}
		forEachConcurrently(p.slots, now, func(o *droppedObject) { p.remove(ctx, o) })
		waiting = later
	}
	for _, o := range all {
		if o.gone {
			p.Receipts.Gone = append(p.Receipts.Gone, o.entry.ObjectReference)
		} else if o.deletes || o.releases {
			p.Unfinished = true
		}
		if o.waiting != "" && p.Observation.Removing == "" {
			p.Observation.Removing = o.entry.String() + ": " + o.waiting
		}
	}
}

// mustWaitToDelete reports whether other objects must be deleted first. Namespaces and CRDs are deleted
// last. With dependency order, a component is deleted after the components that depend on it.
func (p *syncPass) mustWaitToDelete(o *droppedObject, all []*droppedObject) bool {
	last := isNamespaceOrCRD(o.entry.ObjectReference)
	if !last && !p.order.Removal.InDependencyOrder {
		return false
	}
	return last && len(p.order.Removal.Undelegate) > 0 || slices.ContainsFunc(all, func(other *droppedObject) bool {
		return other.deletes && !other.gone && !isNamespaceOrCRD(other.entry.ObjectReference) && (last ||
			slices.Contains(other.component.DependsOn, o.component.Name) && !slices.Contains(o.component.DependsOn, other.component.Name) && other.component.Name != o.component.Name)
	})
}

// mustWaitToRelease reports whether an object must stay in the inventory until the Namespaces and
// CRDs have been released. Its entry is what protects them from being deleted.
func mustWaitToRelease(o *droppedObject, all []*droppedObject) bool {
	return !isNamespaceOrCRD(o.entry.ObjectReference) && slices.ContainsFunc(all, func(other *droppedObject) bool {
		return other.releases && !other.gone && isNamespaceOrCRD(other.entry.ObjectReference)
	})
}

func (p *syncPass) remove(ctx context.Context, d *droppedObject) {
	o, err := p.clientFor(ctx, d.component, d.entry, nil)
	if err == nil {
		err = retry.RetryOnConflict(retry.DefaultRetry, func() (err error) {
			d.gone, err = p.removeOnce(ctx, o, d)
			return err
		})
	}
	switch {
	case errors.Is(err, ErrNoSuchKind) || apierrors.IsNotFound(err):
		d.gone = true
	case err != nil && (d.deletes || d.releases):
		d.gone, d.waiting = false, statusMessage(err)
	case err != nil:
		d.gone = false
	case !d.gone && !d.shared && (d.entry.Resource == "" || d.entry.Namespace != o.entry.Namespace):
		o.entry.Resource = o.resource
		p.updateReport(func(r *Report) { r.Receipts.Objects = append(r.Receipts.Objects, o.entry) })
	}
}

// removeOnce makes one attempt to remove an object, and reports whether it can leave the inventory.
func (p *syncPass) removeOnce(ctx context.Context, o objectClient, d *droppedObject) (bool, error) {
	// The reference now has the kind's real scope, so it may turn out to be an object that is still deployed.
	if p.active.Has(o.entry.ObjectReference) {
		return true, nil
	}
	live, err := o.get(ctx)
	if err != nil || live == nil {
		return err == nil, err
	}
	p.recordCompleted(d.entry, live)
	if ownerOf(live) == p.delegate() {
		return p.checkHandover(ctx, o, live)
	}
	sharers, owned := sharersOf(live), ownerOf(live) == p.Application
	d.shared = !owned || len(sharers) > 1
	if !owned && !slices.Contains(sharers, p.Application.String()) || owned && appliedByKubeVela(live, o.component) {
		return true, nil
	}
	adopted := live.GetAnnotations()[v1alpha1.AnnotationAdopted]
	switch {
	case d.releases || adopted != "" && slices.Contains(p.order.Removal.Unfinished, adopted) || (d.deletes || d.retains) && d.shared:
		_, err := o.patchMetadata(ctx, live, releasePatch(live, p.Application))
		return err == nil, err
	case !d.deletes:
		return false, nil
	case live.GetDeletionTimestamp() == nil:
		if err := o.delete(ctx, live, metav1.DeletePropagationBackground); err != nil {
			return false, err
		}
		if live, err = o.get(ctx); err != nil || live == nil {
			return err == nil, err
		}
	}
	if d.waiting = "it is being deleted"; len(live.GetFinalizers()) > 0 {
		d.waiting += ", and waits for the finalizer " + live.GetFinalizers()[0]
	}
	return false, nil
}
