package rollout

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/oam-dev/kubevela/pkg/oam"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/child"
	"github.com/flotilla-oam/flotilla/internal/clusterset"
	"github.com/flotilla-oam/flotilla/internal/workflow"
)

// observe reads the world of one Application. It stops early, with no parent,
// if the Application has neither rollouts nor children.
func (r *Reconciler) observe(ctx context.Context, key types.NamespacedName) (world, error) {
	w := world{now: time.Now().Truncate(time.Second), children: map[string]*v1beta1.Application{}, reach: r.prober.Result}
	family := []client.ListOption{client.InNamespace(key.Namespace), client.MatchingFields{indexParent: key.Name}}
	var rollouts v1alpha1.ClusterSetRolloutList
	if err := r.hub.List(ctx, &rollouts, family...); err != nil {
		return w, err
	}
	for i := range rollouts.Items {
		w.rollouts = append(w.rollouts, &rollouts.Items[i])
	}
	slices.SortFunc(w.rollouts, func(a, b *v1alpha1.ClusterSetRollout) int { return cmp.Compare(a.Name, b.Name) })
	var children v1beta1.ApplicationList
	if err := r.hub.List(ctx, &children, family...); err != nil {
		return w, err
	}
	deleting := slices.ContainsFunc(w.rollouts, isDeleted)
	if deleting && len(children.Items) == 0 {
		// A child too new for the cache would outlive the rollouts, and never be removed.
		if err := r.live.List(ctx, &children, client.InNamespace(key.Namespace), client.MatchingLabels{v1alpha1.LabelParent: key.Name}); err != nil {
			return w, err
		}
	}
	for i := range children.Items {
		if _, cluster, isChild := child.Identify(&children.Items[i]); isChild {
			w.children[cluster] = &children.Items[i]
		}
	}
	if len(w.rollouts)+len(w.children) == 0 {
		return w, nil
	}

	// What a rollout's deletion means depends on whether the parent is going too,
	// which the cache may be late to learn.
	reader := client.Reader(r.hub)
	if deleting {
		reader = r.live
	}
	parent := &v1beta1.Application{}
	if err := reader.Get(ctx, key, parent); apierrors.IsNotFound(err) {
		return w, nil
	} else if err != nil {
		return w, err
	}
	if w.parent = parent; parent.DeletionTimestamp != nil || workflow.Revision(parent) == "" {
		return w, nil
	}

	var err error
	if w.leaving, err = r.leaving(ctx, key); err != nil {
		return w, err
	}
	inventory, err := clusterset.ReadHub(ctx, r.cache, r.hubVersion)
	if err != nil {
		return w, err
	}
	inventory.Clusters = slices.DeleteFunc(inventory.Clusters, func(c clusterset.Cluster) bool { return w.leaving.Has(c.Name) })
	for i, set := range inventory.Sets {
		inventory.Sets[i].ObjectMeta = metav1.ObjectMeta{Name: set.Name} // Nothing else of it calls for a new plan.
	}
	w.latest, err = r.plans.latest(ctx, parent, inventory)
	return w, err
}

// leaving returns the clusters that an Application created and is now removing.
// They wait for their workloads to go, so they must stop being selected.
func (r *Reconciler) leaving(ctx context.Context, app types.NamespacedName) (sets.Set[string], error) {
	var own v1alpha1.ClusterRegistrationList
	err := r.hub.List(ctx, &own, client.MatchingLabels{oam.LabelAppNamespace: app.Namespace, oam.LabelAppName: app.Name})
	leaving := sets.New[string]()
	for _, registration := range own.Items {
		if registration.DeletionTimestamp != nil {
			leaving.Insert(registration.Name)
		}
	}
	return leaving, err
}
