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

// Preflight tries, as a server-side dry run, those objects of some components that an
// inventory does not have as they are. It returns what the cluster refuses, each with
// the object first, and an error if some request got no verdict.
func (s *Syncer) Preflight(ctx context.Context, inventory v1alpha1.ClusterInventorySpec, components []v1alpha1.InventoryComponent) (refusals []string, err error) {
	var attempts []*attempt
	var secrets masking.Masker
	// As the inventory would be, so that it is known which objects change.
	next := rollout.Put(inventory, components, metav1.Now().Time).Components
	for _, c := range next[len(next)-len(components):] {
		content, err := Decode(c, s.key)
		if err != nil {
			return nil, err
		}
		secrets = masking.Join(secrets, content.Secrets())
		for _, entry := range c.Objects {
			if !entry.Applied {
				attempts = append(attempts, &attempt{component: c, content: content, entry: entry, planned: content.Find(entry)})
			}
		}
	}
	known, brought := rollout.IndexObjects(inventory.Components, inventory.Dropped), rollout.IndexObjects(next)
	var namespaces sync.Map
	each(make(chan struct{}, concurrentObjects), attempts, func(a *attempt) {
		o, err := s.place(ctx, a.component, a.entry, a.planned)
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
		case err == nil || errors.As(err, &delay{}) || awaitsOthers(err, a.entry.ObjectReference, stillToCome(next)) || redefined(a.entry.ObjectReference, next):
		default:
			a.err = err
		}
	})
	for _, a := range append(attempts, s.trySettings(ctx, next[len(next)-len(components):])...) {
		if a.err != nil && isRefusal(a.err) {
			refusals = append(refusals, secrets.Mask(a.entry.String()+": "+describe(a.err)))
		} else if a.err != nil {
			err = errors.New(secrets.Mask(a.entry.String() + ": " + describe(a.err)))
		}
	}
	return refusals, err
}

// An attempt is the dry run of one object.
type attempt struct {
	component v1alpha1.InventoryComponent
	content   Content
	entry     v1alpha1.InventoryObject
	planned   *Object
	err       error
}

func stillToCome(components []v1alpha1.InventoryComponent) []v1alpha1.InventoryComponent {
	return slices.DeleteFunc(slices.Clone(components), func(c v1alpha1.InventoryComponent) bool { return !c.Pending() })
}

// redefined reports whether an object's CustomResourceDefinition is about to change, so that today's schema is no judge of it.
func redefined(ref v1alpha1.ObjectReference, components []v1alpha1.InventoryComponent) bool {
	return slices.ContainsFunc(components, func(c v1alpha1.InventoryComponent) bool {
		return slices.ContainsFunc(c.Objects, func(o v1alpha1.InventoryObject) bool { return !o.Applied && defines(o.ObjectReference, ref) })
	})
}
