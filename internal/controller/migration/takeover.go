package migration

import (
	"context"
	"fmt"
	"maps"
	"reflect"

	"github.com/kubevela/pkg/controller/reconciler"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/oam-dev/kubevela/pkg/oam"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/delivery"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

// An action is the next thing to do for one cluster. Each action is safe to repeat.
type action int

const (
	wait action = iota
	// pause stops KubeVela from reconciling the child, and resume lets it continue.
	pause
	resume
	// retire takes the child's objects, and then deletes the child or reduces it to its delegated components.
	retire
	// finish takes the objects that KubeVela wrote while the child was being retired, and ends the migration.
	finish
)

// nextAction depends only on state stored on the hub, so the controller may crash at any moment.
// The child is the Application with the inventory's name, or nil if there is none.
func nextAction(child *v1beta1.Application, c rollout.Cluster) action {
	workable := c.Reach.Reachable() || isAbandoned(c)
	switch {
	case isRetired(child):
		if c.Inventory.Migrating && c.Reach.Reachable() && !isAbandoned(c) {
			return finish
		}
	case child.DeletionTimestamp == nil && isChild(child):
		if workable && c.Inventory.Migrating {
			return retire
		}
		if !reconciler.IsPaused(child) {
			return pause
		}
	// Requests to an unreachable cluster would block KubeVela's workers. Deleting a retired child sends none.
	case workable || child.DeletionTimestamp != nil && c.Inventory.Migrating:
		if reconciler.IsPaused(child) {
			return resume
		}
	case !reconciler.IsPaused(child):
		return pause
	}
	return wait
}

// isRetired reports whether a child is gone, or KubeVela has observed its rewritten spec. KubeVela never runs
// two reconciles of one Application at once, so its work for the old child has ended by then.
func isRetired(child *v1beta1.Application) bool {
	return child == nil || child.DeletionTimestamp == nil && !isChild(child) && child.Status.ObservedGeneration == child.Generation
}

// isAbandoned reports whether the migration must not wait for a cluster, because it
// has left the fleet, or is leaving and is unreachable.
func isAbandoned(c rollout.Cluster) bool {
	return c.Membership == rollout.Detached || c.Membership != rollout.Registered && c.Reach.Down != ""
}

// A takeover is the migration of one cluster.
type takeover struct {
	*Migration
	target  delivery.Target
	cluster string
	child   types.NamespacedName
	// key decrypts the Application's Secrets.
	key     []byte
	clients map[connection]client.Client
}

type connection struct {
	cluster string
	as      kubevela.Identity
}

func (t *takeover) client(cluster string, as kubevela.Identity) (client.Client, error) {
	var err error
	if t.clients[connection{cluster, as}] == nil {
		t.clients[connection{cluster, as}], err = t.Connect(cluster, as)
	}
	return t.clients[connection{cluster, as}], err
}

// run performs the next action. It decides again from a live read, because the cache that started it may be stale.
func (t *takeover) run(ctx context.Context, c rollout.Cluster) error {
	child, err := readChild(ctx, t.Live, t.child, t.target.Application.Name)
	if err != nil {
		return err
	}
	switch c.Inventory = t.inventories.Get(t.cluster); nextAction(child, c) {
	case pause:
		return t.pause(ctx)
	case resume:
		return t.resume(ctx)
	case retire:
		return t.retire(ctx, child, c)
	case finish:
		if err := t.takeObjects(ctx); err != nil {
			return err
		}
		return t.inventories.Change(ctx, t.cluster, func(inventory v1alpha1.ClusterInventorySpec) v1alpha1.ClusterInventorySpec {
			inventory.Migrating = false
			return inventory
		})
	case wait:
	}
	return nil
}

// readChild returns the Application with the given key, or nil if it does not exist or has another parent.
func readChild(ctx context.Context, hub client.Reader, key types.NamespacedName, parent string) (*v1beta1.Application, error) {
	child := &v1beta1.Application{}
	if err := hub.Get(ctx, key, child); err != nil || child.Labels[v1alpha1.LabelParent] != parent {
		return nil, client.IgnoreNotFound(err)
	}
	return child, nil
}

func (t *takeover) retire(ctx context.Context, child *v1beta1.Application, c rollout.Cluster) error {
	if err := t.pause(ctx); err != nil {
		return err
	}
	var jobs []string
	if !isAbandoned(c) {
		err := t.takeObjects(ctx)
		if err == nil {
			jobs, err = t.takeDelegatedJobs(ctx, child, c.Inventory)
		}
		if err != nil {
			return err
		}
	}
	if err := t.untrack(ctx, child, c.Inventory); err != nil {
		return err
	}
	var delegations []delivery.Delegation
	for _, component := range c.Inventory.Components {
		if component.Delegated {
			content, err := delivery.Decode(component, nil)
			if err != nil {
				return err
			}
			delegations = append(delegations, *content.Delegation)
		}
	}
	if len(delegations) > 0 {
		delegated := t.target.DelegatedApplication(delegations, false)
		if len(jobs) > 0 {
			delivery.HoldJobs(delegated, jobs)
		}
		return t.rewrite(ctx, delegated)
	}
	if err := t.Hub.Delete(ctx, child, client.Preconditions{UID: &child.UID}); err != nil {
		return client.IgnoreNotFound(err)
	}
	return t.resume(ctx)
}

// untrack removes everything that is not delegated from the child's trackers, so that KubeVela can neither
// delete nor recreate it. The markers are deleted first, because only the trackers list them.
func (t *takeover) untrack(ctx context.Context, child *v1beta1.Application, inventory v1alpha1.ClusterInventorySpec) error {
	trackers, err := kubevela.ReadTrackers(ctx, t.Live, child)
	if err != nil {
		return err
	}
	objects := undelegated(trackers.All(), t.cluster, inventory.Components)
	for _, o := range objects {
		if o.Trait != markerTrait {
			continue
		}
		hub, err := t.client(fleet.Hub, t.target.Identity)
		if err == nil {
			err = hub.Delete(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: o.Namespace, Name: o.Name}})
		}
		if client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("cannot delete %s: %w", o.ObjectReference, err)
		}
	}
	return trackers.Untrack(ctx, t.Hub, objects)
}

