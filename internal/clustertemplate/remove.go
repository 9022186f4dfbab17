package clustertemplate

import (
	"context"
	"fmt"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/input"
)

// CheckRemoval refuses a cluster that is in use, or that the caller may not delete.
func (h Hub) CheckRemoval(ctx context.Context, c Cluster) error {
	if !c.OnHub() {
		return h.notFromElsewhere(ctx, c.Name)
	}
	records, err := fleet.ReadUsage(ctx, h)
	if err != nil {
		return explain("find who uses "+c.Name, err)
	}
	// Those that are on their way out are waited for.
	if users := records.Users(c.Name, false); len(users) > 0 {
		return fmt.Errorf("%s is in use by Application %s; delete that, or take the cluster out of its topology", c.Name, input.SomeNames(users))
	}
	objects := []client.Object{c.holder}
	if app, applied := c.holder.(*v1beta1.Application); applied {
		manifest, err := manifestOf(app)
		if err != nil {
			return err
		}
		for _, object := range manifest {
			if !isShared(object) {
				objects = append(objects, h.placed(c, object))
			}
		}
	}
	for _, object := range objects {
		// A vCluster is refused with Conflict for as long as its Application is there.
		if err := h.Delete(ctx, object, client.DryRunAll); client.IgnoreNotFound(err) != nil && (object == c.holder || !apierrors.IsConflict(err)) {
			return explain("delete "+object.GetName(), err)
		}
	}
	return nil
}

// Remove takes the next step of a deletion, and says how far that has come.
func (h Hub) Remove(ctx context.Context, c Cluster) (Progress, error) {
	// Argo CD knows nothing of the registration, which must go before the cluster.
	var joined v1alpha1.ClusterRegistration
	if err := h.Get(ctx, client.ObjectKey{Name: c.Name}, &joined); client.IgnoreNotFound(err) != nil {
		return Progress{}, err
	}
	next := c.holder
	if c.argo() != nil && joined.Labels[labelCluster] == c.Name {
		next = &joined
	}
	live := next.DeepCopyObject().(client.Object)
	err := h.Get(ctx, client.ObjectKeyFromObject(next), live)
	if gone := apierrors.IsNotFound(err) || err == nil && live.GetUID() != next.GetUID(); gone {
		return Progress{Done: next == c.holder}, nil
	} else if err == nil && live.GetDeletionTimestamp() == nil {
		err = client.IgnoreNotFound(h.Delete(ctx, live, client.Preconditions{UID: new(live.GetUID())}))
	}
	if err != nil {
		return Progress{}, explain("delete "+next.GetName(), err)
	}
	standing, err := h.standing(ctx, c.Name)
	if standing == nil || standing.Stage != stageDeleting {
		return Progress{Stage: stageDeleting, Message: "waiting for the Application " + c.holder.GetName() + " to go"}, err
	}
	return Progress{Stage: stageDeleting, Message: standing.Message}, nil
}
