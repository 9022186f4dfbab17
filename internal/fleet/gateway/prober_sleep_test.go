package gateway

import (
	"net/http"
	"net/http/httptest"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/event"

	"github.com/flotilla-oam/flotilla/api/scheme"
	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/fleet"
)

// Alerts and notifications about outages are both made from Down.
func TestOnlyAVClusterThatShouldBeAwakeIsDown(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }))
	defer server.Close()
	for phase, down := range map[v1alpha1.SleepPhase]bool{
		v1alpha1.PhaseFallingAsleep: false, v1alpha1.PhaseAsleep: false, v1alpha1.PhaseWaking: false, v1alpha1.PhaseAwake: true,
	} {
		secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: fleet.SecretNamespace, Name: "dev"}}
		registration := &v1alpha1.ClusterRegistration{ObjectMeta: metav1.ObjectMeta{
			Name: "dev", OwnerReferences: []metav1.OwnerReference{{Kind: v1alpha1.KindVClusterEnvironment, Controller: new(true)}},
		}}
		registration.SetSleepState(v1alpha1.SleepState{Phase: phase})
		hub := fake.NewClientBuilder().WithScheme(scheme.New()).WithObjects(secret, registration).Build()
		p := &Prober{hub: hub, config: &rest.Config{Host: server.URL}, Changes: make(chan event.GenericEvent, toleratedFailures+1)}
		for range toleratedFailures + 1 {
			if _, err := p.Reconcile(t.Context(), ctrl.Request{NamespacedName: client.ObjectKeyFromObject(secret)}); err != nil {
				t.Fatal(err)
			}
		}
		if got := p.Result("dev"); got.Up || (got.Down != "") != down || got.Sleep.Phase != phase || len(p.Changes) == 0 {
			t.Errorf("%s: got %+v and %d changes", phase, got, len(p.Changes))
		}
	}
}
