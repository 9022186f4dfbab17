package environment

import (
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// vCluster's chart puts these labels on its StatefulSet and claims.
const (
	labelApp, appVCluster = "app", "vcluster"
	labelRelease          = "release"
)

// controlPlane reconciles a vCluster's claims, which Helm cannot change, and watches its StatefulSet, which
// Crossplane does not.
type controlPlane struct {
	hub client.Client
	// chartObjects is a cache of only the objects of vCluster's chart.
	chartObjects client.Reader
}

// newChartObjects returns a cache of only the objects of vCluster's chart.
func newChartObjects(mgr ctrl.Manager) (cache.Cache, error) {
	return cache.New(mgr.GetConfig(), cache.Options{
		HTTPClient: mgr.GetHTTPClient(), Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper(),
		DefaultLabelSelector: labels.SelectorFromSet(labels.Set{labelApp: appVCluster}), DefaultTransform: cache.TransformStripManagedFields(),
	})
}

// itsEnvironment maps an object of vCluster's chart to its environment.
var itsEnvironment = handler.EnqueueRequestsFromMapFunc(func(_ context.Context, object client.Object) []ctrl.Request {
	return []ctrl.Request{{NamespacedName: client.ObjectKey{Name: object.GetLabels()[labelRelease]}}}
})

func setupControlPlane(mgr ctrl.Manager, chartObjects cache.Cache) error {
	return ctrl.NewControllerManagedBy(mgr).
		Named("control-plane").
		For(&v1alpha1.VClusterEnvironment{}).
		WatchesRawSource(source.Kind[client.Object](chartObjects, &appsv1.StatefulSet{}, itsEnvironment)).
		WatchesRawSource(source.Kind[client.Object](chartObjects, &corev1.PersistentVolumeClaim{}, itsEnvironment)).
		Complete(&controlPlane{hub: mgr.GetClient(), chartObjects: chartObjects})
}

func (c *controlPlane) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	env := &v1alpha1.VClusterEnvironment{}
	if err := c.hub.Get(ctx, req.NamespacedName, env); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	// Until the environment has installed a vCluster, the namespace may belong to someone else.
	if _, refused := env.Refusal(); refused || env.DeletionTimestamp != nil || env.Status.Version == "" {
		return ctrl.Result{}, nil
	}
	var set appsv1.StatefulSet
	if err := c.chartObjects.Get(ctx, client.ObjectKey{Namespace: v1alpha1.HostNamespace(env.Name), Name: env.Name}, &set); client.IgnoreNotFound(err) != nil {
		return ctrl.Result{}, err
	}
	claims, err := Claims(ctx, c.chartObjects, env.Name)
	if err != nil {
		return ctrl.Result{}, err
	}
	for i := range claims {
		claim := claims[i].DeepCopy()
		removeDeletedOwner(claim, &set)
		VolumeOf(env.Spec.Values).grow(claim)
		if equality.Semantic.DeepEqual(claim, &claims[i]) {
			continue
		}
		if err := c.hub.Patch(ctx, claim, client.MergeFrom(&claims[i])); client.IgnoreNotFound(err) != nil {
			return ctrl.Result{}, fmt.Errorf("cannot update the claim %s: %w", client.ObjectKeyFromObject(claim), err)
		}
	}
	// Without a trigger, Crossplane would not reconcile a ready environment for ten minutes, and so not see that it is
	// down.
	if down := len(claims) > 0 && set.Status.ReadyReplicas == 0; down && env.Status.Stage == v1alpha1.StageReady {
		return ctrl.Result{RequeueAfter: triggerInterval}, client.IgnoreNotFound(triggerReconcile(ctx, c.hub, env))
	}
	return ctrl.Result{}, nil
}

// removeDeletedOwner removes a claim's owner reference to a deleted StatefulSet, so that the garbage collector
// stops trying to delete the claim. Until then, an admission policy refuses those attempts.
func removeDeletedOwner(claim *corev1.PersistentVolumeClaim, current *appsv1.StatefulSet) {
	claim.OwnerReferences = slices.DeleteFunc(claim.OwnerReferences, func(owner metav1.OwnerReference) bool {
		return owner.Kind == "StatefulSet" && (owner.UID != current.UID || current.DeletionTimestamp != nil)
	})
}
