package delivery

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/input/masking"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

// concurrentObjects limits the concurrent requests from one Application to one cluster.
const concurrentObjects = 8

// A Target is one cluster of one Application.
type Target struct {
	Application types.NamespacedName
	Cluster     string
	Identity    kubevela.Identity
	// ServiceAccount is the service account that the Application names, if any.
	ServiceAccount string
	Limits         kubevela.Limits
	// ApplyOnce is true if vela-core is configured not to repair drift.
	ApplyOnce bool
}

// delegate returns the name of the Application that has the delegated components.
func (t Target) delegate() types.NamespacedName {
	return types.NamespacedName{Namespace: t.Application.Namespace, Name: v1alpha1.NameForCluster(t.Application.Name, t.Cluster)}
}

// A Syncer delivers to one target. Its calls must not overlap.
type Syncer struct {
	Target
	// BeforeRepair is told of drift that a dry run has found, before the repair destroys the evidence. Its calls may overlap.
	BeforeRepair func(context.Context, Drift)

	key          []byte
	cluster, hub *Client
	// applications writes the delegated Application.
	applications *Client
	cache        *syncCache
}

// NewSyncer returns a Syncer for a target. It sends no request. The key decrypts the Application's Secrets.
func NewSyncer(hub Hub, target Target, key []byte) (*Syncer, error) {
	s := &Syncer{Target: target, BeforeRepair: func(context.Context, Drift) {}, key: key, cache: newSyncCache()}
	var errCluster, errHub, errApplications error
	s.cluster, errCluster = hub.Connect(target.Cluster, target.Identity)
	s.hub, errHub = hub.Connect(fleet.Hub, target.Identity)
	// A service account may have no rights on the hub, so the controller writes the delegated Application.
	// A user must write it, because KubeVela makes the writer the Application's user.
	if s.applications = s.hub; !target.Identity.IsUser {
		s.applications, errApplications = hub.Connect(fleet.Hub, kubevela.Identity{})
	}
	return s, errors.Join(errCluster, errHub, errApplications)
}

// A Report is the result of one sync.
type Report struct {
	Observation rollout.Observation
	Receipts    rollout.Receipts
	Drift       []Drift
	// Inconclusive is true if a request failed for a temporary reason, so the observed health
	// may be worse than the real one.
	Inconclusive bool
	// Unfinished is true if something is expected to change soon, for example when an object is still being deleted.
	Unfinished bool
}

// A syncPass is the state of one call of Sync.
type syncPass struct {
	*Syncer
	inventory v1alpha1.ClusterInventorySpec
	order     rollout.Order
	// routesOnly is true in a call of Route, which a sync will follow.
	routesOnly bool
	// components are the inventory's components, in the same order.
	components []*component
	// active indexes the objects of those components, and secrets has the values to mask in every message.
	active  rollout.ObjectIndex[v1alpha1.InventoryObject]
	secrets masking.Masker
	slots   chan struct{}
	// settings are the ConfigMaps and Secrets of those components, and heldSettings has why some may not change yet.
	settings     map[v1alpha1.ObjectReference]*object
	heldSettings map[settingScope]error
	// delegated is nil if the inventory has no delegated component.
	delegated *delegatedApp

	mu sync.Mutex
	Report
}

// startPass loads an inventory's components, and routes their Knative Services.
func (s *Syncer) startPass(ctx context.Context, inventory v1alpha1.ClusterInventorySpec, order rollout.Order, routesOnly bool) *syncPass {
	p := &syncPass{
		Syncer: s, inventory: inventory, order: order, routesOnly: routesOnly,
		active: rollout.IndexObjects(inventory.Components), slots: make(chan struct{}, concurrentObjects),
	}
	p.Observation = rollout.Observation{At: time.Now(), Components: map[string]rollout.ComponentHealth{}}
	for _, recorded := range inventory.Components {
		p.components = append(p.components, p.load(recorded))
	}
	if !order.HubOnly {
		p.findSettingRefs()
		p.routeFirst(ctx)
		p.holdSettings()
	}
	return p
}

// Route does only the first part of a sync, which moves traffic. It returns the changes of others that it has undone.
func (s *Syncer) Route(ctx context.Context, inventory v1alpha1.ClusterInventorySpec, order rollout.Order) []Drift {
	return s.startPass(ctx, inventory, order, true).Drift
}

// Sync makes the cluster match an inventory, as far as the order allows, and reports the cluster's state.
func (s *Syncer) Sync(ctx context.Context, inventory v1alpha1.ClusterInventorySpec, order rollout.Order) Report {
	p := s.startPass(ctx, inventory, order, false)
	p.delegated = p.readDelegated(ctx)
	if !order.HubOnly {
		p.syncComponents(ctx)
		p.reportTraffic()
	}
	p.removeDropped(ctx)
	p.writeDelegated(ctx)
	p.secrets = masking.Join(p.secrets, p.delegated.secrets())
	p.Observation.Removing = p.secrets.Mask(p.Observation.Removing)
	for _, c := range p.components {
		c.health.ChangedAt, c.health.Message = rollout.ChangedAt(c.InventoryComponent), p.secrets.Mask(c.health.Message)
		p.Observation.Components[c.ID()] = c.health
	}
	return p.Report
}

// syncComponents syncs Namespaces and CRDs first, and then each component after its dependencies.
func (p *syncPass) syncComponents(ctx context.Context) {
	p.syncDelegatedJobs(ctx)
	defer p.awaitRestarts()
	var first []*object
	for _, c := range p.components {
		for _, o := range c.objects {
			if isNamespaceOrCRD(o.entry.ObjectReference) {
				first = append(first, o)
			}
		}
	}
	forEachConcurrently(p.slots, first, func(o *object) { p.syncObject(ctx, o, "") })
	for waiting := p.components; len(waiting) > 0; {
		var now, later []*component
		for _, c := range waiting {
			if slices.ContainsFunc(waiting, c.dependsOn) {
				later = append(later, c)
			} else {
				now = append(now, c)
			}
		}
		if len(now) == 0 {
			now, later = later, nil // A dependency cycle: each component reports what it is waiting for.
		}
		waitingFor := map[*component]string{}
		for _, c := range now {
			waitingFor[c] = p.dependencyOf(c)
		}
		forEachConcurrently(make(chan struct{}, concurrentObjects), now, func(c *component) {
			if c.Delegated {
				p.syncDelegated(ctx, c, waitingFor[c])
			} else {
				p.syncComponent(ctx, c, waitingFor[c])
			}
		})
		waiting = later
	}
}

func isNamespaceOrCRD(ref v1alpha1.ObjectReference) bool { return rollout.IsContainerKind(ref) }

// dependencyOf describes the first unhealthy dependency of a component, or returns an empty string.
func (p *syncPass) dependencyOf(c *component) string {
	for _, other := range p.components {
		if c.dependsOn(other) && other.health.State != rollout.Healthy {
			return "component " + other.Name + " to be healthy"
		}
	}
	return ""
}

// forEachConcurrently calls do for every item and waits for all the calls. The
// capacity of slots limits how many run at once.
func forEachConcurrently[T any](slots chan struct{}, list []T, do func(T)) {
	var group sync.WaitGroup
	for _, item := range list {
		slots <- struct{}{}
		group.Go(func() {
			defer func() { <-slots }()
			do(item)
		})
	}
	group.Wait()
}

// updateReport changes the report while holding its lock.
func (p *syncPass) updateReport(change func(*Report)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change(&p.Report)
}
