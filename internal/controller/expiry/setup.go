package expiry

import (
	"context"
	"time"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/flotilla-oam/flotilla/internal/controller/ledger"
	"github.com/flotilla-oam/flotilla/internal/delivery"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
	"github.com/flotilla-oam/flotilla/internal/plan/expiry"
)

// workers is more than one, because a deletion waits for every webhook that guards it.
const workers = 4

// Setup adds the controller to a manager. impersonateUsers is true if it may act as users and groups, and not only as
// service accounts.
func Setup(mgr ctrl.Manager, tombstones *ledger.Tombstones, impersonateUsers bool) error {
	r := &reconciler{hub: mgr.GetClient(), live: mgr.GetAPIReader(), events: mgr.GetEventRecorderFor("flotilla"), tombstones: tombstones, now: time.Now}
	r.writerFor = func(ctx context.Context, app *v1beta1.Application) (client.Writer, error) {
		core, err := kubevela.ReadCore(ctx, mgr.GetCache())
		if err != nil {
			return nil, err
		}
		identity, err := core.AllowedIdentity(app, impersonateUsers)
		if err != nil {
			return nil, err
		}
		config := delivery.Hub{Config: mgr.GetConfig()}.ConfigAs(fleet.Hub, identity)
		return client.New(config, client.Options{Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper()})
	}
	expires := predicate.NewPredicateFuncs(func(object client.Object) bool {
		app := object.(*v1beta1.Application)
		return expiry.Has(app) || hasCondition(app)
	})
	return ctrl.NewControllerManagedBy(mgr).
		Named("expiry").
		For(&v1beta1.Application{}, builder.WithPredicates(expires)).
		WithOptions(controller.Options{MaxConcurrentReconciles: workers}).
		Complete(r)
}
