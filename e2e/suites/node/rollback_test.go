package node

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/demo"
	"github.com/flotilla-oam/flotilla/e2e/lab/proxyfleet"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
	"github.com/flotilla-oam/flotilla/e2e/user"
)

// guarded is the name of an Application, its vCluster and the vCluster's set.
const guarded = "guarded"

func TestKnativeRollback(t *testing.T) {
	step(t, "enable the addon", fixture.enableAddon)
	step(t, "a good revision serves", goodRevision)
	step(t, "a revision that crashes is rolled back and no call fails", crashAndRollBack)
	step(t, "vela delete leaves nothing", func(f fixture) {
		f.Do("vela", "delete", guarded, "--yes")
		f.expectGone(guarded)
	})
}

// guardedApplication has a set of its own, since another test's Application may still select solo.
func (f fixture) guardedApplication() string {
	return f.Edit(fmt.Sprintf(oneVCluster, guarded), "solo", guarded)
}

func goodRevision(f fixture) {
	f.Up(f.guardedApplication())
	f.Running(guarded)
	f.expectAnswerSoon(guarded, demo.Service, "hi")
}

func crashAndRollBack(f fixture) {
	f.Limit = 4 * time.Minute // No vCluster is being made.
	app, before := proxyfleet.Deployment{User: f.User, Application: guarded}, f.service(guarded)
	address, host, err := f.User.Route(f.Context(), guarded, demo.Service)
	f.Must(err)
	caller := f.KeepCalling(address, host, "hi")
	caller.AwaitCalls(1)

	// The crash must fail the cluster by itself, since progressDeadline is longer than the test waits.
	crashing := f.Edit(f.guardedApplication(), "storefront:1.0", "storefront:crashes")
	f.Up(f.Edit(crashing, "{policies:", "{rolloutStrategy: {onFailure: Rollback, progressDeadline: 10m}, policies:"))
	f.ClusterStatus(app.RolloutName(), guarded, v1alpha1.ClusterInProgress, v1alpha1.ReasonProgressing, "is being restarted")
	if serving := f.service(guarded).Status.LatestReadyRevisionName; serving != before.Status.LatestReadyRevisionName {
		f.Errorf("%s serves during the crash, want %s", serving, before.Status.LatestReadyRevisionName)
	}

	f.ClusterStatus(app.RolloutName(), guarded, v1alpha1.ClusterFailed, v1alpha1.ReasonRolledBack, "Service default/storefront: ", "the shelves have collapsed")
	f.Must(f.User.AwaitFailure(f.Context(), guarded, f.Limit))
	rollout, err := app.Rollout(f.Context())
	f.Must(err)
	rolledBack := meta.FindStatusCondition(rollout.Status.Conditions, v1alpha1.ConditionRolledBack)
	if rolledBack == nil || rolledBack.Status != metav1.ConditionTrue {
		f.Fatalf("the condition RolledBack is %+v, want it true", rolledBack)
	}
	f.Must(suite.Contains(rolledBack.Message, guarded+"-v1"))

	f.Eventually(func() error { return f.readyWith(guarded, "registry.example.com/storefront:1.0") })
	if f.service(guarded).UID != before.UID {
		f.Error("the Service was replaced")
	}
	// These calls span the moment when the ingress starts to use the new route.
	caller.AwaitCalls(50)
}

// servingState is the part of a Knative Service that says what it runs, and whether that is ready.
type servingState struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Template struct {
			Spec struct {
				Containers []container `json:"containers"`
			} `json:"spec"`
		} `json:"template"`
	} `json:"spec"`
	Status struct {
		ObservedGeneration int64              `json:"observedGeneration"`
		Conditions         []metav1.Condition `json:"conditions"`
		LatestCreated      string             `json:"latestCreatedRevisionName"`
		LatestReady        string             `json:"latestReadyRevisionName"`
	} `json:"status"`
}

type container struct {
	Image string `json:"image"`
}

// readyWith returns an error unless the Service's newest revision is ready, and has an image.
func (f fixture) readyWith(cluster, image string) error {
	object := &unstructured.Unstructured{}
	object.SetAPIVersion("serving.knative.dev/v1")
	object.SetKind("Service")
	if err := f.Cluster(cluster).Get(f.Context(), types.NamespacedName{Namespace: user.Namespace, Name: demo.Service}, object); err != nil {
		return err
	}
	var s servingState
	f.Must(runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &s))
	if containers := s.Spec.Template.Spec.Containers; !slices.Equal(containers, []container{{image}}) {
		return fmt.Errorf("the Service has the images %v, want %s", containers, image)
	}
	if s.Status.ObservedGeneration != s.Generation || s.Status.LatestReady != s.Status.LatestCreated || !meta.IsStatusConditionTrue(s.Status.Conditions, "Ready") {
		return fmt.Errorf("the Service is not ready at generation %d: %+v", s.Generation, s.Status)
	}
	return nil
}
