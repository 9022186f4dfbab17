package telemetry

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/flotilla-oam/flotilla/api/scheme"
	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// scrape returns the values of a leader's gauges, by name.
func scrape(hub *fake.ClientBuilder) (map[string][]float64, error) {
	elected := make(chan struct{})
	close(elected)
	registry := prometheus.NewPedanticRegistry()
	registry.MustRegister(collector{cache: hub.WithScheme(scheme.New()).Build(), elected: elected})
	families, err := registry.Gather()
	values := map[string][]float64{}
	for _, family := range families {
		for _, m := range family.Metric {
			values[family.GetName()] = append(values[family.GetName()], m.GetGauge().GetValue())
		}
	}
	return values, err
}

func TestARolloutsSeriesDoNotGrowWithItsClusters(t *testing.T) {
	r := &v1alpha1.ClusterSetRollout{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "shop-ship"}}
	r.Status.StartedAt, r.Status.CompletedAt = new(metav1.Now()), new(metav1.Now())
	for i := range 1000 {
		r.Status.Clusters = append(r.Status.Clusters, v1alpha1.ClusterStatus{Name: fmt.Sprint("c", i), State: v1alpha1.ClusterFailed})
	}
	without, errWithout := scrape(fake.NewClientBuilder())
	with, errWith := scrape(fake.NewClientBuilder().WithObjects(r))
	added := 0
	for name, values := range with {
		added += len(values) - len(without[name])
	}
	if err := errors.Join(errWithout, errWith); err != nil || added != 9 {
		t.Errorf("want the nine series that the manual promises, got %d and error %v", added, err)
	}
}

func TestTheFirstExpiryIsReported(t *testing.T) {
	hub := fake.NewClientBuilder()
	for name, end := range map[string]*metav1.Time{"a": nil, "b": new(metav1.Unix(300, 0)), "c": new(metav1.Unix(100, 0)), "d": nil, "e": new(metav1.Unix(200, 0))} {
		r := &v1alpha1.ClusterRegistration{ObjectMeta: metav1.ObjectMeta{Name: name}}
		r.Status.AtProvider.CredentialsExpireAt = end
		hub.WithObjects(r)
	}
	values, err := scrape(hub)
	if got := values["flotilla_credentials_expiry_time_seconds"]; err != nil || len(got) != 1 || got[0] != 100 {
		t.Errorf("want 100, got %v and error %v", got, err)
	}
}

// FlotillaJoinNotReady fires for every series of flotilla_join_unready.
func TestASleepingVClusterIsNotUnready(t *testing.T) {
	for phase, want := range map[v1alpha1.SleepPhase]int{v1alpha1.PhaseAsleep: 0, v1alpha1.PhaseWaking: 0, v1alpha1.PhaseAwake: 1} {
		r := &v1alpha1.ClusterRegistration{ObjectMeta: metav1.ObjectMeta{
			Name: "dev", OwnerReferences: []metav1.OwnerReference{{Kind: v1alpha1.KindVClusterEnvironment, Controller: new(true)}},
		}}
		r.SetSleepState(v1alpha1.SleepState{Phase: phase})
		values, err := scrape(fake.NewClientBuilder().WithObjects(r))
		if got := len(values["flotilla_join_unready"]); err != nil || got != want {
			t.Errorf("%s: want %d series, got %d and error %v", phase, want, got, err)
		}
	}
}

func TestATargetsBacklogIsReported(t *testing.T) {
	target := &v1alpha1.NotificationTarget{ObjectMeta: metav1.ObjectMeta{Name: "chat"}, Status: v1alpha1.NotificationTargetStatus{Pending: 7}}
	values, err := scrape(fake.NewClientBuilder().WithObjects(target))
	got := fmt.Sprint(values["flotilla_notification_target_ready"], values["flotilla_notifications_pending"], len(values["flotilla_notifications_total"]))
	if want := "[0] [7] 3"; err != nil || got != want {
		t.Errorf("want %s, got %s and error %v", want, got, err)
	}
}

func TestACacheThatCannotBeReadFailsTheScrape(t *testing.T) {
	_, err := scrape(fake.NewClientBuilder().WithInterceptorFuncs(interceptor.Funcs{
		List: func(context.Context, client.WithWatch, client.ObjectList, ...client.ListOption) error {
			return context.DeadlineExceeded
		},
	}))
	if err == nil {
		t.Error("the fleet seems empty")
	}
}
