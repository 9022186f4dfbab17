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

// CheckRemoval rejects the deletion of a cluster that is in use, or that the caller may not delete.
func (h Hub) CheckRemoval(ctx context.Context, c Cluster) error {
	if !c.OnHub() {
		return h.checkNotFromOtherFolder(ctx, c.Name)
	}
	records, err := fleet.ReadUsage(ctx, h)
	if err != nil {
		return wrapHubError("find who uses "+c.Name, err)
	}
	// Applications that are being deleted do not count, because the deletion waits for them.
	if users := records.Users(c.Name, false); len(users) > 0 {
		return fmt.Errorf("%s is in use by Application %s; delete that, or take the cluster out of its topology", c.Name, input.AbbreviateList(users))
	}
	objects := []client.Object{c.app}
	if app, applied := c.app.(*v1beta1.Application); applied {
		manifest, err := manifestOf(app)
		if err != nil {
			return err
		}
		for _, object := range manifest {
			if !isShared(object) {
				objects = append(objects, h.withNamespace(c, object))
			}
		}
	}
	for _, object := range objects {
		// The hub refuses to delete a vCluster, with Conflict, for as long as its Application exists. That
		// is expected here.
		if err := h.Delete(ctx, object, client.DryRunAll); client.IgnoreNotFound(err) != nil && (object == c.app || !apierrors.IsConflict(err)) {
			return wrapHubError("delete "+object.GetName(), err)
		}
	}
	return nil
}

// Remove takes the next step of a cluster's deletion, and returns its progress.
func (h Hub) Remove(ctx context.Context, c Cluster) (Progress, error) {
	// Argo CD does not manage the registration, which must be deleted before the cluster.
	var joined v1alpha1.ClusterRegistration
	if err := h.Get(ctx, client.ObjectKey{Name: c.Name}, &joined); client.IgnoreNotFound(err) != nil {
		return Progress{}, err
	}
	next := c.app
	if c.argo() != nil && joined.Labels[labelCluster] == c.Name {
		next = &joined
	}
	live := next.DeepCopyObject().(client.Object)
	err := h.Get(ctx, client.ObjectKeyFromObject(next), live)
	if gone := apierrors.IsNotFound(err) || err == nil && live.GetUID() != next.GetUID(); gone {
		return Progress{Done: next == c.app}, nil
	} else if err == nil && live.GetDeletionTimestamp() == nil {
		err = client.IgnoreNotFound(h.Delete(ctx, live, client.Preconditions{UID: new(live.GetUID())}))
	}
	if err != nil {
		return Progress{}, wrapHubError("delete "+next.GetName(), err)
	}
	status, err := h.clusterStatus(ctx, c.Name)
	if status == nil || status.Stage != stageDeleting {
		return Progress{Stage: stageDeleting, Message: "waiting for the Application " + c.app.GetName() + " to go"}, err
	}
	return Progress{Stage: stageDeleting, Message: status.Message}, nil
}
