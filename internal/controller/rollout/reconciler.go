package rollout

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/tools/record"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/internal/controller/ledger"
	"github.com/flotilla-oam/flotilla/internal/controller/migration"
	"github.com/flotilla-oam/flotilla/internal/delivery"
	"github.com/flotilla-oam/flotilla/internal/fleet/gateway"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
	"github.com/flotilla-oam/flotilla/internal/plan/helm"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

// retrySoon is the delay before another attempt, when no watch event will trigger one.
const retrySoon = time.Second

// A Reconciler reconciles all rollouts of an Application together.
type Reconciler struct {
	hub         client.Client
	cache, live client.Reader
	gateway     delivery.Hub
	hubVersion  version.Info
	options     Options
	events      record.EventRecorder
	prober      *gateway.Prober
	ledgers     ledger.Store
	workers     *workers
	checks      *checkRunner
	fetcher     helm.Fetcher
	// applications has an *appState for each Application that uses Flotilla, by its name.
	applications sync.Map
}

// Reconcile reconciles the Application that the request names, which may no longer exist.
func (r *Reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	key := req.NamespacedName
	if state := r.state(key); state != nil && time.Now().Before(state.notBefore) {
		return ctrl.Result{RequeueAfter: time.Until(state.notBefore)}, nil
	}
	seen, err := r.read(ctx, key)
	var after time.Duration
	switch {
	case err != nil || seen == nil:
	case seen.app == nil:
		err = errors.Join(r.refuseRequests(ctx, seen), r.deleteHubObjects(ctx, key, seen))
	default:
		after, err = r.reconcile(ctx, seen)
	}
	if apierrors.IsConflict(err) {
		return ctrl.Result{RequeueAfter: retrySoon}, nil // The newer object also triggers a reconcile, usually sooner.
	}
	return ctrl.Result{RequeueAfter: after}, err
}

// reconcile plans, decides, stores, delivers and reports, in that order. It returns when to reconcile again, or zero.
func (r *Reconciler) reconcile(ctx context.Context, seen *appObjects) (time.Duration, error) {
	app := seen.app
	access, err := r.accessFor(ctx, app)
	if err != nil {
		return 0, err
	}
	state, err := r.loadState(ctx, app)
	if err != nil {
		return 0, err
	}
	if app.DeletionTimestamp == nil && (hasDeployStep(app) || state.hasInventories()) {
		if err := r.addFinalizer(ctx, app, &access); err != nil {
			return 0, err
		}
	}
	if app.DeletionTimestamp == nil && kubevela.LatestRevision(app) == "" {
		return 0, r.refuseRequests(ctx, seen)
	}
	state.setRequestsAndAccess(seen, access)
	in, err := r.decisionInput(ctx, seen, state)
	if err != nil {
		return 0, err
	}
	state.plans.dropUnwanted()
	if err := r.saveCharts(ctx, app, state); err != nil {
		return 0, err
	}
	in.Record = state.plans.resumeAfterFetch(in)
	if err := r.migrate(ctx, seen, state, access, in); errors.Is(err, migration.ErrNotPlanned) {
		return 5 * retrySoon, nil // The plans' tasks also trigger a reconcile, usually sooner.
	} else if err != nil {
		return 0, err
	}
	if !state.hasInventories() && !anyBlocked(in.Clusters) && (in.Latest == nil || len(in.Latest.Steps) == 0 && !hasDeployStep(app)) {
		return 0, r.release(ctx, seen, access)
	}

	// A turn is recorded before its inventory changes, and the inventory changes before the cluster does.
	began := time.Now()
	result, err := r.decide(ctx, app, state, in)
	if err != nil {
		return 0, err
	}
	in.LastGood, result.Record.Labels = result.LastGood, app.Labels
	if err := state.ledger.Save(ctx, result.Record); err != nil {
		r.dropState(client.ObjectKeyFromObject(app)) // The write may have succeeded, so the state in memory may be out of date.
		return 0, err
	}
	spent := time.Since(began)
	unwritten := r.execute(ctx, state, access, result, r.checkInterval(app, len(result.Orders)))

	began = time.Now()
	var after time.Duration
	if !result.Deadline.IsZero() {
		after = max(time.Until(result.Deadline), time.Millisecond)
	}
	if len(unwritten) > 0 {
		result, after = withUnwritten(in, result, unwritten), retrySoon
	}
	if err := r.report(ctx, seen, state, in, result); err != nil {
		return 0, err
	}
	// Each reconcile visits every cluster, so reconciling for every change of every cluster would take quadratic time.
	state.notBefore = time.Now().Add(min(time.Duration(len(in.Clusters))*delayPerCluster, 2*(spent+time.Since(began))))
	// Resume the workflow and answer requests only after the status is written, because KubeVela and the CLI
	// read it next.
	if result.ResumeWorkflow {
		return retrySoon, kubevela.PatchStatus(ctx, r.hub, app, kubevela.ResumeFailedSteps)
	}
	return after, r.answerRequests(ctx, seen, state, access, in, result)
}

// decide calls rollout.Decide, and calls it again if an automatic rollback begins. Before a rollback, charts
// must read the Secrets that they copy again, because those may have been revoked since the last good
// revision.
func (r *Reconciler) decide(ctx context.Context, app *v1beta1.Application, state *appState, in rollout.Input) (_ rollout.Result, err error) {
	result := rollout.Decide(in)
	if state.rollbackDue || in.Record.Run.Rollback != nil || result.Record.Run.Rollback == nil {
		return result, nil
	}
	state.rollbackDue = true
	if in.LastGood, err = state.plans.kept(ctx, state.ledger, in.Record.LastGood(in.Latest.ID)); err != nil {
		return result, err
	}
	return rollout.Decide(in), r.saveCharts(ctx, app, state)
}

// delayPerCluster limits the delay between two reconciles, which a busy hub would otherwise make too long.
const delayPerCluster = 500 * time.Microsecond

// withUnwritten decides again, only to compute a status that shows which inventories could not be written.
func withUnwritten(in rollout.Input, result rollout.Result, unwritten map[string]error) rollout.Result {
	in.Record = result.Record
	for cluster, inventory := range result.Inventories {
		c := in.Clusters[cluster]
		if err := unwritten[cluster]; err == nil {
			c.Inventory = inventory
		} else if !errors.Is(err, errStale) {
			c.Blocked = err.Error()
		}
		in.Clusters[cluster] = c
	}
	return rollout.Decide(in)
}

func hasDeployStep(app *v1beta1.Application) bool {
	return slices.ContainsFunc(kubevela.Steps(app), func(s kubevela.Step) bool { return s.Type == kubevela.StepClusterSetDeploy })
}
