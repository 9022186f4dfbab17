package providers

import (
	"context"
	"slices"
	"strings"
	"sync"

	workflowv1alpha1 "github.com/kubevela/workflow/api/v1alpha1"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/oam-dev/kubevela/pkg/oam"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
)

// A waker wakes an Application when one of its steps no longer needs to wait. It does so only once,
// because each wake also repeats the user's other running steps. After the workflow has ended, the waker
// keeps the status of its join-cluster steps up to date.
type waker struct {
	hub client.Client
	// kinds are the kinds of object that join-cluster steps apply and wait for.
	kinds []client.ObjectList
	// resumed maps the UID of an Application to the generation at which this process resumed its workflow
	// after an outage. Each generation is resumed only once, so the step still fails if KubeVela can never
	// reach the provider.
	resumed sync.Map
}

// SetupWaker adds the controller that saves steps from waiting for KubeVela's backoff. environments is
// true if the hub serves VClusterEnvironments.
func SetupWaker(mgr ctrl.Manager, environments bool) error {
	w := &waker{hub: mgr.GetClient(), kinds: []client.ObjectList{&v1alpha1.ClusterRegistrationList{}}}
	owner := handler.EnqueueRequestsFromMapFunc(kubevela.AppliedBy)
	builder := ctrl.NewControllerManagedBy(mgr).
		Named("waker").
		For(&v1beta1.Application{}).
		Watches(&v1alpha1.ClusterSetRollout{}, handler.EnqueueRequestsFromMapFunc(func(_ context.Context, rollout client.Object) []ctrl.Request {
			return []ctrl.Request{{NamespacedName: client.ObjectKey{Namespace: rollout.GetNamespace(), Name: rollout.GetLabels()[v1alpha1.LabelApplication]}}}
		})).
		Watches(&v1alpha1.ClusterRegistration{}, owner)
	if environments {
		w.kinds = append(w.kinds, &v1alpha1.VClusterEnvironmentList{})
		builder = builder.Watches(&v1alpha1.VClusterEnvironment{}, owner)
	}
	return builder.Complete(w)
}

func (w *waker) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	var app v1beta1.Application
	if err := w.hub.Get(ctx, req.NamespacedName, &app); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if generation, _ := w.resumed.Load(app.UID); generation != app.Generation && failedBecauseOfOutage(&app) {
		return ctrl.Result{}, w.resume(ctx, &app)
	}
	ended := endedJoins(&app)
	if len(ended) == 0 && (app.Status.Phase != common.ApplicationRunningWorkflow || len(waitingSteps(&app)) == 0) {
		return ctrl.Result{}, nil
	}
	var rollouts v1alpha1.ClusterSetRolloutList
	if err := w.hub.List(ctx, &rollouts, client.InNamespace(app.Namespace), client.MatchingLabels{v1alpha1.LabelApplication: app.Name}, client.UnsafeDisableDeepCopy); err != nil {
		return ctrl.Result{}, err
	}
	var applied []client.Object
	for i := range rollouts.Items {
		applied = append(applied, &rollouts.Items[i])
	}
	for _, kind := range w.kinds {
		list := kind.DeepCopyObject().(client.ObjectList)
		if err := w.hub.List(ctx, list, client.MatchingLabels{oam.LabelAppNamespace: app.Namespace, oam.LabelAppName: app.Name}); err != nil {
			return ctrl.Result{}, err
		}
		if err := meta.EachListItem(list, func(item runtime.Object) error {
			applied = append(applied, item.(client.Object))
			return nil
		}); err != nil {
			return ctrl.Result{}, err
		}
	}
	if len(ended) > 0 {
		if change := updateAfterJoins(&app, ended, applied); change != nil {
			return ctrl.Result{}, kubevela.PatchStatus(ctx, w.hub, &app, change)
		}
	} else if why := reasonToWake(&app, applied); why != "" && why != kubevela.LastWake(&app).Message {
		return ctrl.Result{}, kubevela.Wake(ctx, w.hub, &app, why)
	}
	return ctrl.Result{}, nil
}

func (w *waker) resume(ctx context.Context, app *v1beta1.Application) error {
	resumed := app.DeepCopy()
	kubevela.ResumeFailedSteps(resumed)
	err := w.hub.Status().Patch(ctx, resumed, client.MergeFromWithOptions(app, client.MergeFromWithOptimisticLock{}))
	if err == nil {
		w.resumed.Store(app.UID, app.Generation)
	}
	return client.IgnoreNotFound(err)
}

func waitingSteps(app *v1beta1.Application) []kubevela.Step {
	statuses := kubevela.CurrentStepStatuses(app)
	return slices.DeleteFunc(kubevela.Steps(app), func(s kubevela.Step) bool {
		return s.Type != kubevela.StepJoinCluster && s.Type != kubevela.StepClusterSetDeploy || statuses[s.Name].Phase != workflowv1alpha1.WorkflowStepPhaseRunning
	})
}

// reasonToWake returns a message that lists the steps which no longer need to wait, or an empty string.
// The message stays the same until one of those steps ends.
func reasonToWake(app *v1beta1.Application, applied []client.Object) string {
	var ended []string
	statuses := kubevela.CurrentStepStatuses(app)
	for _, step := range waitingSteps(app) {
		if stepVerdict(app, step, applied).isFinal() {
			ended = append(ended, step.Name+" ("+statuses[step.Name].ID+")")
		}
	}
	if len(ended) == 0 {
		return ""
	}
	return "the wait has ended for step " + strings.Join(ended, ", ")
}

// stepVerdict returns the verdict that the provider would return to a step.
func stepVerdict(app *v1beta1.Application, step kubevela.Step, applied []client.Object) Verdict {
	var join kubevela.JoinSpec
	if step.Type == kubevela.StepJoinCluster {
		join, _ = kubevela.ReadJoin(app, step) // A step with problems fails without waiting.
	}
	var clusters []client.Object
	for _, object := range applied {
		switch o := object.(type) {
		case *v1alpha1.ClusterSetRollout:
			if o.Spec.Step == step.Name && o.Spec.Revision == kubevela.LatestRevision(app) {
				return rolloutVerdict(o, kubevela.CurrentStepStatuses(app)[step.Name].ID)
			}
		case *v1alpha1.ClusterRegistration:
			if o.Name == join.Name {
				clusters = append(clusters, o)
			}
		case *v1alpha1.VClusterEnvironment:
			if slices.Contains(join.Components, o.Labels[oam.LabelAppComponent]) {
				clusters = append(clusters, o)
			}
		}
	}
	if len(clusters) < max(1, len(join.Components)) {
		return Verdict{}
	}
	return joinVerdict(clusters)
}