// rewrite turns the child into the delegated Application. It stays the same object, so
// its Helm releases and Terraform modules are kept.
func (t *takeover) rewrite(ctx context.Context, delegated *v1beta1.Application) error {
	return t.update(ctx, func(child *v1beta1.Application) {
		child.Spec = delegated.Spec
		delete(child.Annotations, annotationWrittenAt)
		maps.Copy(child.Annotations, delegated.Annotations)
		// KubeVela refuses a version that it has seen before.
		child.Annotations[oam.AnnotationPublishVersion] += "-" + child.ResourceVersion
		reconciler.SetPause(child, false)
	})
}

func (t *takeover) pause(ctx context.Context) error {
	return t.update(ctx, func(child *v1beta1.Application) { reconciler.SetPause(child, true) })
}

func (t *takeover) resume(ctx context.Context) error {
	return t.update(ctx, func(child *v1beta1.Application) {
		// KubeVela misses the end of a pause that began during rendering, but it always notices a change of spec.
		if reconciler.SetPause(child, false); child.DeletionTimestamp != nil {
			child.Spec.Workflow = nil
		}
	})
}

// update changes the child. It writes as the Application's user, if there is one,
// because with authentication on the writer becomes the child's user.
func (t *takeover) update(ctx context.Context, change func(*v1beta1.Application)) error {
	writer := t.Hub
	if t.target.Identity.IsUser {
		var err error
		if writer, err = t.client(fleet.Hub, t.target.Identity); err != nil {
			return err
		}
	}
	return client.IgnoreNotFound(retry.RetryOnConflict(retry.DefaultRetry, func() error {
		child := &v1beta1.Application{}
		if err := t.Live.Get(ctx, t.child, child); err != nil {
			return err
		}
		changed := child.DeepCopy()
		if change(changed); reflect.DeepEqual(changed, child) {
			return nil
		}
		return writer.Update(ctx, changed)
	}))
}
