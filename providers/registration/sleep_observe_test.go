package registration

import (
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/fleet/gateway"
)

// newSleeper returns the registration of a sleeping vCluster, and a client for a hub that has the given Secret.
func newSleeper(secret *corev1.Secret) (*v1alpha1.ClusterRegistration, *external) {
	r := &v1alpha1.ClusterRegistration{ObjectMeta: metav1.ObjectMeta{
		Name: "dev", OwnerReferences: []metav1.OwnerReference{{Kind: v1alpha1.KindVClusterEnvironment, Controller: new(true)}},
	}}
	r.SetSleepState(v1alpha1.SleepState{Phase: v1alpha1.PhaseAsleep})
	r.Status.AtProvider.Stage = v1alpha1.StageJoined
	ref := &r.Spec.ForProvider.KubeconfigSecretRef
	ref.Namespace, ref.Name, ref.Key = "vcluster-dev", "vc-dev", "config"
	hub := fake.NewClientBuilder().WithObjects(secret).Build()
	return r, &external{hub: hub, secrets: hub, now: time.Now()}
}

func reconcileOnce(t *testing.T, e *external, r *v1alpha1.ClusterRegistration) progress {
	t.Helper()
	observation, err := e.Observe(t.Context(), r)
	if err == nil && !observation.ResourceUpToDate {
		_, err = e.Update(t.Context(), r)
	}
	if err != nil {
		t.Fatal(err)
	}
	return r.Status.AtProvider
}

func TestCorrectingALabelDuringASleepEndsTheFailure(t *testing.T) {
	r, e := newSleeper(withLabels(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: fleet.SecretNamespace, Name: "dev"}}, nil))
	r.Status.AtProvider = progress{Stage: v1alpha1.StageCredentials, Failed: true, Message: "a bad label"}
	r.Spec.ForProvider.Labels = map[string]string{"floor": "second"}
	if at := reconcileOnce(t, e, r); at.Failed || at.Stage != v1alpha1.StageJoined || at.Message != "asleep" {
		t.Errorf("got %+v", at)
	}
}

func TestAVClusterThatIsDetachedDuringASleepJoinsOnceItWakes(t *testing.T) {
	pair := selfSigned(t, "127.0.0.1", time.Hour)
	var requests atomic.Int32
	server, _ := serve(t, pair, func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		w.WriteHeader(http.StatusServiceUnavailable)
	})
	kubeconfig := kubeconfigOf(`server: "`+server.URL+`", `+embedded("certificate-authority", pair.cert), "token: "+secretWord)
	r, e := newSleeper(&corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: "vcluster-dev", Name: "vc-dev"}, Data: map[string][]byte{"config": []byte(kubeconfig)},
	})
	r.Spec.ForProvider.Attempts, e.proxies = 1, &gateway.Proxies{Hub: e.hub}
	if at := reconcileOnce(t, e, r); at.Failed || at.Stage == v1alpha1.StageJoined || requests.Load() > 0 {
		t.Fatalf("asleep, it got %d requests, and is at %+v", requests.Load(), at)
	}
	r.SetSleepState(v1alpha1.SleepState{Phase: v1alpha1.PhaseWaking})
	if at := reconcileOnce(t, e, r); at.Failed || at.Stage != v1alpha1.StageAPI {
		t.Fatalf("while its API server starts, it is at %+v", at)
	}
	r.SetSleepState(v1alpha1.SleepState{Phase: v1alpha1.PhaseAwake})
	if at := reconcileOnce(t, e, r); !at.Failed {
		t.Errorf("it has not started in time, and is at %+v", at)
	}
}
