package telemetry

import (
	"context"
	"errors"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/fleet/gateway"
)

// syncTimeout limits the wait for a cache that a new leader is still filling.
const syncTimeout = 5 * time.Second

var (
	leader   = prometheus.NewDesc("flotilla_leader", "1 on the replica that leads, and 0 on the others.", nil, nil)
	clusters = prometheus.NewDesc("flotilla_clusters", "Registered clusters, by whether they are reachable through the gateway.", []string{"reach"}, nil)
)

// SetupMetrics adds Flotilla's metrics to those that a manager serves.
func SetupMetrics(mgr manager.Manager, prober *gateway.Prober) error {
	rollouts, joins := newRolloutEvents(), newJoinEvents()
	return errors.Join(
		metrics.Registry.Register(collector{cache: mgr.GetCache(), elected: mgr.Elected(), reachability: prober.Result}),
		metrics.Registry.Register(rollouts.duration), metrics.Registry.Register(rollouts.stalls),
		metrics.Registry.Register(rollouts.checkFailures), metrics.Registry.Register(rollouts.trafficSteps),
		metrics.Registry.Register(joins.duration), metrics.Registry.Register(joins.failures),
		followChanges(mgr, &v1alpha1.ClusterSetRollout{}, rollouts.record),
		followChanges(mgr, &v1alpha1.ClusterRegistration{}, joins.record),
	)
}

// A collector reads the gauges from the manager's cache on each scrape, so a new leader is correct immediately and
// deleted objects disappear. Only the leader reports them, so that a sum over the replicas counts nothing twice.
type collector struct {
	cache        client.Reader
	elected      <-chan struct{}
	reachability func(cluster string) gateway.Reachability
}

// Describe implements prometheus.Collector.
func (collector) Describe(out chan<- *prometheus.Desc) {
	for _, d := range []*prometheus.Desc{
		leader, clusters, rolloutReason, rolloutReady, rolloutStalled, rolloutClusters, rolloutStart, rolloutCompletion,
		joinCount, joinUnready, credentialsExpiry, targetReady, targetPending, targetMessages,
	} {
		out <- d
	}
}

// Collect implements prometheus.Collector.
func (c collector) Collect(out chan<- prometheus.Metric) {
	select {
	case <-c.elected:
		gauges(out).set(leader, 1)
	default:
		gauges(out).set(leader, 0)
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), syncTimeout)
	defer cancel()
	var (
		rollouts      v1alpha1.ClusterSetRolloutList
		registrations v1alpha1.ClusterRegistrationList
		targets       v1alpha1.NotificationTargetList
		secrets       metav1.PartialObjectMetadataList
	)
	secrets.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("SecretList"))
	if err := errors.Join(
		c.cache.List(ctx, &rollouts, client.UnsafeDisableDeepCopy),
		c.cache.List(ctx, &registrations, client.UnsafeDisableDeepCopy),
		c.cache.List(ctx, &targets, client.UnsafeDisableDeepCopy),
		c.cache.List(ctx, &secrets, client.InNamespace(fleet.SecretNamespace), client.HasLabels{fleet.LabelCredentialType}),
	); err != nil {
		out <- prometheus.NewInvalidMetric(leader, err) // A failed scrape is better than a fleet that seems empty.
		return
	}
	for i := range rollouts.Items {
		gauges(out).rollout(&rollouts.Items[i])
	}
	gauges(out).joins(registrations.Items)
	gauges(out).targets(targets.Items)
	gauges(out).fleet(secrets.Items, c.reachability)
}

type gauges chan<- prometheus.Metric

func (g gauges) set(d *prometheus.Desc, value float64, labels ...string) {
	g <- prometheus.MustNewConstMetric(d, prometheus.GaugeValue, value, labels...)
}

func (g gauges) setTime(d *prometheus.Desc, t *metav1.Time, labels ...string) {
	if t != nil {
		g.set(d, float64(t.Unix()), labels...)
	}
}

func (g gauges) fleet(secrets []metav1.PartialObjectMetadata, reach func(string) gateway.Reachability) {
	counts := map[string]float64{"up": 0, "down": 0, "asleep": 0, "unknown": 0}
	for _, secret := range secrets {
		switch r := reach(secret.Name); {
		case r.Up:
			counts["up"]++
		case r.Down != "":
			counts["down"]++
		case r.Sleep.Phase.Dormant():
			counts["asleep"]++
		default:
			counts["unknown"]++
		}
	}
	for state, n := range counts {
		g.set(clusters, n, state)
	}
}

// durationBuckets range from one second to four and a half hours.
var durationBuckets = prometheus.ExponentialBuckets(1, 2, 15)
