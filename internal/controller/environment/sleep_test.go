package environment

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	xpv1 "github.com/crossplane/crossplane-runtime/apis/common/v1"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/oam-dev/kubevela/pkg/oam"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/flotilla-oam/flotilla/api/scheme"
	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/vcluster/sleep"
)

// A bedroom is a hub with the ready vCluster dev of the Application team/shop, which has been asked to sleep.
type bedroom struct {
	*testing.T
	hub          client.Client
	sleeper      *sleeper
	now          time.Time
	env          *v1alpha1.VClusterEnvironment
	registration *v1alpha1.ClusterRegistration
	release      *unstructured.Unstructured
}

func hubPod(name string, labels map[string]string) *corev1.Pod {
	return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "vcluster-dev", Name: name, Labels: labels}}
}

func newBedroom(t *testing.T) *bedroom {
	b := &bedroom{T: t, now: time.Date(2030, time.January, 7, 20, 0, 0, 0, time.UTC), release: &unstructured.Unstructured{}}
	b.env = &v1alpha1.VClusterEnvironment{ObjectMeta: metav1.ObjectMeta{
		Name: "dev", UID: "dev", Finalizers: []string{finalizerName}, Labels: map[string]string{oam.LabelAppNamespace: "team", oam.LabelAppName: "shop"},
	}}
	b.env.Status.Stage, b.env.Status.Version = v1alpha1.StageReady, "0.36.1"
	b.env.Spec.Crossplane.ResourceRefs = []corev1.ObjectReference{{APIVersion: v1alpha1.GroupVersion.String(), Kind: v1alpha1.KindClusterRegistration, Name: "dev"}}
	b.env.SetSleepRequest(v1alpha1.SleepRequest{Asleep: true, Time: metav1.NewTime(b.now)})
	owner := []metav1.OwnerReference{*metav1.NewControllerRef(b.env, v1alpha1.GroupVersion.WithKind(v1alpha1.KindVClusterEnvironment))}
	b.registration = &v1alpha1.ClusterRegistration{ObjectMeta: metav1.ObjectMeta{
		Name: "dev", OwnerReferences: owner, Annotations: map[string]string{annotationResourceName: "registration"},
	}}
	b.release.SetGroupVersionKind(releaseKind)
	b.release.SetName("vcluster.dev")
	b.release.SetOwnerReferences(owner)
	b.release.Object["status"] = map[string]any{"conditions": []any{map[string]any{"type": "Ready", "status": "True"}}}
	b.hub = fake.NewClientBuilder().WithScheme(scheme.New()).WithIndex(&v1alpha1.ClusterSetRollout{}, indexKeepsAwake, keepsAwake).
		WithIndex(&v1alpha1.ClusterInventory{}, indexInventoryCluster, inventoryCluster).WithObjects(
		b.env, b.registration, b.release, hubPod("dev-0", map[string]string{labelRelease: "dev"}),
		hubPod("web", map[string]string{v1alpha1.LabelSyncedBy: "dev"}), hubPod("debug", nil),
	).Build()
	b.restart()
	return b
}

func (b *bedroom) restart() {
	b.sleeper = &sleeper{hub: b.hub, live: b.hub, now: func() time.Time { return b.now }, idleSince: map[string]time.Time{}}
}

func (b *bedroom) must(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// expect reconciles until nothing more can change, and checks the phase, whether Helm is told to stop the
// control plane, and the number of pods.
func (b *bedroom) expect(phase v1alpha1.SleepPhase, stop bool, pods int) {
	b.Helper()
	for range 4 {
		_, err := b.sleeper.Reconcile(b.Context(), ctrl.Request{NamespacedName: client.ObjectKey{Name: "dev"}})
		b.must(err)
	}
	var list corev1.PodList
	b.must(b.hub.List(b.Context(), &list))
	for _, object := range []client.Object{b.env, b.registration, b.release} {
		b.must(b.hub.Get(b.Context(), client.ObjectKeyFromObject(object), object))
	}
	stopping := strings.Contains(fmt.Sprint(b.release.Object["spec"]), "controlPlane.statefulSet.highAvailability.replicas value:0")
	if got := b.registration.SleepState().Phase; got != phase || stopping != stop || len(list.Items) != pods {
		b.Fatalf("got phase %q, stop=%t and %d pods; want %q, %t and %d", got, stopping, len(list.Items), phase, stop, pods)
	}
}

func (b *bedroom) fallAsleep() {
	b.Helper()
	b.expect(v1alpha1.PhaseFallingAsleep, true, 3) // The control plane would create its pods again.
	b.must(b.hub.Delete(b.Context(), hubPod("dev-0", nil)))
	b.expect(v1alpha1.PhaseAsleep, true, 1) // A pod that it did not sync is someone else's.
}

func (b *bedroom) need(application string) *v1alpha1.ClusterSetRollout {
	rollout := &v1alpha1.ClusterSetRollout{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: application}}
	rollout.Spec.Application, rollout.Status.KeepsAwake = application, []string{"dev"}
	b.must(b.hub.Create(b.Context(), rollout))
	return rollout
}

