package telemetry

import (
	"cmp"
	"time"

	xpv1 "github.com/crossplane/crossplane-runtime/apis/common/v1"
	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

var (
	joinCount   = prometheus.NewDesc("flotilla_joins", "ClusterRegistrations, by state.", []string{"state"}, nil)
	joinUnready = prometheus.NewDesc("flotilla_join_unready", "1 for each ClusterRegistration that is neither ready nor asleep.", []string{"registration", "state", "stage"}, nil)

	credentialsExpiry = prometheus.NewDesc("flotilla_credentials_expiry_time_seconds", "When the first credentials of any ClusterRegistration expire.", nil, nil)
)

// The states of a join.
const (
	joining = "joining"
	ready   = "ready"
	// unready is the state of a cluster that has joined, but fails a check or is unreachable.
	unready = "unready"
	failed  = "failed"
	asleep  = "asleep"
)

func stateOf(r *v1alpha1.ClusterRegistration) string {
	switch {
	case r.Status.AtProvider.Failed:
		return failed
	case r.GetCondition(xpv1.TypeReady).Status == corev1.ConditionTrue:
		return ready
	case r.SleepState().Phase.Dormant():
		return asleep
	case r.Status.AtProvider.Stage == v1alpha1.StageJoined:
		return unready
	}
	return joining
}

func (g gauges) joins(registrations []v1alpha1.ClusterRegistration) {
	counts := map[string]float64{joining: 0, ready: 0, unready: 0, failed: 0, asleep: 0}
	var first *metav1.Time
	for i := range registrations {
		r := &registrations[i]
		state, at := stateOf(r), r.Status.AtProvider
		if counts[state]++; state != ready && state != asleep {
			g.set(joinUnready, 1, r.Name, state, string(cmp.Or(at.Stage, v1alpha1.StageCredentials)))
		}
		if first == nil || at.CredentialsExpireAt.Before(first) {
			first = at.CredentialsExpireAt
		}
	}
	for state, n := range counts {
		g.set(joinCount, n, state)
	}
	g.setTime(credentialsExpiry, first)
}

type joinEvents struct {
	duration prometheus.Histogram
	failures prometheus.Counter
}

func newJoinEvents() joinEvents {
	return joinEvents{
		duration: prometheus.NewHistogram(prometheus.HistogramOpts{
			Name: "flotilla_join_duration_seconds", Help: "How long joins took from their current kubeconfig to the stage Joined.", Buckets: durationBuckets,
		}),
		failures: prometheus.NewCounter(prometheus.CounterOpts{Name: "flotilla_join_failures_total", Help: "How often a join has given up."}),
	}
}

func (e joinEvents) record(before, after *v1alpha1.ClusterRegistration) {
	was, is := before.Status.AtProvider, after.Status.AtProvider
	if is.Stage == v1alpha1.StageJoined && was.Stage != v1alpha1.StageJoined && is.StartedAt != nil {
		e.duration.Observe(time.Since(is.StartedAt.Time).Seconds())
	}
	if is.Failed && (!was.Failed || is.Try != was.Try) {
		e.failures.Inc()
	}
}
