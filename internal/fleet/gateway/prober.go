// Package reachability keeps track of which clusters answer. KubeVela does
// not: an Application stays healthy when its cluster dies.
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
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/flotilla-oam/flotilla/internal/fleet"
)

const (
	minInterval = 10 * time.Second
	// minGap is between any two routine probes. Each costs the hub and its gateway a TLS handshake.
	minGap        = 100 * time.Millisecond
	retryInterval = time.Second
	// toleratedFailures keeps one lost request from failing a cluster.
	toleratedFailures = 2
	// workers is generous because a hung cluster holds one until it times out.
	workers = 32
)

// A Reachability is what is known of one cluster. At first it is neither up nor down.
type Reachability struct {
	Up bool
	// Down is why the cluster is unreachable, if it is.
	Down string
	// Failures counts the requests in a row that got no answer.
	Failures int
	// UID tells the cluster from another of its name. It is empty if that is not known.
	UID string
	// IdentifiedAt is the resourceVersion of the cluster's Secret when the UID was asked for.
	IdentifiedAt string
}

// Suspect reports whether the last request to the cluster failed. It may still be Up.
func (r Reachability) Suspect() bool { return r.Failures > 0 }

// after returns the result once another probe has ended with err.
func (r Reachability) after(err error) Reachability {
	switch {
	case err == nil && r.Suspect():
		return Reachability{Up: true} // What answers now may be another cluster.
	case err == nil:
		r.Up = true
		return r
	}
	// The first reason is kept. Later ones differ in little but port numbers.
	if r.Failures++; r.Failures > toleratedFailures && r.Down == "" {
		r.Up, r.Down = false, err.Error()
	}
	return r
}

// A Prober probes every registered cluster through the gateway.
type Prober struct {
	// Changes has a cluster's Secret whenever the cluster goes up or down, turns suspect, or is another.
	Changes chan event.GenericEvent

	hub     client.Reader
	config  *rest.Config
	results sync.Map
	// clusterCount counts the results.
	clusterCount atomic.Int64
	// probeNow has the Secrets of clusters to probe at once.
	probeNow chan event.GenericEvent
}

// SetupProber adds a Prober to a manager.
func SetupProber(mgr ctrl.Manager) (*Prober, error) {
	p := &Prober{Changes: make(chan event.GenericEvent), hub: mgr.GetCache(), config: mgr.GetConfig(), probeNow: make(chan event.GenericEvent, workers)}
	return p, ctrl.NewControllerManagedBy(mgr).
		Named("reachability").
		For(fleet.SecretMetadata()).
		WatchesRawSource(source.Channel(p.probeNow, &handler.EnqueueRequestForObject{})).
		WithOptions(controller.Options{MaxConcurrentReconciles: workers}).
		Complete(p)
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

// Probe has a cluster probed now, as when a request to it has failed or is taking long.
func (p *Prober) Probe(cluster string) {
	if cluster == fleet.Hub || p.Result(cluster).Suspect() {
		return
	}
	secret := fleet.SecretMetadata()
	secret.Namespace, secret.Name = fleet.SecretNamespace, cluster
	select {
	case p.probeNow <- event.GenericEvent{Object: secret}:
	default: // Its routine probe will do.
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
	now := before.after(Ping(ctx, p.config, req.Name))
	if !now.Suspect() && now.IdentifiedAt != secret.ResourceVersion {
		var err error
		// Credentials that are good for only some namespaces will not do better next time.
		if now.UID, err = clusterUID(ctx, p.config, req.Name); err == nil || errors.IsForbidden(err) {
			now.IdentifiedAt = secret.ResourceVersion
		}
	}
	if _, had := p.results.Swap(req.Name, now); !had {
		p.clusterCount.Add(1)
	}
	if now.Up != before.Up || now.Down != before.Down || now.Suspect() != before.Suspect() || now.UID != before.UID {
		select {
		case p.Changes <- event.GenericEvent{Object: secret}:
		case <-ctx.Done():
		}
	}
	return ctrl.Result{RequeueAfter: nextProbe(now, int(p.clusterCount.Load()), rand.Float64())}, nil
}

// nextProbe returns how long a cluster of a fleet is left alone. In a large fleet
// chance, from 0 to 1, spreads the probes out, which at first all come together.
func nextProbe(r Reachability, clusters int, random float64) time.Duration {
	if r.Suspect() && r.Down == "" {
		return retryInterval
	}
	mean := max(minInterval, time.Duration(clusters)*minGap)
	spread := min(mean-minInterval, mean/2)
	return mean + time.Duration((2*random-1)*float64(spread))
}
