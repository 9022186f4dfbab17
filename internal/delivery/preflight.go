package delivery

import (
	"context"
	"errors"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/input/masking"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

// A Refusal is a cluster's rejection of one object in a dry run. Secret values are masked in its text.
type Refusal struct {
	// Component is the name of the component that has the object.
	Component      string
	Object, Reason string
}

// Preflight is DryRun with each refusal as one line of text, which starts with the object.
func (s *Syncer) Preflight(ctx context.Context, inventory v1alpha1.ClusterInventorySpec, components []v1alpha1.InventoryComponent) ([]string, error) {
	refusals, err := s.DryRun(ctx, inventory, components)
	var lines []string
	for _, refusal := range refusals {
		lines = append(lines, refusal.Object+": "+refusal.Reason)
	}
	return lines, err
}

// DryRun applies, as a server-side dry run, the components' objects that differ from those in an inventory. It
// returns the objects that the cluster refuses, and an error if some object could not be checked.
func (s *Syncer) DryRun(ctx context.Context, inventory v1alpha1.ClusterInventorySpec, components []v1alpha1.InventoryComponent) (refusals []Refusal, err error) {
	var attempts []*dryRunAttempt
	var secrets masking.Masker
	// Work on the inventory as it would be after the change, which shows the objects that must be applied.
	next := rollout.Put(inventory, components, metav1.Now().Time).Components
	for _, c := range next[len(next)-len(components):] {
		content, err := Decode(c, s.key)
		if err != nil {
			return nil, err
		}
		secrets = masking.Join(secrets, content.Secrets())
		for _, entry := range c.Objects {
			if !entry.Applied {
				attempts = append(attempts, &dryRunAttempt{component: c, content: content, entry: entry, planned: content.Find(entry)})
			}
		}
	}
	known, brought := rollout.IndexObjects(inventory.Components, inventory.Dropped), rollout.IndexObjects(next)
	var namespaces sync.Map
	forEachConcurrently(make(chan struct{}, concurrentObjects), attempts, func(a *dryRunAttempt) {
		o, err := s.clientFor(ctx, a.component, a.entry, a.planned)
		if o.dryRun = []string{metav1.DryRunAll}; err == nil {
			err = retry.RetryOnConflict(retry.DefaultRetry, func() error {
				_, err := o.apply(ctx, !known.Has(a.entry.ObjectReference))
				return err
			})
		}
		switch name := a.entry.Namespace; {
		case isMissingNamespace(err) && brought.Has(namespaceReference(name, a.entry.OnHub)):
		case isMissingNamespace(err) && createsNamespace(a.component, a.content, name):
			if _, tried := namespaces.LoadOrStore(namespaceReference(name, a.entry.OnHub), true); !tried {
				a.err = s.createNamespace(ctx, o.client, name, o.dryRun)
			}
		case err == nil || errors.As(err, &waitError{}) || needsPendingObject(err, a.entry.ObjectReference, pendingComponents(next)) || crdWillChange(a.entry.ObjectReference, next):
		default:
			a.err = err
		}
	})
	for _, a := range append(attempts, s.preflightSettings(ctx, next[len(next)-len(components):])...) {
		if a.err != nil && isRefusal(a.err) {
			refusals = append(refusals, Refusal{Component: a.component.Name, Object: secrets.Mask(a.entry.String()), Reason: secrets.Mask(statusMessage(a.err))})
		} else if a.err != nil {
			err = errors.New(secrets.Mask(a.entry.String() + ": " + statusMessage(a.err)))
		}
	}
	return refusals, err
}

// A dryRunAttempt is the dry run of one object.
type dryRunAttempt struct {
	component v1alpha1.InventoryComponent
	content   Content
	entry     v1alpha1.InventoryObject
	planned   *Object
	err       error
}

func pendingComponents(components []v1alpha1.InventoryComponent) []v1alpha1.InventoryComponent {
	return slices.DeleteFunc(slices.Clone(components), func(c v1alpha1.InventoryComponent) bool { return !c.Pending() })
}

// crdWillChange reports whether an object's CustomResourceDefinition is about to
// change, so that the current schema cannot validate the object.
func crdWillChange(ref v1alpha1.ObjectReference, components []v1alpha1.InventoryComponent) bool {
	return slices.ContainsFunc(components, func(c v1alpha1.InventoryComponent) bool {
		return slices.ContainsFunc(c.Objects, func(o v1alpha1.InventoryObject) bool { return !o.Applied && defines(o.ObjectReference, ref) })
	})
}
