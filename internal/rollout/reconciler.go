package rollout

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/reachability"
	"github.com/flotilla-oam/flotilla/internal/workflow"
)

const finalizer = "flotilla.oam.dev/workloads"

// Deadlines, nudges and retries come due without any event.
const (
	pollInProgress = time.Second
	pollFailed     = 5 * time.Second
)

// A Reconciler reconciles the rollouts and children of one Application at a time.
type Reconciler struct {
	hub         client.Client
	cache, live client.Reader
	config      *rest.Config
	hubVersion  version.Info
	impersonate bool
	prober      *reachability.Prober
	plans       *plans
}

// Reconcile takes the name of the parent Application, which may be gone.
func (r *Reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	result, err := r.reconcile(ctx, req)
	if apierrors.IsConflict(err) {
		return ctrl.Result{}, nil // The newer object brings its own event.
	}
	return result, err
}

func (r *Reconciler) reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	w, err := r.observe(ctx, req.NamespacedName)
	if err != nil {
		return ctrl.Result{}, err
	}
	if w.latest == nil {
		r.plans.forget(req.NamespacedName)
	}
	for _, rollout := range w.rollouts {
		if rollout.DeletionTimestamp == nil && controllerutil.AddFinalizer(rollout, finalizer) {
			if err := r.hub.Update(ctx, rollout); err != nil {
				return ctrl.Result{}, err
			}
		}
	}

	actions := decideChildren(w)
	w.refused = r.act(ctx, w, actions)

	reported := make([]*v1alpha1.ClusterSetRollout, len(w.rollouts))
	for i, rollout := range w.rollouts {
		reported[i] = rollout.DeepCopy()
		reported[i].Status = decideStatus(w, rollout, actions)
	}
	// The parent's health goes first: its workflow may end as soon as a rollout is ready.
	errs := []error{r.writeServices(ctx, w, reported)}
	for i, rollout := range w.rollouts {
		if rollout.DeletionTimestamp != nil && !w.holdsRollouts() && controllerutil.RemoveFinalizer(rollout, finalizer) {
			errs = append(errs, client.IgnoreNotFound(r.hub.Update(ctx, rollout)))
		} else if !equality.Semantic.DeepEqual(rollout.Status, reported[i].Status) {
			errs = append(errs, client.IgnoreNotFound(r.hub.Status().Update(ctx, reported[i])))
		}
	}
	if err := errors.Join(errs...); err != nil {
		return ctrl.Result{}, err
	}
	return ctrl.Result{RequeueAfter: nextLook(w, reported)}, nil
}

func nextLook(w world, rollouts []*v1alpha1.ClusterSetRollout) time.Duration {
	var next time.Duration
	for cluster, existing := range w.children {
		if existing.DeletionTimestamp != nil && !w.reach(cluster).Up {
			next = pollFailed
		}
	}
	if len(w.refused) > 0 {
		next = pollFailed
	}
	for _, r := range rollouts {
		switch {
		case !started(r) || !w.isLatest(r):
		case r.Status.Summary.InProgress > 0:
			return pollInProgress
		case r.Status.Summary.Failed > 0:
			next = pollFailed
		}
	}
	return next
}

func (r *Reconciler) writeServices(ctx context.Context, w world, rollouts []*v1alpha1.ClusterSetRollout) error {
	if w.latest == nil || !workflow.IsCurrent(w.parent) {
		return nil
	}
	ours := decideServices(w, rollouts)
	written := slices.DeleteFunc(slices.Clone(w.parent.Status.Services), func(s common.ApplicationComponentStatus) bool { return !isOurs(s) })
	if equality.Semantic.DeepEqual(ours, written) {
		return nil
	}
	return workflow.PatchStatus(ctx, r.hub, w.parent, func(parent *v1beta1.Application) {
		parent.Status.Services = append(ours, slices.DeleteFunc(parent.Status.Services, isOurs)...)
		// KubeVela derives the phase from the services, but only when it looks.
		healthy := seemsHealthy(parent.Status.Services)
		if workflow.Succeeded(parent) && healthy != (parent.Status.Phase == common.ApplicationRunning) {
			workflow.MarkWoken(parent, "healthy on every cluster: "+strconv.FormatBool(healthy))
		}
	})
}
