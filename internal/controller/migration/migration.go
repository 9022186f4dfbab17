// Package migration takes over from Flotilla 0.3.0, which deployed to each cluster
// through a child Application. No object is replaced and no pod restarts.
//
// For each child it records an inventory, pauses the child, makes the live objects
// the parent's, takes them out of the child's ResourceTrackers, and deletes the
// child. One with components that only KubeVela can render is rewritten instead.
// Until all that is done, the cluster is only read.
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
	// concurrentClusters bounds the work for one Application. Only clusters that answer get any.
	concurrentClusters = 16
	retryDelay         = 5 * time.Second
)

// ErrNotPlanned says that nothing may be decided yet, because inventories are missing and their plans wait for a chart.
var ErrNotPlanned = errors.New("the plans that tell what the children have deployed are not ready")

// Clients are the ways to the hub and its clusters.
type Clients struct {
	// Hub writes as the controller. Live must not be a cache.
	Hub         client.Client
	Cache, Live client.Reader
	// Connect returns a client for a cluster, or for the hub, as an identity.
	Connect func(cluster string, as kubevela.Identity) (client.Client, error)
}

// Inventories are those of one Application, by cluster.
type Inventories interface {
	Get(cluster string) v1alpha1.ClusterInventorySpec
	// Change stores an inventory as a function makes it.
	Change(ctx context.Context, cluster string, change func(v1alpha1.ClusterInventorySpec) v1alpha1.ClusterInventorySpec) error
}

// Input is how an Application stands.
type Input struct {
	// Input has the plans, and a record that must have been stored, for its key encrypts what is recorded.
	rollout.Input
	Parent   *v1beta1.Application
	Rollouts []*v1alpha1.ClusterSetRollout
	// Target says whom to act as. Denied says why nothing may be done in the Application's name, if it may not.
	Target delivery.Target
	Denied error
	// Secrets has the values that charts get from Secrets, which no inventory may show.
	Secrets masking.Masker
}

// A Migration is one Application's. It keeps nothing in memory but the work that is under way.
type Migration struct {
	Clients
	inventories Inventories
	// notify has the Application reconciled.
	notify func()
	slots  chan struct{}

	mu sync.Mutex
	// running ends the work on a cluster, and failures has why that last failed.
	running  map[string]context.CancelFunc
	failures map[string]error
}

// New returns a Migration that calls notify whenever it has got further.
func New(clients Clients, inventories Inventories, notify func()) *Migration {
	return &Migration{
		Clients: clients, inventories: inventories, notify: notify, slots: make(chan struct{}, concurrentClusters),
		running: map[string]context.CancelFunc{}, failures: map[string]error{},
	}
}

// Children returns, by cluster, the children that an Application still has, and the delegated
// Applications that have only just stopped being children. They are the cache's own.
func (m *Migration) Children(ctx context.Context, parent *v1beta1.Application) (map[string]*v1beta1.Application, error) {
	// KubeVela does not wait for the rollouts of an Application that it orphans, so there would be no time to finish.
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

// Advance records the inventories that are missing, and starts what is next in the background, so that it
// waits for no cluster. It updates in.Record, and in.Clusters, which must have those of the children.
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
		if next(child, c) != wait && in.Denied == nil {
			m.start(ctx, in, cluster, c)
		}
		c.Blocked = m.describe(in, cluster, c)
		in.Clusters[cluster] = c
	}
	return m.takeRollouts(ctx, in.Parent, in.Rollouts)
}

// recordAll fails as a whole, because a decision that lacked a cluster's inventory would discard its turn.
func (m *Migration) recordAll(ctx context.Context, in Input, children map[string]*v1beta1.Application) error {
	// A child's components are told by the plans that they match.
	waiting := slices.ContainsFunc([]*rollout.Revision{in.Latest, in.LastGood}, func(r *rollout.Revision) bool { return r != nil && r.Waiting(in.Clusters) != "" })
	var group errgroup.Group
	group.SetLimit(concurrentClusters)
	for cluster, cached := range children {
		if m.inventories.Get(cluster).Migrating || cached.DeletionTimestamp != nil {
			continue // 0.3.0 deleted a child to prune its cluster, which goes on.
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
		if m.settle(func() { m.failures[cluster] = err }); err != nil {
			select {
			case <-time.After(retryDelay):
			case <-ctx.Done():
			}
		}
		m.settle(func() { delete(m.running, cluster) })
	}()
}

// settle changes what is known of the work, and has the Application reconciled.
func (m *Migration) settle(change func()) {
	m.mu.Lock()
	change()
	m.mu.Unlock()
	m.notify()
}

// Stop ends the work that is under way.
func (m *Migration) Stop() {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, cancel := range m.running {
		cancel()
	}
}

func (m *Migration) describe(in Input, cluster string, c rollout.Cluster) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	message := "taking over from the child Application " + v1alpha1.NameForCluster(in.Parent.Name, cluster)
	switch {
	case in.Denied != nil:
		return message + ": " + in.Denied.Error()
	case !c.Reach.Answers() && !isAbandoned(c):
		return message + ": waiting for the cluster to answer"
	case m.failures[cluster] != nil:
		return message + ": " + m.failures[cluster].Error()
	}
	return message
}
