package migration

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/oam-dev/kubevela/pkg/oam"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/delivery"
	"github.com/flotilla-oam/flotilla/internal/input/masking"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

const (
	// concurrentClusters limits how many clusters of one Application are migrated at once.
	// Unreachable clusters get no requests.
	concurrentClusters = 16
	retryDelay         = 5 * time.Second
)

// ErrNotPlanned means that no rollout decision may be made yet. Some inventories are
// missing, and the plans needed to build them are waiting for a chart.
var ErrNotPlanned = errors.New("cannot record what the child Applications have deployed until their revisions are planned; waiting for a chart")

// Clients connect to the hub and its clusters.
type Clients struct {
	// Hub writes as the controller. Live must not be a cache.
	Hub         client.Client
	Cache, Live client.Reader
	// Connect returns a client that acts as an identity on a cluster or on the hub.
	Connect func(cluster string, as kubevela.Identity) (client.Client, error)
}

// Inventories stores the inventories of one Application, by cluster.
type Inventories interface {
	Get(cluster string) v1alpha1.ClusterInventorySpec
	// Change applies a function to a cluster's inventory, and stores the result.
	Change(ctx context.Context, cluster string, change func(v1alpha1.ClusterInventorySpec) v1alpha1.ClusterInventorySpec) error
}

// Input is the current state of an Application.
type Input struct {
	// Input has the plans and the record. The record must already be stored, because its key encrypts the inventories.
	rollout.Input
	Parent   *v1beta1.Application
	Rollouts []*v1alpha1.ClusterSetRollout
	// Target has the identity to act as. If Denied is set, nothing may be done in the
	// Application's name, and it explains why.
	Target delivery.Target
	Denied error
	// Secrets has the values that charts read from Secrets. They must not be readable in an inventory.
	Secrets masking.Masker
}

// A Migration migrates one Application. Only the work in progress is held in memory.
type Migration struct {
	Clients
	inventories Inventories
	// notify requests a reconcile of the Application.
	notify func()
	slots  chan struct{}

	mu sync.Mutex
	// running has the function that cancels the work on each cluster, and failures has its last error.
	running  map[string]context.CancelFunc
	failures map[string]error
}

// New returns a Migration that calls notify whenever it makes progress.
func New(clients Clients, inventories Inventories, notify func()) *Migration {
	return &Migration{
		Clients: clients, inventories: inventories, notify: notify, slots: make(chan struct{}, concurrentClusters),
		running: map[string]context.CancelFunc{}, failures: map[string]error{},
	}
}

