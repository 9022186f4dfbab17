package environment

import (
	"context"
	"fmt"
	"slices"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/oam-dev/kubevela/pkg/oam"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
)

// A waker triggers a reconcile of an Application whose status no longer matches its vCluster's health. After the
// workflow has finished, KubeVela itself reconciles only every five minutes.
type waker struct{ hub client.Client }

func (w *waker) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	env, app := &v1alpha1.VClusterEnvironment{}, &v1beta1.Application{}
	if err := w.hub.Get(ctx, req.NamespacedName, env); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	owner, owned := env.Application()
	if !owned || env.DeletionTimestamp != nil {
		return ctrl.Result{}, nil
	}
	if err := w.hub.Get(ctx, owner, app); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if app.DeletionTimestamp != nil {
		// KubeVela must try again to delete the environment, in case its request was refused while the webhook was down.
		return ctrl.Result{RequeueAfter: triggerInterval}, kubevela.Wake(ctx, w.hub, app, "vCluster "+env.Name+" is still to be deleted")
	}
	reason := fmt.Sprintf("vCluster %s is at the stage %s, in its version %s", env.Name, env.Status.Stage, env.ResourceVersion)
	if !reportsWrongHealth(app, env) || kubevela.LastWake(app).Message == reason {
		return ctrl.Result{}, nil
	}
	// Wake does nothing if it conflicts with another write, so requeue to check that it was recorded.
	return ctrl.Result{RequeueAfter: triggerInterval}, kubevela.Wake(ctx, w.hub, app, reason)
}

func reportsWrongHealth(app *v1beta1.Application, env *v1alpha1.VClusterEnvironment) bool {
	_, refused := env.Refusal()
	healthy := env.Usable() && !refused
	return kubevela.WorkflowSucceeded(app) && slices.ContainsFunc(app.Status.Services, func(s common.ApplicationComponentStatus) bool {
		return s.Name == env.Labels[oam.LabelAppComponent] && s.Healthy != healthy
	})
}
