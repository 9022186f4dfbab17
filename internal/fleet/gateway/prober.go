package gateway

import (
	"context"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/fleet"
)

const (
	minInterval = 10 * time.Second
	// minGap is the average time between routine probes of the whole fleet. Each probe costs the hub and
	// its gateway a TLS handshake.
	minGap        = 100 * time.Millisecond
	retryInterval = time.Second
	// toleratedFailures keeps one lost request from failing a cluster.
	toleratedFailures = 2
	// workers is high because a cluster that hangs blocks a worker until the request times out.
	workers = 32
)

// A Reachability is the result of probing one cluster. Before the first result, the cluster is neither up nor down.
type Reachability struct {
	Up bool
	// Down is why the cluster is unreachable, if it is.
	Down string
	// Failures is the number of consecutive failed probes.
	Failures int
	// UID distinguishes the cluster from another with the same name. It is empty if it is unknown.
	UID string
	// IdentifiedAt is the resourceVersion that the cluster's Secret had when the UID was read.
	IdentifiedAt string
	// VCluster is true for a cluster that can sleep. While its Sleep is dormant, it is not probed, and is neither up nor down.
	VCluster bool
	Sleep    v1alpha1.SleepState
}

// Suspect reports whether the last request to the cluster failed. It may still be Up.
func (r Reachability) Suspect() bool { return r.Failures > 0 }

// after returns the state after another probe has returned err.
func (r Reachability) after(err error) Reachability {
	switch {
	case err == nil && r.Suspect():
		return Reachability{Up: true} // The UID is dropped, because the cluster may have been replaced.
	case err == nil:
		r.Up = true
		return r
	}
	// The first reason is kept, because later errors usually differ only in port numbers.
	if r.Failures++; r.Failures > toleratedFailures && r.Down == "" {
		r.Up, r.Down = false, err.Error()
	}
	return r
}

// A Prober probes every registered cluster through the gateway. KubeVela does not track this: an
// Application stays healthy when its cluster goes down.
type Prober struct {
	// Changes receives a cluster's Secret whenever the cluster goes up or down, becomes suspect, sleeps, wakes
	// or changes its UID.
	Changes chan event.GenericEvent

	hub     client.Reader
	config  *rest.Config
	results sync.Map
	// clusterCount is the number of entries in results.
	clusterCount atomic.Int64
	// probeNow receives the Secrets of clusters that should be probed immediately.
	probeNow chan event.GenericEvent
}

// SetupProber adds a Prober to a manager.
func SetupProber(mgr ctrl.Manager) (*Prober, error) {
	p := &Prober{Changes: make(chan event.GenericEvent), hub: mgr.GetCache(), config: mgr.GetConfig(), probeNow: make(chan event.GenericEvent, workers)}
	return p, ctrl.NewControllerManagedBy(mgr).
		Named("reachability").
		For(fleet.SecretMetadata()).
		Watches(&v1alpha1.ClusterRegistration{}, handler.EnqueueRequestsFromMapFunc(itsSecret), builder.WithPredicates(predicate.AnnotationChangedPredicate{})).
		WatchesRawSource(source.Channel(p.probeNow, &handler.EnqueueRequestForObject{})).
		WithOptions(controller.Options{MaxConcurrentReconciles: workers}).
		Complete(p)
}

func itsSecret(_ context.Context, registration client.Object) []ctrl.Request {
	return []ctrl.Request{{NamespacedName: client.ObjectKey{Namespace: fleet.SecretNamespace, Name: registration.GetName()}}}
}

// Result returns the latest result for a cluster.
func (p *Prober) Result(cluster string) Reachability {
	if cluster == fleet.Hub {
		return Reachability{Up: true}
	}
	stored, _ := p.results.Load(cluster)
	result, _ := stored.(Reachability)
	return result
}

// Probe requests an immediate probe of a cluster, for example because a request to it has failed or is slow.
func (p *Prober) Probe(cluster string) {
	if cluster == fleet.Hub || p.Result(cluster).Suspect() {
		return
	}
	secret := fleet.SecretMetadata()
	secret.Namespace, secret.Name = fleet.SecretNamespace, cluster
	select {
	case p.probeNow <- event.GenericEvent{Object: secret}:
	default: // The queue is full, so the cluster waits for its routine probe.
	}
}

// Reconcile probes one cluster.
func (p *Prober) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	secret := fleet.SecretMetadata()
	if err := p.hub.Get(ctx, req.NamespacedName, secret); errors.IsNotFound(err) {
		if _, had := p.results.LoadAndDelete(req.Name); had {
			p.clusterCount.Add(-1)
		}
		return ctrl.Result{}, nil
	} else if err != nil {
		return ctrl.Result{}, err
	}

	before := p.Result(req.Name)
	var registration v1alpha1.ClusterRegistration
	if err := p.hub.Get(ctx, client.ObjectKey{Name: req.Name}, &registration); client.IgnoreNotFound(err) != nil {
		return ctrl.Result{}, err
	}
	var now Reachability
	sleep := registration.SleepState()
	if !sleep.Phase.Dormant() {
		now = before.after(Ping(ctx, p.config, req.Name))
	}
	now.VCluster, now.Sleep = registration.IsVCluster(), sleep
	if now.Up && !now.Suspect() && now.IdentifiedAt != secret.ResourceVersion {
		var err error
		// Forbidden is not retried, because credentials that are limited to some namespaces will fail again.
		if now.UID, err = clusterUID(ctx, p.config, req.Name); err == nil || errors.IsForbidden(err) {
			now.IdentifiedAt = secret.ResourceVersion
		}
	}
	if _, had := p.results.Swap(req.Name, now); !had {
		p.clusterCount.Add(1)
	}
	if now.Up != before.Up || now.Down != before.Down || now.Suspect() != before.Suspect() || now.UID != before.UID ||
		now.Sleep != before.Sleep {
		select {
		case p.Changes <- event.GenericEvent{Object: secret}:
		case <-ctx.Done():
		}
	}
	return ctrl.Result{RequeueAfter: nextProbe(now, int(p.clusterCount.Load()), rand.Float64())}, nil
}

// nextProbe returns the time until a cluster's next probe. In a large fleet, a random number from 0 to 1
// spreads out the probes, which all start at the same time.
func nextProbe(r Reachability, clusters int, random float64) time.Duration {
	if r.Suspect() && r.Down == "" {
		return retryInterval
	}
	mean := max(minInterval, time.Duration(clusters)*minGap)
	spread := min(mean-minInterval, mean/2)
	return mean + time.Duration((2*random-1)*float64(spread))
}