// Children returns, by cluster, the children that an Application still has, and the delegated Applications that
// were children until just now. They are shared with the cache, so the caller must not change them.
func (m *Migration) Children(ctx context.Context, parent *v1beta1.Application) (map[string]*v1beta1.Application, error) {
	// KubeVela does not wait for the rollouts of an Application that it orphans, so the
	// migration would have no time to finish.
	if parent.DeletionTimestamp != nil && slices.Contains(parent.Finalizers, oam.FinalizerOrphanResource) && !slices.Contains(parent.Finalizers, v1alpha1.FinalizerWorkloads) {
		return nil, nil
	}
	var apps v1beta1.ApplicationList
	if err := m.Cache.List(ctx, &apps, client.InNamespace(parent.Namespace), client.MatchingLabels{v1alpha1.LabelParent: parent.Name}, client.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	children := map[string]*v1beta1.Application{}
	for i := range apps.Items {
		app := &apps.Items[i]
		if cluster := clusterOf(app); isChild(app) || app.Name == v1alpha1.NameForCluster(parent.Name, cluster) && m.inventories.Get(cluster).Migrating {
			children[cluster] = app
		}
	}
	return children, nil
}

// Advance records the missing inventories, and starts the next action for each cluster in the background, so it never
// waits for a cluster. It updates in.Record and in.Clusters, which must include the children's clusters.
func (m *Migration) Advance(ctx context.Context, in Input, children map[string]*v1beta1.Application) error {
	if err := m.recordAll(ctx, in, children); err != nil {
		return err
	}
	for cluster, c := range in.Clusters {
		child := children[cluster]
		if child != nil {
			c.Inventory = m.inventories.Get(cluster)
			keepDeliveredTurns(in.Input, cluster, c.Inventory)
		}
		if isRetired(child) && (!c.Inventory.Migrating || isAbandoned(c)) {
			continue // An abandoned cluster's objects are relabelled if it ever comes back.
		}
		if nextAction(child, c) != wait && in.Denied == nil {
			m.start(ctx, in, cluster, c)
		}
		c.Blocked = m.blockedMessage(in, cluster, c)
		in.Clusters[cluster] = c
	}
	return m.takeRollouts(ctx, in.Parent, in.Rollouts)
}

// recordAll records the missing inventories. It fails if any of them fails, because a
// decision made without a cluster's inventory would discard that cluster's turn.
func (m *Migration) recordAll(ctx context.Context, in Input, children map[string]*v1beta1.Application) error {
	// A child's components are identified by matching them against the plans, so the plans must be ready.
	waiting := slices.ContainsFunc([]*rollout.Revision{in.Latest, in.LastGood}, func(r *rollout.Revision) bool { return r != nil && r.Waiting(in.Clusters) != "" })
	var group errgroup.Group
	group.SetLimit(concurrentClusters)
	for cluster, cached := range children {
		if m.inventories.Get(cluster).Migrating || cached.DeletionTimestamp != nil {
			continue // 0.3.0 deleted a child to prune its cluster. That prune continues.
		}
		group.Go(func() error {
			child, err := readChild(ctx, m.Live, client.ObjectKeyFromObject(cached), in.Parent.Name)
			if child == nil || !isChild(child) || child.DeletionTimestamp != nil {
				return err
			}
			if waiting {
				return ErrNotPlanned
			}
			add, err := record(ctx, m.Live, in, child)
			if err != nil {
				return err
			}
			return m.inventories.Change(ctx, cluster, add)
		})
	}
	return group.Wait()
}

func (m *Migration) start(ctx context.Context, in Input, cluster string, c rollout.Cluster) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.running[cluster] != nil {
		return
	}
	t := &takeover{
		Migration: m, target: in.Target, cluster: cluster, key: in.Record.Key, clients: map[connection]client.Client{},
		child: types.NamespacedName{Namespace: in.Parent.Namespace, Name: v1alpha1.NameForCluster(in.Parent.Name, cluster)},
	}
	t.target.Cluster = cluster
	ctx, cancel := context.WithCancel(ctx)
	m.running[cluster] = cancel
	go func() {
		defer cancel()
		m.slots <- struct{}{}
		err := t.run(ctx, c)
		<-m.slots
		if m.updateAndNotify(func() { m.failures[cluster] = err }); err != nil {
			select {
			case <-time.After(retryDelay):
			case <-ctx.Done():
			}
		}
		m.updateAndNotify(func() { delete(m.running, cluster) })
	}()
}

// updateAndNotify changes the state of the work under the lock, and requests a reconcile of the Application.
func (m *Migration) updateAndNotify(change func()) {
	m.mu.Lock()
	change()
	m.mu.Unlock()
	m.notify()
}

// Stop cancels the work in progress.
func (m *Migration) Stop() {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, cancel := range m.running {
		cancel()
	}
}

func (m *Migration) blockedMessage(in Input, cluster string, c rollout.Cluster) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	message := "taking over from the child Application " + v1alpha1.NameForCluster(in.Parent.Name, cluster)
	switch {
	case in.Denied != nil:
		return message + ": " + in.Denied.Error()
	case !c.Reach.Reachable() && !isAbandoned(c):
		return message + ": waiting for the cluster to answer"
	case m.failures[cluster] != nil:
		return message + ": " + m.failures[cluster].Error()
	}
	return message
}
