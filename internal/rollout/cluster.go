package rollout

import (
	"slices"
	"time"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// A Cluster is what is known of one cluster.
type Cluster struct {
	Membership Membership
	// UID is as an inventory's ClusterUID. It is empty if it is not known.
	UID       string
	Sets      []string
	Reach     Reach
	Inventory v1alpha1.ClusterInventorySpec
	// Observation is the last that delivery made. It is empty after a restart.
	Observation Observation
	// Blocked says why the cluster may only be read for now, if it may.
	Blocked string
}

// Membership is whether a cluster is part of the fleet.
type Membership int

// The kinds of membership. An Application's own clusters wait for their inventories before they go.
const (
	Registered Membership = iota
	// Detached is a cluster that can no longer be reached, for it is not registered.
	Detached
	// Detaching is one that the Application joined, and is now letting go of.
	Detaching
	// Destroying is a vCluster that the Application is deleting.
	Destroying
)

// Reach is whether a cluster answers. At first it is neither up nor down.
type Reach struct {
	Up bool
	// Down is why it is unreachable, if it is.
	Down string
	// Suspect says that its last request got no answer. It may still be Up.
	Suspect bool
}

// Answers reports whether a request to the cluster is worth making.
func (r Reach) Answers() bool { return r.Up && !r.Suspect }

// An Observation is what delivery saw on a cluster.
type Observation struct {
	// At is a time that it is no older than.
	At time.Time
	// Components are by ID.
	Components map[string]ComponentHealth
	// Preflights has, by ID, what the cluster refused. It is empty for one that passed.
	Preflights map[string]string
	// Removing says what keeps some objects from going, if anything does.
	Removing string
	// PausedAt and Restart are those of the order that it was made under.
	PausedAt time.Time
	Restart  RestartOrder
	// Unpaused says why KubeVela may still write to a paused cluster, if it may.
	Unpaused string
}

// ComponentHealth is how one component of an inventory stands.
type ComponentHealth struct {
	// ChangedAt is the component's, and says which of its versions was seen.
	ChangedAt time.Time
	State     HealthState
	// Message starts with the object and the cause. It is empty if the component is healthy.
	Message string
	URL     string
	// JobRunning says that one of its Jobs is at work.
	JobRunning bool
	// AwaitsRestart says that some of its pods have old settings, and restart only when it has a turn.
	AwaitsRestart bool
}

// A HealthState is how a component stands, from best to worst.
type HealthState int

// The states of a component.
const (
	Healthy HealthState = iota
	// Unknown is that of a component that has not been seen yet.
	Unknown
	// NotApplied is that of one which waits for its turn, or for its dependencies.
	NotApplied
	// Progressing may still become Healthy by itself. The rest cannot.
	Progressing
	Broken
	Refused
)

// ChangedAt returns when a component got its content, or the zero time.
func ChangedAt(c v1alpha1.InventoryComponent) time.Time {
	if c.ChangedAt == nil {
		return time.Time{}
	}
	return c.ChangedAt.Time
}

func (c Cluster) writable() bool { return c.Reach.Answers() && c.Blocked == "" }

// healthOf returns how a component of the inventory stands.
func (c Cluster) healthOf(held v1alpha1.InventoryComponent) ComponentHealth {
	seen, has := c.Observation.Components[held.ID()]
	current := has && seen.ChangedAt.Equal(ChangedAt(held))
	switch {
	case held.Pending() && (!current || seen.State == Healthy):
		return ComponentHealth{State: NotApplied, Message: "applying " + held.Name}
	case !current:
		return ComponentHealth{State: Unknown, Message: "waiting for a first look at " + held.Name}
	}
	return seen
}

// worstHealth returns the health of the worst of some components, and of the first if several are as bad.
func (c Cluster) worstHealth(held []v1alpha1.InventoryComponent) (worst ComponentHealth) {
	for _, component := range held {
		if health := c.healthOf(component); health.State > worst.State {
			worst = health
		}
	}
	return worst
}

// componentsWhere returns the inventory's components that pass a test.
func (c Cluster) componentsWhere(is func(v1alpha1.InventoryComponent) bool) []v1alpha1.InventoryComponent {
	var found []v1alpha1.InventoryComponent
	for _, component := range c.Inventory.Components {
		if is(component) {
			found = append(found, component)
		}
	}
	return found
}

// versionsOf returns what the inventory has in the place of some planned components.
func (c Cluster) versionsOf(planned []v1alpha1.InventoryComponent) []v1alpha1.InventoryComponent {
	return c.componentsWhere(func(held v1alpha1.InventoryComponent) bool { return indexOf(planned, held.ID()) >= 0 })
}

// missing returns those of some planned components that the inventory does not have as they are.
func (c Cluster) missing(planned []v1alpha1.InventoryComponent) []v1alpha1.InventoryComponent {
	var lacking []v1alpha1.InventoryComponent
	for _, p := range planned {
		if i := indexOf(c.Inventory.Components, p.ID()); i < 0 || c.Inventory.Components[i].Digest != p.Digest {
			lacking = append(lacking, p)
		}
	}
	return lacking
}

// runs reports whether the cluster has accepted all of some planned components.
func (c Cluster) runs(planned []v1alpha1.InventoryComponent) bool {
	return len(c.missing(planned)) == 0 && !anyPending(c.versionsOf(planned))
}

// recordedRevision returns the revision that the inventory says the cluster has of
// the last changed of some components or, if there are none, of any.
func (c Cluster) recordedRevision(held []v1alpha1.InventoryComponent) string {
	if len(held) == 0 {
		held = c.Inventory.Components
	}
	if len(held) == 0 {
		return ""
	}
	last := held[len(held)-1]
	if anyPending(c.componentsWhere(func(other v1alpha1.InventoryComponent) bool {
		return other.Step == last.Step && other.Revision == last.Revision
	})) {
		return last.PreviousRevision
	}
	return last.Revision
}

func anyPending(components []v1alpha1.InventoryComponent) bool {
	return slices.ContainsFunc(components, v1alpha1.InventoryComponent.Pending)
}

func namesOf(components []v1alpha1.InventoryComponent) []string {
	var names []string
	for _, c := range components {
		if !slices.Contains(names, c.Name) {
			names = append(names, c.Name)
		}
	}
	return names
}

func indexOf(components []v1alpha1.InventoryComponent, id string) int {
	return slices.IndexFunc(components, func(c v1alpha1.InventoryComponent) bool { return c.ID() == id })
}
