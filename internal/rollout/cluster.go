package rollout

import (
	"time"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// A Cluster is everything that a decision knows about one cluster.
type Cluster struct {
	Membership Membership
	// UID identifies the cluster, like ClusterInventorySpec.ClusterUID. It is empty if it is not known yet.
	UID       string
	Sets      []string
	Reach     Reachability
	Inventory v1alpha1.ClusterInventorySpec
	// Observation is the latest one from delivery. It is empty after the controller restarts.
	Observation Observation
	// Blocked is why nothing may be written to the cluster for now. It is empty if writes are allowed.
	Blocked string
	// CheckResults has the results of the checks that are being measured, by CheckOrder.ID.
	CheckResults map[string]CheckResult
	// Window is what the deployment windows of the cluster's sets allow at Input.Now.
	Window Window
	Sleep  Sleep
}

// Membership is whether a cluster is part of the fleet.
type Membership int

// The kinds of membership. A cluster that the Application joined or created is removed only after its
// inventory is gone.
const (
	Registered Membership = iota
	// Detached is a cluster that is no longer registered, and so cannot be reached.
	Detached
	// Detaching is a cluster that the Application joined, and is now removing from the fleet.
	Detaching
	// Destroying is a vCluster that the Application is deleting.
	Destroying
)

// Reachability is the result of probing a cluster. Before the first probe, the cluster is neither up nor down.
type Reachability struct {
	Up bool
	// Down is why the cluster is unreachable. It is empty otherwise.
	Down string
	// Suspect is true if the last request to the cluster got no response. The cluster may still be Up.
	Suspect bool
}

// Reachable reports whether the cluster is up and responded to its last request.
func (r Reachability) Reachable() bool { return r.Up && !r.Suspect }

// An Observation is what delivery saw on a cluster.
type Observation struct {
	// At is when the check began. Nothing in the observation is older.
	At time.Time
	// Components has the health of each component, by component ID.
	Components map[string]ComponentHealth
	// Preflights has the result of each dry run, by Preflight.ID: why the cluster refused it, or "" if it passed.
	Preflights map[string]string
	// Removing is why some dropped objects have not been removed yet, if any remain.
	Removing string
	// PausedAt and Restart are copied from the order that delivery was following when it made the observation.
	PausedAt time.Time
	Restart  RestartOrder
	// PauseProblem is why KubeVela may still write to a paused cluster. It is empty once KubeVela has stopped.
	PauseProblem string
}

// ComponentHealth is the observed health of one component of an inventory.
type ComponentHealth struct {
	// ChangedAt is copied from the component, and identifies the version of it that was checked.
	ChangedAt time.Time
	State     HealthState
	// Message starts with the object and the cause. It is empty if the component is healthy.
	Message string
	URL     string
	// JobRunning is true while one of the component's Jobs is running.
	JobRunning bool
	// AwaitsRestart is true if some pods still use an old ConfigMap or Secret. They restart only during a turn.
	AwaitsRestart bool
	Traffic       ObservedTraffic
}

// A HealthState is the health of a component. The states are ordered from best to worst.
type HealthState int

// The states of a component.
const (
	Healthy HealthState = iota
	// Unknown means that the component has not been checked yet.
	Unknown
	// NotApplied means that the component waits for its turn or for its dependencies.
	NotApplied
	// Progressing means that the component may still become healthy by itself.
	Progressing
	// Broken means that the component has failed and cannot recover.
	Broken
	// Refused means that the component could not be applied.
	Refused
)

func (c Cluster) writable() bool { return c.Reach.Reachable() && c.Blocked == "" }

// healthOf returns the health of a component of the inventory. It ignores an observation of an older version.
func (c Cluster) healthOf(existing v1alpha1.InventoryComponent) ComponentHealth {
	seen, has := c.Observation.Components[existing.ID()]
	current := has && seen.ChangedAt.Equal(ChangedAt(existing))
	switch {
	case existing.Pending() && (!current || seen.State == Healthy):
		return ComponentHealth{State: NotApplied, Message: "applying " + existing.Name}
	case !current:
		return ComponentHealth{State: Unknown, Message: "waiting for the first health check of " + existing.Name}
	}
	return seen
}

// worstHealth returns the worst health among the components. If several are equally bad, it returns the first.
func (c Cluster) worstHealth(existing []v1alpha1.InventoryComponent) (worst ComponentHealth) {
	for _, component := range existing {
		if health := c.healthOf(component); health.State > worst.State {
			worst = health
		}
	}
	return worst
}

// componentsWhere returns the inventory's components that match a predicate.
func (c Cluster) componentsWhere(matches func(v1alpha1.InventoryComponent) bool) []v1alpha1.InventoryComponent {
	var found []v1alpha1.InventoryComponent
	for _, component := range c.Inventory.Components {
		if matches(component) {
			found = append(found, component)
		}
	}
	return found
}

// versionsOf returns the inventory's versions of the planned components.
func (c Cluster) versionsOf(planned []v1alpha1.InventoryComponent) []v1alpha1.InventoryComponent {
	return c.componentsWhere(func(existing v1alpha1.InventoryComponent) bool { return hasID(planned, existing.ID()) })
}

// missing returns the planned components that are absent from the inventory, or that have other content there.
func (c Cluster) missing(planned []v1alpha1.InventoryComponent) []v1alpha1.InventoryComponent {
	var missing []v1alpha1.InventoryComponent
	for _, p := range planned {
		if i := indexOf(c.Inventory.Components, p.ID()); i < 0 || c.Inventory.Components[i].Digest != p.Digest {
			missing = append(missing, p)
		}
	}
	return missing
}

// runs reports whether all of the planned components have been applied to the cluster.
func (c Cluster) runs(planned []v1alpha1.InventoryComponent) bool {
	return len(c.missing(planned)) == 0 && !anyPending(c.versionsOf(planned))
}

// recordedRevision returns the revision that the inventory records for the most recently changed of the
// components, or of all components if none are given. While that change is only partly applied, it returns
// the revision before it.
func (c Cluster) recordedRevision(existing []v1alpha1.InventoryComponent) string {
	if len(existing) == 0 {
		existing = c.Inventory.Components
	}
	if len(existing) == 0 {
		return ""
	}
	last := existing[len(existing)-1]
	if anyPending(c.componentsWhere(func(other v1alpha1.InventoryComponent) bool {
		return other.Step == last.Step && other.Revision == last.Revision
	})) {
		return last.PreviousRevision
	}
	return last.Revision
}
