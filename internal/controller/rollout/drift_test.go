package rollout

import (
	"testing"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/flotilla-oam/flotilla/api/scheme"
	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/controller/ledger"
	"github.com/flotilla-oam/flotilla/internal/delivery"
)

func TestARepairIsStoredForTheStatusOfARolloutThatExists(t *testing.T) {
	hub := fake.NewClientBuilder().WithScheme(scheme.New()).Build()
	startController := func() (*Reconciler, *appState) {
		r := &Reconciler{
			hub: hub, live: hub, gateway: delivery.Hub{Config: &rest.Config{Host: "http://127.0.0.1:1"}},
			ledgers: ledger.Store{Reader: hub, Writer: hub, Namespace: "flotilla-system"},
		}
		state, err := r.loadState(t.Context(), &v1beta1.Application{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "shop", UID: "uid"}})
		if err != nil {
			t.Fatal(err)
		}
		return r, state
	}
	r, state := startController()
	syncer, err := r.newSyncer(state, delivery.Target{Cluster: "eu"}, nil)
	if err != nil {
		t.Fatal(err)
	}
	syncer.BeforeRepair(t.Context(), delivery.Drift{Step: "removed", Object: v1alpha1.ObjectReference{Kind: "Deployment", Name: "web"}})

	_, state = startController()
	rollouts := []*v1alpha1.ClusterSetRollout{{Spec: v1alpha1.ClusterSetRolloutSpec{Step: "ship"}}, {Spec: v1alpha1.ClusterSetRolloutSpec{Step: "more"}}}
	if got := state.repairsOf(rollouts[1], rollouts); len(got) > 0 {
		t.Errorf("a second rollout lists %+v", got)
	}
	if got := state.repairsOf(rollouts[0], rollouts); len(got) != 1 || got[0].Cluster != "eu" || got[0].Message != "Deployment web had been deleted, and was created again" {
		t.Errorf("want the repair, got %+v", got)
	}
}