func (b *bedroom) serve() {
	b.registration.SetConditions(xpv1.Condition{Type: xpv1.TypeReady, Status: corev1.ConditionTrue, LastTransitionTime: metav1.NewTime(b.now)})
	b.must(b.hub.Update(b.Context(), b.registration))
}

func TestARolloutKeepsAVClusterAwakeAcrossARestart(t *testing.T) {
	b := newBedroom(t)
	b.fallAsleep()
	b.restart()
	b.expect(v1alpha1.PhaseAsleep, true, 1)

	rollout := b.need("other")
	b.expect(v1alpha1.PhaseWaking, false, 1)
	b.serve()
	b.expect(v1alpha1.PhaseAwake, false, 1)
	b.restart()
	b.now = b.now.Add(time.Hour)
	b.expect(v1alpha1.PhaseAwake, false, 1)

	b.must(b.hub.Delete(b.Context(), rollout))
	b.expect(v1alpha1.PhaseAwake, false, 1)
	b.now = b.now.Add(time.Minute)
	b.expect(v1alpha1.PhaseAsleep, true, 1)
}

func TestItsOwnApplicationWakesItOnlyIfItOutlivesTheDeletion(t *testing.T) {
	b := newBedroom(t)
	b.fallAsleep()
	app := &v1beta1.Application{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "shop", Finalizers: []string{oam.FinalizerResourceTracker, v1alpha1.FinalizerWorkloads}}}
	b.must(b.hub.Create(b.Context(), app))
	b.must(b.hub.Delete(b.Context(), app))
	b.need("shop")
	b.expect(v1alpha1.PhaseAsleep, true, 1)

	b.must(b.hub.Get(b.Context(), client.ObjectKeyFromObject(app), app))
	app.Finalizers = app.Finalizers[1:]
	b.must(b.hub.Update(b.Context(), app))
	b.expect(v1alpha1.PhaseWaking, false, 1)
}

// tearDown reconciles the deletion once, and reports whether the vCluster is still registered.
func (b *bedroom) tearDown() (registered bool) {
	_, err := (&teardown{b.hub, b.hub}).Reconcile(b.Context(), ctrl.Request{NamespacedName: client.ObjectKey{Name: "dev"}})
	b.must(err)
	return b.hub.Get(b.Context(), client.ObjectKey{Name: "dev"}, &v1alpha1.ClusterRegistration{}) == nil
}

func TestAnOrphanedVClusterIsLeftRunning(t *testing.T) {
	b := newBedroom(t)
	b.fallAsleep()
	b.env.Spec.DeletionPolicy = "Orphan"
	b.must(b.hub.Update(b.Context(), b.env))
	b.must(b.hub.Delete(b.Context(), b.env))
	if !b.tearDown() {
		t.Fatal("it was detached while asleep")
	}
	b.expect(v1alpha1.PhaseWaking, false, 1)
	b.serve()
	b.expect(v1alpha1.PhaseAwake, false, 1)
	if b.tearDown() {
		t.Error("it is awake, but was not detached")
	}
}

