// Package knative makes Knative check the pods of Services that KubeVela's own steps are waiting for. It
// only annotates Deployments, with the Application's identity, and changes no spec.
package knative

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/kubernetes"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/delivery"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/fleet/gateway"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
)

// revisionStarting is the marker that starts the status message of a knative-service component while a
// revision is neither ready nor failed. The message is all that KubeVela keeps of the definition's status.
// A test checks that the definition still writes it.
const revisionStarting = "waiting for revision "

// interval is the time between two nudges of one Application's Services.
const interval = 5 * time.Second

type nudger struct {
	cache   client.Reader
	gateway delivery.Hub
}

// Setup adds the controller to a manager.
func Setup(mgr ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(mgr).Named("knative-nudge").For(&v1beta1.Application{}).
		Complete(&nudger{mgr.GetCache(), delivery.Hub{Config: mgr.GetConfig()}})
}

func (r *nudger) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	var app v1beta1.Application
	if err := r.cache.Get(ctx, req.NamespacedName, &app); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	var result ctrl.Result
	for _, cluster := range clustersAwaitingKnative(&app) {
		paused, err := r.isPaused(ctx, &app, cluster)
		if err != nil {
			return result, err
		}
		if !paused {
			r.nudge(ctx, &app, cluster)
		}
		result.RequeueAfter = interval
	}
	return result, nil
}

// isPaused reports whether a cluster is paused for an Application, or for its parent Application.
func (r *nudger) isPaused(ctx context.Context, app *v1beta1.Application, cluster string) (bool, error) {
	var rollouts v1alpha1.ClusterSetRolloutList
	own := client.MatchingLabels{v1alpha1.LabelApplication: cmp.Or(app.Labels[v1alpha1.LabelParent], app.Name)}
	err := r.cache.List(ctx, &rollouts, client.InNamespace(app.Namespace), own, client.UnsafeDisableDeepCopy)
	return slices.ContainsFunc(rollouts.Items, func(rollout v1alpha1.ClusterSetRollout) bool {
		return slices.ContainsFunc(rollout.Status.PausedClusters, func(paused v1alpha1.PausedCluster) bool { return paused.Name == cluster })
	}), err
}

// clustersAwaitingKnative returns the clusters on which KubeVela's own steps are waiting for a revision to start.
func clustersAwaitingKnative(app *v1beta1.Application) []string {
	clusters := sets.New[string]()
	for _, service := range app.Status.Services {
		if strings.HasPrefix(service.Message, revisionStarting) {
			clusters.Insert(cmp.Or(service.Cluster, fleet.Hub))
		}
	}
	return sets.List(clusters)
}

// nudge makes Knative check the pods of an Application's Services that have no available pod. Knative does
// not watch pods, so it may notice a crash only at its own deadline of ten minutes. It does watch their
// Deployment, and annotating that restarts nothing.
func (r *nudger) nudge(ctx context.Context, app *v1beta1.Application, cluster string) {
	if app.DeletionTimestamp != nil {
		return
	}
	// An error is only logged: the nudge just speeds up a message, and the Application's user may not have the right.
	if err := r.annotateStalled(ctx, app, cluster); err != nil {
		ctrl.LoggerFrom(ctx).V(1).Info("Cannot nudge Knative", "cluster", cluster, "error", err.Error())
	}
}

func (r *nudger) annotateStalled(ctx context.Context, app *v1beta1.Application, cluster string) error {
	core, err := kubevela.ReadCore(ctx, r.cache)
	if err != nil {
		return err
	}
	identity, err := core.Identity(app)
	if err != nil {
		return err
	}
	config := r.gateway.ConfigAs(cluster, identity)
	config.Timeout = gateway.Timeout
	member, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{"flotilla.oam.dev/nudged-at":%q}}}`, time.Now().UTC().Format(time.RFC3339))
	var errs []error
	for _, applied := range app.Status.AppliedResources {
		if applied.APIVersion != "serving.knative.dev/v1" || applied.Kind != "Service" || cmp.Or(applied.Cluster, fleet.Hub) != cluster {
			continue
		}
		deployments := member.AppsV1().Deployments(applied.Namespace)
		revisions, err := deployments.List(ctx, metav1.ListOptions{LabelSelector: "serving.knative.dev/service=" + applied.Name})
		if err != nil {
			return err
		}
		for _, d := range revisions.Items {
			if hasNoAvailablePod(d) {
				_, err := deployments.Patch(ctx, d.Name, types.MergePatchType, patch, metav1.PatchOptions{})
				errs = append(errs, err)
			}
		}
	}
	return errors.Join(errs...)
}

func hasNoAvailablePod(d appsv1.Deployment) bool {
	return d.Status.Replicas > 0 && d.Status.AvailableReplicas == 0
}
