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
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/record"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/ledger"
	"github.com/flotilla-oam/flotilla/internal/progress"
	"github.com/flotilla-oam/flotilla/internal/reachability"
	"github.com/flotilla-oam/flotilla/internal/workflow"
)

const (
	finalizer = "flotilla.oam.dev/workloads"
	// keptRequests is how many of an Application's answered requests stay.
	keptRequests = 50
)

// Deadlines, soaks, nudges and retries come due without any event.
const (
	pollInFlight = time.Second
	pollWaiting  = 5 * time.Second
)

// A Reconciler reconciles the rollouts and children of one Application at a time.
type Reconciler struct {
	hub         client.Client
	cache, live client.Reader
	config      *rest.Config
	hubVersion  version.Info
	options     Options
	events      record.EventRecorder
	prober      *reachability.Prober
	plans       *plans
	ledgers     *ledger.Store
	pacer       pacer
}

// Reconcile takes the name of the parent Application, which may be gone.
func (r *Reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	key := req.NamespacedName
	if wait := r.pacer.wait(key, time.Now()); wait > 0 {
		return ctrl.Result{RequeueAfter: wait}, nil
	}
	w, err := r.observe(ctx, key)
	if err != nil {
		return ctrl.Result{}, err
	}
	if w == nil || w.latest == nil {
		r.plans.forget(key)
	}
	if w == nil {
		r.pacer.reconciled(key, 0, time.Now())
		return ctrl.Result{}, nil
	}
	result, err := r.reconcile(ctx, key, w)
	if apierrors.IsConflict(err) {
		result, err = ctrl.Result{RequeueAfter: pollInFlight}, nil // The newer object brings its own event, and sooner.
	}
	if err == nil { // After an error the queue backs off, which a wait of the pacer's would reset.
		r.pacer.reconciled(key, len(w.children), time.Now())
	}
	return result, err
}

func (r *Reconciler) reconcile(ctx context.Context, key types.NamespacedName, w *world) (ctrl.Result, error) {
	for _, rollout := range w.rollouts {
		if !isDeleted(rollout) && controllerutil.AddFinalizer(rollout, finalizer) {
			if err := r.hub.Update(ctx, rollout); err != nil {
				return ctrl.Result{}, err
			}
		}
	}

	// A turn is on record before its cluster changes, so that the controller may die at any moment.
	w.advance()
	var err error
	if !w.needsLedger() {
		err = r.ledgers.Delete(ctx, key)
	} else if w.latest != nil {
		err = r.ledgers.Save(ctx, key, w.ledger)
	}
	if err != nil {
		return ctrl.Result{}, err
	}
	w.refused = r.act(ctx, *w, decideChildren(*w))
	if err := r.report(ctx, *w); err != nil {
		return ctrl.Result{}, err
	}
	// These two come after the status, which whoever they wake will read.
	if w.mustRevive() {
		return ctrl.Result{RequeueAfter: pollInFlight}, workflow.PatchStatus(ctx, r.hub, w.parent, workflow.Revive)
	}
	return ctrl.Result{RequeueAfter: nextLook(*w)}, r.writeAnswers(ctx, *w)
}

func (r *Reconciler) report(ctx context.Context, w world) error {
	reported := make([]*v1alpha1.ClusterSetRollout, len(w.rollouts))
	for i, rollout := range w.rollouts {
		reported[i] = rollout.DeepCopy()
		reported[i].Status = decideStatus(w, rollout)
	}
	// The parent's health goes first: its workflow may end as soon as a rollout is ready.
	errs := []error{r.writeServices(ctx, w, reported)}
	for i, rollout := range w.rollouts {
		if isDeleted(rollout) && !w.holdsRollouts() && controllerutil.RemoveFinalizer(rollout, finalizer) {
			errs = append(errs, client.IgnoreNotFound(r.hub.Update(ctx, rollout)))
		} else if !equality.Semantic.DeepEqual(rollout.Status, reported[i].Status) {
			err := r.hub.Status().Update(ctx, reported[i])
			if errs = append(errs, client.IgnoreNotFound(err)); err == nil {
				for _, t := range transitions(rollout.Status, reported[i].Status) {
					r.events.Event(reported[i], t.kind, t.reason, t.message)
				}
			}
		}
	}
	return errors.Join(errs...)
}

func (r *Reconciler) writeAnswers(ctx context.Context, w world) error {
	var errs []error
	for i, request := range w.requests {
		if a, answered := w.ledger.Answers[request.UID]; answered {
			request.Status = a
			errs = append(errs, client.IgnoreNotFound(r.hub.Status().Update(ctx, request)))
		} else if !isUnanswered(request) && i < len(w.requests)-keptRequests {
			errs = append(errs, client.IgnoreNotFound(r.hub.Delete(ctx, request)))
		}
	}
	return errors.Join(errs...)
}

func nextLook(w world) time.Duration {
	var next time.Duration
	for cluster, existing := range w.children {
		if existing.DeletionTimestamp != nil && !w.reach(cluster).Up {
			next = pollWaiting
		}
	}
	if len(w.refused) > 0 {
		next = pollWaiting
	}
	for _, t := range w.allTracks() {
		for _, wave := range t.schedule.Waves {
			for _, cluster := range wave.Clusters {
				switch phase := t.Turns[cluster].Phase; {
				case phase == progress.Running || phase == "" && t.observed[cluster].Busy:
					return pollInFlight
				case phase != progress.Passed || t.observed[cluster].Health == progress.Unhealthy:
					next = pollWaiting
				}
			}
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
