package rollout

import (
	"slices"
	"time"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// startupGrace is how long the workloads of a vCluster that has woken may take to be healthy again.
const startupGrace = 5 * time.Minute

// Sleep is what a decision knows about a cluster's sleep. A dormant cluster is neither up nor down.
type Sleep struct {
	// Possible is true for a vCluster.
	Possible bool
	v1alpha1.SleepState
	// AwaitedByPlan is true if the latest revision cannot be planned until something is read from the cluster.
	AwaitedByPlan bool

	// recentlyWoken is true during the startupGrace. Decide sets it.
	recentlyWoken bool
	// lastSeen is the cluster's part of Record.LastSeen. Decide sets it.
	lastSeen map[string]LastSeen
}

func (c Cluster) asleep() bool { return c.Sleep.Phase.Dormant() }

// wokeAt is zero if the cluster has never slept, or is not awake.
func (c Cluster) wokeAt() time.Time {
	if c.Sleep.Phase != v1alpha1.PhaseAwake {
		return time.Time{}
	}
	return c.Sleep.Since
}

func (d *decision) noteWokenClusters() {
	for name, c := range d.Clusters {
		if !c.wokeAt().IsZero() && d.Now.Before(c.wokeAt().Add(startupGrace)) {
			c.Sleep.recentlyWoken = true
			d.Clusters[name] = c
		}
	}
}

// isStarting reports whether components are not healthy yet after a sleep, which is no failure. Content that the
// cluster has got since it woke gets no such grace, and neither does content that had failed before.
func (c Cluster) isStarting(existing []v1alpha1.InventoryComponent) bool {
	return c.Sleep.recentlyWoken && c.Reach.Down == "" && c.worstHealth(existing).State > Healthy && !c.wasUnhealthy(existing) &&
		!slices.ContainsFunc(existing, func(component v1alpha1.InventoryComponent) bool {
			return component.Pending() || !ChangedAt(component).Before(c.wokeAt())
		})
}

// withSleep returns the facts with those about the cluster's sleep added.
func (facts clusterFacts) withSleep(c Cluster) clusterFacts {
	facts.Asleep, facts.Waking, facts.WokeAt = c.asleep(), c.Sleep.Phase == v1alpha1.PhaseWaking, c.wokeAt()
	return facts
}

// updateTurnAsleep freezes the turn of a cluster that fell asleep just as the turn began, or after it had failed.
// Its wait and its checks start again when the cluster is awake.
func (s *scheduler) updateTurnAsleep(turn Turn, c clusterFacts) Turn {
	if turn = s.interruptWait(turn); !turn.Stage.ChecksSince.IsZero() && turn.Stage.FailedCheck == "" {
		turn.Stage = s.repeatedStage(turn, c.Stages)
	}
	return turn
}

// awaitsWaking reports whether a cluster is waking that has not passed its turn.
func (s *scheduler) awaitsWaking() bool {
	return anyValue(s.clusters, func(c clusterFacts) bool { return c.Waking && s.Turns[c.Name].Phase != TurnPassed })
}

// keptAwake returns the sorted names of the vClusters that have work to be done on them now. Health checks
// and drift repair are no such work.
func (d *decision) keptAwake(orders map[string]Order) (names []string) {
	for cluster, c := range d.Clusters {
		if !c.Sleep.Possible || d.abandons(cluster) || d.isPaused(cluster) {
			continue
		}
		if o := orders[cluster]; o.InFlight || o.Removal.changesCluster() || d.awaitsCluster(cluster) || d.isHalted() && c.mustReturnTraffic(o) {
			names = append(names, cluster)
		}
	}
	slices.Sort(names)
	return names
}

// awaitsCluster reports whether a dry run or a turn is due on a cluster, but has not finished or begun.
func (d *decision) awaitsCluster(cluster string) bool {
	return slices.ContainsFunc(d.restarts, func(s *stepRestart) bool { return s.Wake[cluster] }) ||
		slices.ContainsFunc(d.allRollouts(), func(s *stepRollout) bool {
			preflight, waiting := s.preflights[cluster]
			return s.Wake[cluster] || waiting && (preflight.ID != "" || s.Clusters[cluster].Sleep.AwaitedByPlan)
		})
}

// mustReturnTraffic reports whether a vCluster that sleeps, or has slept, gives a new revision traffic that its
// order takes away. It would otherwise serve that revision again when it next wakes.
func (c Cluster) mustReturnTraffic(o Order) bool {
	for id, order := range o.Traffic {
		if order.Percent == 0 && !order.Release && c.Sleep.lastSeen[id].ServesNew {
			return c.Sleep.Phase != "" && !o.ReadOnly
		}
	}
	return false
}

func (r Removal) changesCluster() bool {
	onCluster := func(ref v1alpha1.ObjectReference) bool { return !ref.OnHub }
	return len(r.Undelegate) > 0 || slices.ContainsFunc(r.Delete, onCluster) || slices.ContainsFunc(r.Release, onCluster)
}
