// Package reachability keeps track of which clusters answer. KubeVela does
// not: an Application stays healthy when its cluster dies.
package reachability

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"

	"github.com/flotilla-oam/flotilla/internal/clusterset"
	"github.com/flotilla-oam/flotilla/internal/gateway"
)

const (
	interval      = 10 * time.Second
	retryInterval = time.Second
	// toleratedFailures keeps one lost request from failing a cluster.
	toleratedFailures = 2
	// workers is generous because a hung cluster holds one until it times out.
	workers = 32
)

// A Result is what is known of one cluster. At first it is neither up nor down.
type Result struct {
	Up bool
	// Down is why the cluster is unreachable, if it is.
	Down string
	// Failures counts the requests in a row that got no answer.
	Failures int
}

// Suspect reports whether the last request to the cluster failed. It may still be Up.
func (r Result) Suspect() bool { return r.Failures > 0 }

// after returns the result once another probe has ended with err.
func (r Result) after(err error) Result {
	if err == nil {
		return Result{Up: true}
	}
	// The first reason is kept. Later ones differ in little but port numbers.
	if r.Failures++; r.Failures > toleratedFailures && r.Down == "" {
		r.Up, r.Down = false, err.Error()
	}
	return r
}

// A Prober probes every registered cluster through the gateway.
type Prober struct {
	// Changes has a cluster's Secret whenever the cluster goes up or down, or turns suspect.
	Changes chan event.GenericEvent

	hub     client.Reader
	config  *rest.Config
	results sync.Map
}

// Setup adds a Prober to a manager.
func Setup(mgr ctrl.Manager) (*Prober, error) {
	p := &Prober{Changes: make(chan event.GenericEvent), hub: mgr.GetCache(), config: mgr.GetConfig()}
	return p, ctrl.NewControllerManagedBy(mgr).
		Named("reachability").
		For(clusterset.SecretMetadata()).
		WithOptions(controller.Options{MaxConcurrentReconciles: workers}).
		Complete(p)
}

// Result returns the latest result for a cluster.
func (p *Prober) Result(cluster string) Result {
	if cluster == clusterset.Hub {
		return Result{Up: true}
	}
	stored, _ := p.results.Load(cluster)
	result, _ := stored.(Result)
	return result
}

// Snapshot returns a Result that goes on giving its first answer for each cluster,
// so that the decisions of one reconcile agree. It is not safe for concurrent use.
func (p *Prober) Snapshot() func(cluster string) Result {
	seen := map[string]Result{}
	return func(cluster string) Result {
		if _, ok := seen[cluster]; !ok {
			seen[cluster] = p.Result(cluster)
		}
		return seen[cluster]
	}
}

// Doubt makes a cluster suspect until its next probe, so that nobody else waits for it.
func (p *Prober) Doubt(cluster string) {
	if before := p.Result(cluster); !before.Suspect() {
		p.results.CompareAndSwap(cluster, before, Result{Up: before.Up, Failures: 1})
	}
}

// Reconcile probes one cluster.
func (p *Prober) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	secret := clusterset.SecretMetadata()
	if err := p.hub.Get(ctx, req.NamespacedName, secret); errors.IsNotFound(err) {
		p.results.Delete(req.Name)
		return ctrl.Result{}, nil
	} else if err != nil {
		return ctrl.Result{}, err
	}

	before := p.Result(req.Name)
	now := before.after(gateway.Ping(ctx, p.config, req.Name))
	p.results.Store(req.Name, now)
	if now.Up != before.Up || now.Down != before.Down || now.Suspect() != before.Suspect() {
		select {
		case p.Changes <- event.GenericEvent{Object: secret}:
		case <-ctx.Done():
		}
	}
	if now.Suspect() && now.Down == "" {
		return ctrl.Result{RequeueAfter: retryInterval}, nil
	}
	return ctrl.Result{RequeueAfter: interval}, nil
}