func TestRemovingTheScheduleRevivesNoOldRequest(t *testing.T) {
	b := newBedroom(t)
	b.fallAsleep()
	b.env.Spec.Sleep = &v1alpha1.SleepSchedule{Schedule: "0 22 * * *", Wake: "0 7 * * *"}
	b.must(b.hub.Update(b.Context(), b.env))
	b.expect(v1alpha1.PhaseAsleep, true, 1)
	b.now = b.now.Add(12 * time.Hour)
	b.expect(v1alpha1.PhaseWaking, false, 1)
	b.serve()
	b.expect(v1alpha1.PhaseAwake, false, 1)

	b.env.Spec.Sleep = nil
	b.must(b.hub.Update(b.Context(), b.env))
	b.now = b.now.Add(time.Hour)
	b.expect(v1alpha1.PhaseAwake, false, 1)
}

func TestADeletedApplicationWakesItWithoutARollout(t *testing.T) {
	b := newBedroom(t)
	app := &v1beta1.Application{ObjectMeta: metav1.ObjectMeta{Namespace: "guests", Name: "blog", Finalizers: []string{v1alpha1.FinalizerWorkloads}}}
	inventory := &v1alpha1.ClusterInventory{
		ObjectMeta: metav1.ObjectMeta{Namespace: "guests", Name: "blog-dev"}, Spec: v1alpha1.ClusterInventorySpec{Application: "blog", Cluster: "dev"},
	}
	b.must(b.hub.Create(b.Context(), app))
	b.must(b.hub.Create(b.Context(), inventory))
	b.fallAsleep()

	b.must(b.hub.Delete(b.Context(), app))
	b.must(b.hub.Get(b.Context(), client.ObjectKeyFromObject(app), app))
	if requests := b.sleeper.clustersOfDeleted(b.Context(), app); len(requests) != 1 || requests[0].Name != "dev" {
		t.Errorf("the deletion reconciles %v", requests)
	}
	b.expect(v1alpha1.PhaseWaking, false, 1)
	b.serve()
	b.expect(v1alpha1.PhaseAwake, false, 1)
	b.now = b.now.Add(time.Hour)
	b.expect(v1alpha1.PhaseAwake, false, 1)

	b.must(b.hub.Delete(b.Context(), inventory))
	b.expect(v1alpha1.PhaseAwake, false, 1)
	b.now = b.now.Add(time.Minute)
	b.expect(v1alpha1.PhaseAsleep, true, 1)
}

func TestItIsWokenIfHelmCannotStopIt(t *testing.T) {
	b := newBedroom(t)
	b.expect(v1alpha1.PhaseFallingAsleep, true, 3)
	b.release.Object["status"] = map[string]any{"conditions": []any{map[string]any{"type": "Synced", "status": "False", "message": "cannot pull the chart"}}}
	b.must(b.hub.Update(b.Context(), b.release))
	b.now = b.now.Add(5 * time.Minute)
	b.expect(v1alpha1.PhaseWaking, false, 3)
	b.serve()
	b.expect(v1alpha1.PhaseAwake, false, 3)
	b.now = b.now.Add(30 * time.Minute)
	b.expect(v1alpha1.PhaseAwake, false, 3)

	ctx, cancel := context.WithTimeout(b.Context(), 5*time.Second)
	defer cancel()
	if err := sleep.Await(ctx, b.hub, "dev", true, func(string) {}); err == nil || !strings.Contains(err.Error(), "cannot pull the chart") {
		t.Errorf("the command ends with %v", err)
	}
}

func TestValuesThatWereSetByHandStay(t *testing.T) {
	b := newBedroom(t)
	b.must(unstructured.SetNestedSlice(b.release.Object, []any{map[string]any{"name": "logging.encoding", "value": "json"}}, "spec", "forProvider", "set"))
	b.must(b.hub.Update(b.Context(), b.release))
	expectKept := func(when string) {
		if spec := fmt.Sprint(b.release.Object["spec"]); !strings.Contains(spec, "logging.encoding") {
			t.Fatalf("%s, the Release has %s", when, spec)
		}
	}
	b.env.Status.Stage = "VCluster"
	b.must(b.hub.Update(b.Context(), b.env))
	b.expect("", false, 3)
	expectKept("before any sleep")

	b.env.Status.Stage = v1alpha1.StageReady
	b.must(b.hub.Update(b.Context(), b.env))
	b.fallAsleep()
	b.need("other")
	b.expect(v1alpha1.PhaseWaking, false, 1)
	expectKept("after a sleep")
}

