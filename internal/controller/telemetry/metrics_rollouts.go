package telemetry

import (
	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

var (
	rolloutReason     = perRollout("reason", "1, with the reason of the rollout's conditions.", "reason")
	rolloutReady      = perRollout("ready", "1 while the rollout's condition Ready is true.")
	rolloutStalled    = perRollout("stalled", "1 while the rollout cannot finish without help.")
	rolloutClusters   = perRollout("clusters", "The rollout's clusters, by state.", "state")
	rolloutStart      = perRollout("start_time_seconds", "When the rollout started.")
	rolloutCompletion = perRollout("completion_time_seconds", "When the rollout's last cluster finished its turn.")
)

// perRollout describes a metric with one series for each rollout. It avoids the label namespace, which
// Prometheus sets to the controller's namespace.
func perRollout(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("flotilla_rollout_"+name, help, append([]string{"application_namespace", "application", "rollout"}, labels...), nil)
}

func (g gauges) rollout(r *v1alpha1.ClusterSetRollout) {
	labels := func(more ...string) []string {
		return append([]string{r.Namespace, r.Spec.Application, r.Name}, more...)
	}
	isTrue := func(condition string) float64 {
		if meta.IsStatusConditionTrue(r.Status.Conditions, condition) {
			return 1
		}
		return 0
	}
	g.set(rolloutReason, 1, labels(reasonOf(r))...)
	g.set(rolloutReady, isTrue(v1alpha1.ConditionReady), labels()...)
	g.set(rolloutStalled, isTrue(v1alpha1.ConditionStalled), labels()...)
	g.setTime(rolloutStart, r.Status.StartedAt, labels()...)
	g.setTime(rolloutCompletion, r.Status.CompletedAt, labels()...)
	s := r.Status.Summary
	for state, n := range map[v1alpha1.ClusterState]int32{
		v1alpha1.ClusterComplete: s.Complete, v1alpha1.ClusterInProgress: s.InProgress, v1alpha1.ClusterFailed: s.Failed, "departed": s.Departed,
	} {
		g.set(rolloutClusters, float64(n), labels(string(state))...)
	}
}

func reasonOf(r *v1alpha1.ClusterSetRollout) string {
	if ready := meta.FindStatusCondition(r.Status.Conditions, v1alpha1.ConditionReady); ready != nil {
		return ready.Reason
	}
	return v1alpha1.ReasonPending
}

// rolloutEvents have no labels, because series with labels would remain after their rollouts are deleted.
type rolloutEvents struct {
	duration                            prometheus.Histogram
	stalls, checkFailures, trafficSteps prometheus.Counter
}

func newRolloutEvents() rolloutEvents {
	return rolloutEvents{
		duration: prometheus.NewHistogram(prometheus.HistogramOpts{
			Name: "flotilla_rollout_duration_seconds", Help: "How long rollouts took to complete, with their soaks and approvals.", Buckets: durationBuckets,
		}),
		stalls: prometheus.NewCounter(prometheus.CounterOpts{Name: "flotilla_rollout_stalls_total", Help: "How often a rollout has stalled."}),
		checkFailures: prometheus.NewCounter(prometheus.CounterOpts{
			Name: "flotilla_rollout_check_failures_total", Help: "How often a check has failed a cluster.",
		}),
		trafficSteps: prometheus.NewCounter(prometheus.CounterOpts{
			Name: "flotilla_rollout_traffic_steps_total", Help: "How often a cluster has given a new Knative revision a larger share of requests.",
		}),
	}
}

func (e rolloutEvents) record(before, after *v1alpha1.ClusterSetRollout) {
	was, is := before.Status, after.Status
	// A revision that changes no cluster goes from one completed status straight to the next.
	if is.CompletedAt != nil && is.StartedAt != nil && !is.CompletedAt.Equal(was.CompletedAt) {
		e.duration.Observe(is.CompletedAt.Sub(is.StartedAt.Time).Seconds())
	}
	if meta.IsStatusConditionTrue(is.Conditions, v1alpha1.ConditionStalled) && !meta.IsStatusConditionTrue(was.Conditions, v1alpha1.ConditionStalled) {
		e.stalls.Inc()
	}
	old := map[string]v1alpha1.ClusterStatus{}
	for _, c := range was.AllClusters() {
		old[c.Name] = c
	}
	for _, c := range is.AllClusters() {
		e.checkFailures.Add(float64(len(NewlyFailedChecks(old[c.Name], c))))
		if trafficPercent(c) > trafficPercent(old[c.Name]) {
			e.trafficSteps.Inc()
		}
	}
}
