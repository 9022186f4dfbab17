package environment

import (
	"context"
	"fmt"
	"slices"
	"time"

	xpv1 "github.com/crossplane/crossplane-runtime/apis/common/v1"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/oam-dev/kubevela/pkg/oam"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/vcluster/sleep"
)

const (
	// indexKeepsAwake finds the rollouts that have work on a vCluster.
	indexKeepsAwake = "keepsAwake"
	// indexInventoryCluster finds the inventories of a cluster.
	indexInventoryCluster = "inventoryCluster"
)

// A sleeper puts vClusters to sleep and wakes them. It records each phase on the registration before it acts on
// it, so that the rest of the controller never takes a sleeping vCluster for one that is down.
type sleeper struct {
	hub client.Client
	// live reads pods, which are too many to cache.
	live client.Reader
	now  func() time.Time
	// idleSince has sleep.Facts.IdleSince by vCluster. Losing it in a restart only delays sleep a little.
	idleSince map[string]time.Time
}

func setupSleeper(ctx context.Context, mgr ctrl.Manager, chartObjects cache.Cache) error {
	if err := mgr.GetFieldIndexer().IndexField(ctx, &v1alpha1.ClusterSetRollout{}, indexKeepsAwake, keepsAwake); err != nil {
		return err
	}
	if err := mgr.GetFieldIndexer().IndexField(ctx, &v1alpha1.ClusterInventory{}, indexInventoryCluster, inventoryCluster); err != nil {
		return err
	}
	s := &sleeper{hub: mgr.GetClient(), live: mgr.GetAPIReader(), now: time.Now, idleSince: map[string]time.Time{}}
	// For an update, this is called with both versions, so a vCluster that has left the list is reconciled too.
	listed := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, rollout client.Object) (requests []ctrl.Request) {
		for _, name := range keepsAwake(rollout) {
			requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKey{Name: name}})
		}
		return requests
	})
	return ctrl.NewControllerManagedBy(mgr).
		Named("sleep").
		For(&v1alpha1.VClusterEnvironment{}).
		Owns(&v1alpha1.ClusterRegistration{}).
		Watches(&v1alpha1.ClusterSetRollout{}, listed).
		Watches(&v1beta1.Application{}, handler.EnqueueRequestsFromMapFunc(s.clustersOfDeleted)).
		Watches(&v1alpha1.ClusterInventory{}, emptiedCluster).
		WatchesRawSource(source.Kind[client.Object](chartObjects, &appsv1.StatefulSet{}, itsEnvironment)).
		Complete(s)
}

func keepsAwake(rollout client.Object) []string {
	return rollout.(*v1alpha1.ClusterSetRollout).Status.KeepsAwake
}

func (s *sleeper) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	env, registration := &v1alpha1.VClusterEnvironment{}, &v1alpha1.ClusterRegistration{}
	err := s.hub.Get(ctx, req.NamespacedName, env)
	if err == nil {
		err = s.hub.Get(ctx, req.NamespacedName, registration)
	}
	// With --cascade=orphan, the teardown starts the vCluster, and it must not be stopped again.
	leftToTeardown := env.DeletionTimestamp != nil && (!isOrphaning(env) || slices.Contains(env.Finalizers, metav1.FinalizerOrphanDependents))
	if err != nil || leftToTeardown || registration.DeletionTimestamp != nil || !metav1.IsControlledBy(registration, env) {
		delete(s.idleSince, req.Name)
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	facts := sleep.Facts{Now: s.now(), State: registration.SleepState(), Serving: isServing(env, registration)}
	// An orphaned vCluster is left running, because nothing could wake it later. One without a volume never sleeps.
	if env.DeletionTimestamp == nil && sleep.CheckVolumes(env.Spec.Values) == nil {
		schedule, problems := sleep.Parse(env.Spec.Sleep, field.NewPath("spec", "sleep"))
		if len(problems) > 0 {
			ctrl.LoggerFrom(ctx).Error(problems.ToAggregate(), "Ignoring a sleep schedule that was stored without the webhook")
		}
		facts.Wish = sleep.Want(schedule, env.SleepRequest(), facts.Now)
		if err := s.tidyRequest(ctx, env, &facts); err != nil {
			return ctrl.Result{}, ignoreStale(err)
		}
	}
	undecided, err := s.readNeed(ctx, env, &facts)
	if err != nil {
		return ctrl.Result{}, err
	}
	scaleErr := s.scale(ctx, env, &facts)
	if scaleErr != nil {
		if facts.State.Phase != v1alpha1.PhaseFallingAsleep {
			return ctrl.Result{}, scaleErr
		}
		facts.Obstacle = scaleErr.Error() // The time limit applies to this too.
	}

	state, due := sleep.Next(facts)
	before := registration.DeepCopy()
	if registration.SetSleepState(state); state.Phase != "" && registration.Annotations[v1alpha1.AnnotationSleepState] != before.Annotations[v1alpha1.AnnotationSleepState] {
		ctrl.LoggerFrom(ctx).Info("Changing a vCluster's sleep state", "cluster", env.Name, "phase", state.Phase, "problem", state.Problem)
		// The write, or the one that it conflicts with, triggers the reconcile that acts on the phase.
		return ctrl.Result{}, ignoreStale(s.hub.Patch(ctx, registration, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})))
	}
	switch {
	case scaleErr != nil:
		return ctrl.Result{}, scaleErr
	case undecided:
		return ctrl.Result{RequeueAfter: pollInterval}, nil
	case due.IsZero():
		return ctrl.Result{}, nil
	}
	return ctrl.Result{RequeueAfter: max(due.Sub(s.now()), time.Millisecond)}, nil
}

