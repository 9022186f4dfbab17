package rollout

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/controller/ledger"
	"github.com/flotilla-oam/flotilla/internal/controller/migration"
	"github.com/flotilla-oam/flotilla/internal/delivery"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/fleet/gateway"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
)

const (
	// indexApplication finds the rollouts, requests and inventories of an Application.
	indexApplication       = "application"
	concurrentApplications = 4
)

// Options are the rollout controller's settings.
type Options struct {
	// Namespace is where the ledgers are stored.
	Namespace string
	// Tombstones gets the last events of deleted Applications.
	Tombstones *ledger.Tombstones
	// ImpersonateUsers is true if the controller may act as users and groups, and not only as service accounts.
	ImpersonateUsers bool
	// HealthInterval is how often a cluster is checked while it has no running turn.
	HealthInterval time.Duration
}

// Setup adds the rollout controller and its workers to a manager.
func Setup(ctx context.Context, mgr ctrl.Manager, prober *gateway.Prober, options Options) error {
	server, err := discovery.NewDiscoveryClientForConfig(mgr.GetConfig())
	if err != nil {
		return err
	}
	hubVersion, err := server.ServerVersion()
	if err != nil {
		return fmt.Errorf("cannot read the hub's version: %w", err)
	}
	for _, kind := range []client.Object{&v1alpha1.ClusterSetRollout{}, &v1alpha1.RolloutRequest{}, &v1alpha1.ClusterInventory{}} {
		if err := mgr.GetFieldIndexer().IndexField(ctx, kind, indexApplication, func(o client.Object) []string { return []string{applicationOf(o).Name} }); err != nil {
			return err
		}
	}
	events, err := newRecorder(ctx, mgr)
	if err != nil {
		return err
	}
	r := &Reconciler{
		hub: mgr.GetClient(), cache: mgr.GetCache(), live: mgr.GetAPIReader(),
		gateway: delivery.Hub{
			Config:   mgr.GetConfig(),
			Mapper:   mgr.GetRESTMapper(),
			Trackers: uncached{mgr.GetAPIReader(), mgr.GetClient()},
		},
		hubVersion: *hubVersion, options: options, events: events, prober: prober,
		ledgers: ledger.Store{
			Reader: mgr.GetAPIReader(), Writer: mgr.GetClient(), Namespace: options.Namespace,
			ReadOlder: migration.ReadLedger, Tombstones: options.Tombstones,
		},
	}
	r.workers = newWorkers(mgr.GetClient(), prober, r.reportDrift)
	r.checks = newCheckRunner(r.newMeasurer)

	own := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, o client.Object) []ctrl.Request {
		return []ctrl.Request{{NamespacedName: applicationOf(o)}}
	})
	every := handler.EnqueueRequestsFromMapFunc(r.everyApplication)
	return errors.Join(mgr.Add(r.workers), ctrl.NewControllerManagedBy(mgr).
		Named("rollout").
		WithOptions(controller.Options{MaxConcurrentReconciles: concurrentApplications}).
		Watches(&v1beta1.Application{}, handler.EnqueueRequestsFromMapFunc(r.applicationChanged)).
		Watches(&v1alpha1.ClusterSetRollout{}, own).
		Watches(&v1alpha1.RolloutRequest{}, own).
		// The controller writes inventories itself, so it needs events only for those that appear or are deleted.
		Watches(&v1alpha1.ClusterInventory{}, own, builder.WithPredicates(predicate.Funcs{
			UpdateFunc: func(event.UpdateEvent) bool { return false }, DeleteFunc: r.inventoryDeleted,
		})).
		Watches(&v1alpha1.ClusterRegistration{}, handler.EnqueueRequestsFromMapFunc(kubevela.AppliedBy)).
		Watches(&v1alpha1.ClusterSet{}, every).
		Watches(&v1alpha1.DeploymentWindow{}, every, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Watches(fleet.SecretMetadata(), every).
		Watches(&appsv1.Deployment{}, every, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		WatchesRawSource(source.Channel(prober.Changes, every)).
		WatchesRawSource(source.Func(func(_ context.Context, queue workqueue.TypedRateLimitingInterface[ctrl.Request]) error {
			r.workers.notify = func(app types.NamespacedName) { queue.Add(ctrl.Request{NamespacedName: app}) }
			r.workers.notifyAfter = func(app types.NamespacedName, delay time.Duration) {
				queue.AddAfter(ctrl.Request{NamespacedName: app}, delay)
			}
			r.checks.wake = r.workers.notifyAfter
			return nil
		})).
		Complete(r))
}

// uncached reads from the API server itself.
type uncached struct {
	client.Reader
	client.Writer
}

func applicationOf(object client.Object) types.NamespacedName {
	key := client.ObjectKeyFromObject(object)
	switch o := object.(type) {
	case *v1alpha1.ClusterSetRollout:
		key.Name = o.Spec.Application
	case *v1alpha1.RolloutRequest:
		key.Name = o.Spec.Application
	case *v1alpha1.ClusterInventory:
		key.Name = o.Spec.Application
	}
	return key
}

// applicationChanged returns the Application to reconcile. For a delegated Application that is its parent,
// and its cluster is checked at once.
func (r *Reconciler) applicationChanged(_ context.Context, app client.Object) []ctrl.Request {
	parent := types.NamespacedName{Namespace: app.GetNamespace(), Name: app.GetLabels()[v1alpha1.LabelParent]}
	if parent.Name == "" {
		return []ctrl.Request{{NamespacedName: client.ObjectKeyFromObject(app)}}
	}
	if t := r.target(parent, app.GetLabels()[v1alpha1.LabelCluster]); t != nil {
		r.workers.checkNow(t)
	}
	return []ctrl.Request{{NamespacedName: parent}}
}

// inventoryDeleted makes a worker recreate an inventory that someone else has deleted. It never triggers a reconcile.
func (r *Reconciler) inventoryDeleted(e event.DeleteEvent) bool {
	if inventory, ok := e.Object.(*v1alpha1.ClusterInventory); ok {
		if t := r.target(applicationOf(inventory), inventory.Spec.Cluster); t != nil && t.markLost(inventory.UID) {
			r.workers.checkNow(t)
		}
	}
	return false
}

// everyApplication returns all known Applications, because a change to the fleet, to a window or to
// vela-core can affect any of them.
func (r *Reconciler) everyApplication(context.Context, client.Object) []ctrl.Request {
	var requests []ctrl.Request
	for key := range r.applications.Range {
		requests = append(requests, ctrl.Request{NamespacedName: key.(types.NamespacedName)})
	}
	return requests
}
