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
	"github.com/flotilla-oam/flotilla/internal/ledger"
	"github.com/flotilla-oam/flotilla/internal/workflow"
)

// observe reads the world of one Application, or returns nil if it has nothing to do with Flotilla.
func (r *Reconciler) observe(ctx context.Context, key types.NamespacedName) (*world, error) {
	w := &world{ledger: ledger.New(""), reach: r.prober.Snapshot(), healthInterval: r.options.HealthInterval}
	if err := r.readFamily(ctx, key, w); err != nil {
		return nil, err
	}
	if len(w.rollouts)+len(w.children)+len(w.requests) == 0 && !r.ledgers.Holds(key) {
		return nil, nil
	}

	// What a rollout's deletion means depends on whether the parent is going too,
	// and what a request means on the parent's revision. The cache may be late with both.
	reader := client.Reader(r.hub)
	if slices.ContainsFunc(w.rollouts, isDeleted) || slices.ContainsFunc(w.requests, isUnanswered) {
		reader = r.live
	}
	parent := &v1beta1.Application{}
	err := reader.Get(ctx, key, parent)
	if err == nil {
		w.parent = parent
		if parent.DeletionTimestamp == nil && workflow.Revision(parent) != "" {
			err = r.readRevisions(ctx, key, w)
		}
	} else if apierrors.IsNotFound(err) {
		err = nil
	}
	w.now = time.Now().UTC()
	return w, err
}

func (r *Reconciler) readFamily(ctx context.Context, key types.NamespacedName, w *world) error {
	var (
		rollouts v1alpha1.ClusterSetRolloutList
		requests v1alpha1.RolloutRequestList
		children v1beta1.ApplicationList
	)
	for _, list := range []client.ObjectList{&rollouts, &requests, &children} {
		if err := r.hub.List(ctx, list, client.InNamespace(key.Namespace), client.MatchingFields{indexParent: key.Name}); err != nil {
			return err
		}
	}
	for i := range rollouts.Items {
		w.rollouts = append(w.rollouts, &rollouts.Items[i])
	}
	slices.SortFunc(w.rollouts, func(a, b *v1alpha1.ClusterSetRollout) int { return cmp.Compare(a.Name, b.Name) })
	for i := range requests.Items {
		w.requests = append(w.requests, &requests.Items[i])
	}
	slices.SortFunc(w.requests, func(a, b *v1alpha1.RolloutRequest) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	if slices.ContainsFunc(w.rollouts, isDeleted) && len(children.Items) == 0 {
		// A child too new for the cache would outlive the rollouts, and never be removed.
		if err := r.live.List(ctx, &children, client.InNamespace(key.Namespace), client.MatchingLabels{v1alpha1.LabelParent: key.Name}); err != nil {
			return err
		}
	}
	w.children = map[string]*v1beta1.Application{}
	for i := range children.Items {
		if _, cluster, isChild := child.Identify(&children.Items[i]); isChild {
			w.children[cluster] = &children.Items[i]
		}
	}
	return nil
}

func (r *Reconciler) readRevisions(ctx context.Context, key types.NamespacedName, w *world) (err error) {
	if w.ledger, err = r.ledgers.Load(ctx, key, w.parent.UID); err != nil {
		return err
	}
	if w.leaving, err = r.leaving(ctx, key); err != nil {
		return err
	}
	inventory, err := clusterset.ReadHub(ctx, r.cache, r.hubVersion)
	if err != nil {
		return err
	}
	inventory.Clusters = slices.DeleteFunc(inventory.Clusters, func(c clusterset.Cluster) bool { return w.leaving.Has(c.Name) })
	w.detached = sets.KeySet(w.children)
	for _, c := range inventory.Clusters {
		w.detached.Delete(c.Name)
	}
	for i, set := range inventory.Sets {
		inventory.Sets[i].ObjectMeta = metav1.ObjectMeta{Name: set.Name} // Nothing else of it calls for a new plan.
	}
	if w.latest, err = r.plans.latest(ctx, w.parent, w.ledger.Completed(), inventory); err != nil {
		return err
	}

	var kept *ledger.Snapshot
	if !w.ledger.HasCompleted(w.latest.id) || slices.ContainsFunc(w.requests, isUnanswered) {
		kept = w.ledger.Baseline(w.latest.id)
	}
	var needed []definition
	if w.baseline, needed, err = r.plans.baseline(ctx, w.parent, kept, inventory); err != nil {
		return err
	}
	w.missing, err = r.missing(ctx, key.Namespace, needed)
	return err
}

// missing names the definitions that KubeVela would not find for an Application in a namespace.
func (r *Reconciler) missing(ctx context.Context, namespace string, needed []definition) ([]string, error) {
	var missing []string
	for _, d := range needed {
		found := &metav1.PartialObjectMetadata{}
		found.SetGroupVersionKind(v1beta1.SchemeGroupVersion.WithKind(d.kind))
		err := r.cache.Get(ctx, types.NamespacedName{Namespace: namespace, Name: d.name}, found)
		if apierrors.IsNotFound(err) {
			err = r.cache.Get(ctx, types.NamespacedName{Namespace: oam.SystemDefinitionNamespace, Name: d.name}, found)
		}
		if apierrors.IsNotFound(err) {
			missing = append(missing, d.kind+" "+d.name)
		} else if err != nil {
			return nil, err
		}
	}
	return missing, nil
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
