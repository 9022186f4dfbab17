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

// concurrentObjects bounds the requests that one cluster has from one Application at a time.
const concurrentObjects = 8

// A Target is one cluster of one Application.
type Target struct {
	Application types.NamespacedName
	Cluster     string
	Identity    kubevela.Identity
	// ServiceAccount is the one that the Application names, if any.
	ServiceAccount string
	Limits         kubevela.Limits
	// ApplyOnce says that vela-core is set to repair no drift.
	ApplyOnce bool
}

// delegate names the Application that has the delegated components.
func (t Target) delegate() types.NamespacedName {
	return types.NamespacedName{Namespace: t.Application.Namespace, Name: v1alpha1.NameForCluster(t.Application.Name, t.Cluster)}
}

// A Syncer delivers to one target. Its calls must not overlap.
type Syncer struct {
	Target
	key          []byte
	cluster, hub *Client
	// applications writes the delegated Application.
	applications *Client
	memory       *memory
}

// NewSyncer sends no request. The key is that of the Application's Secrets.
func NewSyncer(hub Hub, target Target, key []byte) (*Syncer, error) {
	s := &Syncer{Target: target, key: key, memory: newMemory()}
	var errCluster, errHub, errApplications error
	s.cluster, errCluster = hub.Connect(target.Cluster, target.Identity)
	s.hub, errHub = hub.Connect(fleet.Hub, target.Identity)
	// A service account need have no rights on the hub. A user must be the writer, to become the Application's user.
	if s.applications = s.hub; !target.Identity.Person {
		s.applications, errApplications = hub.Connect(fleet.Hub, kubevela.Identity{})
	}
	return s, errors.Join(errCluster, errHub, errApplications)
}

// A Report is what came of one pass.
type Report struct {
	Observation rollout.Observation
	Receipts    rollout.Receipts
	Drift       []Drift
	// Unsure says that some request failed for a passing reason, so that the observation may be too dark.
	Unsure bool
	// Unfinished says that something is expected to change soon, such as a deleted object's being gone.
	Unfinished bool
}

// A pass is one call of Sync at work.
type pass struct {
	*Syncer
	inventory v1alpha1.ClusterInventorySpec
	order     rollout.Order
	// components are the inventory's, in its order.
	components []*component
	// active has their objects, and secrets the values in those that no message may have.
	active  rollout.ObjectIndex[v1alpha1.InventoryObject]
	secrets masking.Masker
	slots   chan struct{}
	// delegated is nil if the inventory has no delegated component.
	delegated *delegation

	mu sync.Mutex
	Report
}

// Sync makes the cluster match an inventory as far as an order allows, and says how it stands.
func (s *Syncer) Sync(ctx context.Context, inventory v1alpha1.ClusterInventorySpec, order rollout.Order) Report {
	p := &pass{Syncer: s, inventory: inventory, order: order, active: rollout.IndexObjects(inventory.Components), slots: make(chan struct{}, concurrentObjects)}
	p.Observation = rollout.Observation{At: time.Now(), Components: map[string]rollout.ComponentHealth{}}
	for _, held := range inventory.Components {
		p.components = append(p.components, p.load(held))
	}
	p.delegated = p.readDelegated(ctx)
	if !order.HubOnly {
		p.syncComponents(ctx)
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

// syncComponents has Namespaces and CRDs go first, and then each component after those that it depends on.
func (p *pass) syncComponents(ctx context.Context) {
	p.syncDelegatedJobs(ctx)
	p.findReadings()
	defer p.awaitRestarts()
	var first []*object
	for _, c := range p.components {
		for _, o := range c.objects {
			if goesFirst(o.entry.ObjectReference) {
				first = append(first, o)
			}
		}
	}
	each(p.slots, first, func(o *object) { p.syncObject(ctx, o, "") })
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
			now, later = later, nil // They depend on each other, and so wait for ever, saying so.
		}
		holds := map[*component]string{}
		for _, c := range now {
			holds[c] = p.dependencyOf(c)
		}
		each(make(chan struct{}, concurrentObjects), now, func(c *component) {
			if c.Delegated {
				p.syncDelegated(ctx, c, holds[c])
			} else {
				p.syncComponent(ctx, c, holds[c])
			}
		})
		waiting = later
	}
}

func goesFirst(ref v1alpha1.ObjectReference) bool { return rollout.HoldsOthers(ref) }

// dependencyOf says which of a component's dependencies it waits for, if any.
func (p *pass) dependencyOf(c *component) string {
	for _, other := range p.components {
		if c.dependsOn(other) && other.health.State != rollout.Healthy {
			return "component " + other.Name + " to be healthy"
		}
	}
	return ""
}

// each does something for all of a list side by side, in as many slots as are free.
func each[T any](slots chan struct{}, list []T, do func(T)) {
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

// note changes the report.
func (p *pass) note(change func(*Report)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change(&p.Report)
}