func TestAVClusterWithoutAVolumeNeverSleeps(t *testing.T) {
	b := newBedroom(t)
	b.env.Spec.Values = &runtime.RawExtension{Raw: []byte(`{"controlPlane":{"statefulSet":{"persistence":{"volumeClaim":{"enabled":false}}}}}`)}
	b.must(b.hub.Update(b.Context(), b.env))
	b.expect("", false, 3)
	if _, err := sleep.Request(b.Context(), b.hub, "dev", v1alpha1.SleepRequest{Asleep: true}); err == nil || !strings.Contains(err.Error(), "volumeClaim.enabled is false") {
		t.Errorf("the command ends with %v", err)
	}
}

func TestARequestFromAFastClockDoesNotOutlastTheSchedule(t *testing.T) {
	b := newBedroom(t)
	b.env.Spec.Sleep = &v1alpha1.SleepSchedule{Schedule: "0 22 * * *", Wake: "0 7 * * *"}
	b.env.SetSleepRequest(v1alpha1.SleepRequest{Asleep: true, Time: metav1.NewTime(b.now.Add(24 * time.Hour))})
	b.must(b.hub.Update(b.Context(), b.env))
	b.fallAsleep()
	b.now = b.now.Add(12 * time.Hour)
	b.expect(v1alpha1.PhaseWaking, false, 1)
}

func TestOrphaningWaitsForHelmBeyondTheLimitOfWaking(t *testing.T) {
	b := newBedroom(t)
	b.fallAsleep()
	set := &appsv1.StatefulSet{ObjectMeta: metav1.ObjectMeta{Namespace: "vcluster-dev", Name: "dev"}, Spec: appsv1.StatefulSetSpec{Replicas: new(int32(0))}}
	b.must(b.hub.Create(b.Context(), set))
	b.env.Spec.DeletionPolicy = "Orphan"
	b.must(b.hub.Update(b.Context(), b.env))
	b.must(b.hub.Delete(b.Context(), b.env))
	b.expect(v1alpha1.PhaseWaking, false, 1)
	b.now = b.now.Add(sleep.WakeLimit)
	b.expect(v1alpha1.PhaseAwake, false, 1)
	if !b.tearDown() {
		t.Fatal("it was detached while scaled to zero")
	}
	set.Spec.Replicas = new(int32(1))
	b.must(b.hub.Update(b.Context(), set))
	if b.tearDown() {
		t.Error("it has been started, but was not detached")
	}
}

func TestCascadeOrphanStartsASleepingVCluster(t *testing.T) {
	for name, collectorFirst := range map[string]bool{"BeforeTheGarbageCollector": false, "AfterTheGarbageCollector": true} {
		t.Run(name, func(t *testing.T) {
			b := newBedroom(t)
			b.fallAsleep()
			addOn := &unstructured.Unstructured{}
			addOn.SetGroupVersionKind(releaseKind)
			addOn.SetName("vcluster.dev.ingress")
			addOn.SetAnnotations(map[string]string{"crossplane.io/paused": "true"})
			b.must(b.hub.Create(b.Context(), addOn))
			b.env.Spec.Crossplane.ResourceRefs = append(b.env.Spec.Crossplane.ResourceRefs,
				corev1.ObjectReference{APIVersion: addOn.GetAPIVersion(), Kind: addOn.GetKind(), Name: addOn.GetName()})
			if collectorFirst {
				for _, object := range []client.Object{b.release, b.registration} {
					object.SetOwnerReferences(nil)
					b.must(b.hub.Update(b.Context(), object))
				}
			} else {
				b.env.Finalizers = append(b.env.Finalizers, metav1.FinalizerOrphanDependents)
			}
			b.must(b.hub.Update(b.Context(), b.env))
			b.must(b.hub.Delete(b.Context(), b.env))
			b.tearDown()
			for _, object := range []client.Object{b.release, addOn} {
				b.must(b.hub.Get(b.Context(), client.ObjectKeyFromObject(object), object))
			}
			if stopsControlPlane(b.release) || len(addOn.GetAnnotations()) > 0 {
				t.Errorf("the Release has %v, and the add-on %v", b.release.Object["spec"], addOn.GetAnnotations())
			}
		})
	}
}