// tidyRequest deletes a request that the schedule has overtaken, which would win again if the schedule were removed.
// It brings a request from a fast clock back to now, because that would outlast the schedule's next times.
func (s *sleeper) tidyRequest(ctx context.Context, env *v1alpha1.VClusterEnvironment, facts *sleep.Facts) error {
	request := env.SleepRequest()
	if request == nil {
		return nil
	}
	before := env.DeepCopy()
	switch {
	case facts.Wish.RequestedAt.IsZero():
		delete(env.Annotations, v1alpha1.AnnotationSleepRequest)
	case request.Time.After(facts.Now):
		facts.Wish.RequestedAt = facts.Now
		env.SetSleepRequest(v1alpha1.SleepRequest{Asleep: request.Asleep, Time: metav1.NewTime(facts.Now)})
	default:
		return nil
	}
	return s.hub.Patch(ctx, env, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
}

// readNeed fills in Needed and IdleSince. undecided is true while KubeVela is deleting the vCluster's own
// Application. The vCluster is then not woken to have its workloads removed, because it will most likely go with them.
func (s *sleeper) readNeed(ctx context.Context, env *v1alpha1.VClusterEnvironment, facts *sleep.Facts) (undecided bool, _ error) {
	var rollouts v1alpha1.ClusterSetRolloutList
	if err := s.hub.List(ctx, &rollouts, client.MatchingFields{indexKeepsAwake: env.Name}, client.UnsafeDisableDeepCopy); err != nil {
		return false, err
	}
	var users []client.ObjectKey
	if facts.Wish.Asleep {
		var err error
		if users, err = s.deletedApplicationsOn(ctx, env.Name); err != nil {
			return false, err
		}
	}
	for _, rollout := range rollouts.Items {
		users = append(users, client.ObjectKey{Namespace: rollout.Namespace, Name: rollout.Spec.Application})
	}
	owner, _ := env.Application()
	for _, user := range users {
		var app v1beta1.Application
		if user == owner && facts.State.Phase.Dormant() {
			if err := s.hub.Get(ctx, owner, &app); client.IgnoreNotFound(err) != nil {
				return false, err
			}
		}
		leaving := app.DeletionTimestamp != nil && slices.Contains(app.Finalizers, oam.FinalizerResourceTracker)
		undecided, facts.Needed = undecided || leaving, facts.Needed || !leaving
	}
	_, refused := env.Refusal()
	ready := env.Status.Stage == v1alpha1.StageReady && env.Status.ObservedGeneration == env.Generation && !refused
	if !ready || facts.Needed || facts.State.Phase.Dormant() {
		delete(s.idleSince, env.Name)
	} else if s.idleSince[env.Name].IsZero() {
		s.idleSince[env.Name] = facts.Now
	}
	facts.IdleSince = s.idleSince[env.Name]
	return undecided, nil
}

// isServing returns sleep.Facts.Serving. The environment's stage also covers the add-ons that were edited during
// the sleep, but Crossplane does not update it for an environment that is invalid or being deleted.
func isServing(env *v1alpha1.VClusterEnvironment, registration *v1alpha1.ClusterRegistration) bool {
	ready := registration.GetCondition(xpv1.TypeReady)
	_, refused := env.Refusal()
	return ready.Status == corev1.ConditionTrue && !ready.LastTransitionTime.Time.Before(registration.SleepState().Since) &&
		(env.Status.Stage == v1alpha1.StageReady || refused || env.DeletionTimestamp != nil)
}

// scale stops or starts what the current phase asks for, and fills in Stopped, Empty and Obstacle.
func (s *sleeper) scale(ctx context.Context, env *v1alpha1.VClusterEnvironment, facts *sleep.Facts) error {
	phase := facts.State.Phase
	// Of the vClusters that should run, only one that is down may still be scaled to zero, as after its registration was recreated.
	if env.Status.Version == "" || !phase.Dormant() && env.Status.Stage == v1alpha1.StageReady {
		return nil
	}
	stop := phase == v1alpha1.PhaseFallingAsleep || phase == v1alpha1.PhaseAsleep
	release, err := scaleRelease(ctx, s.hub, env, stop)
	if err != nil {
		return fmt.Errorf("cannot scale vCluster %s: %w", env.Name, err)
	}
	if stop {
		var gone bool
		if facts.Stopped, gone, err = s.deleteSyncedPods(ctx, env.Name); err != nil {
			return fmt.Errorf("cannot delete the pods of vCluster %s: %w", env.Name, err)
		}
		facts.Obstacle = release.GetCondition(xpv1.TypeSynced).Message
		deployed := release.GetCondition(xpv1.TypeReady).Status == corev1.ConditionTrue
		// An edit upgrades the release of a sleeping vCluster, which is still asleep meanwhile.
		facts.Empty = gone && (deployed || phase == v1alpha1.PhaseAsleep)
	}
	return nil
}
