package rollout

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

var restartableKinds = []schema.GroupKind{
	{Group: "apps", Kind: "Deployment"}, {Group: "apps", Kind: "StatefulSet"}, {Group: "apps", Kind: "DaemonSet"},
	knativeService,
}

// IsRestartable reports whether an object replaces its pods when its spec.template changes.
func IsRestartable(ref v1alpha1.ObjectReference) bool {
	return slices.Contains(restartableKinds, ref.GroupVersionKind().GroupKind())
}

// A RestartOrder tells delivery to restart the workloads of some components, unless their pod templates
// already have its Stamp.
type RestartOrder struct {
	Stamp string
	// Components has component IDs.
	Components []string
}

// A Restart restarts the workloads of the deployed revision, following that revision's steps and waves. It
// changes no inventory.
type Restart struct {
	Request types.UID `json:"request"`
	User    string    `json:"user"`
	At      time.Time `json:"at"`
	// Component and Cluster limit the restart, if they are set.
	Component string           `json:"component,omitempty"`
	Cluster   string           `json:"cluster,omitempty"`
	Outcome   v1alpha1.Outcome `json:"outcome"`
	// Steps has the progress of the steps that have started, by name.
	Steps    map[string]StepProgress `json:"steps,omitempty"`
	Approved []string                `json:"approved,omitempty"`
	// Retried has the time of each turn's last retry, by "STEP/CLUSTER".
	Retried map[string]time.Time `json:"retried,omitempty"`
}

func (r *Restart) clone() *Restart {
	if r == nil {
		return nil
	}
	clone := *r
	clone.Steps, clone.Approved, clone.Retried = cloneMap(r.Steps), slices.Clone(r.Approved), cloneMap(r.Retried)
	return &clone
}

// stampFor returns the value that restarts a cluster's pods. Only a retry changes it, so repeating an order
// restarts nothing twice.
func (r *Restart) stampFor(step, cluster string) string {
	return cmp.Or(r.Retried[step+"/"+cluster], r.At).UTC().Format(time.RFC3339Nano)
}

func (r *Restart) hasTurn(matches func(Turn) bool) bool {
	return anyValue(r.Steps, func(step StepProgress) bool { return anyValue(step.Turns, matches) })
}

// unfinished reports whether the restart has not completed. It returns false for nil.
func (r *Restart) unfinished() bool { return r != nil && r.Outcome != v1alpha1.OutcomeCompleted }

// failed reports whether the restart has halted. It returns false for nil.
func (r *Restart) failed() bool { return r != nil && r.Outcome == v1alpha1.OutcomeFailed }

// A stepRestart is the restart of one step's clusters.
type stepRestart struct {
	*decision
	*Step
	// workloads has the components to restart, by cluster. schedule has only those clusters.
	workloads map[string][]v1alpha1.InventoryComponent
	schedule  Schedule
	// turnDecision is empty until the earlier steps have completed.
	turnDecision
}

// deployedSteps returns the steps that have deployed the desired revision.
func (d *decision) deployedSteps() []*Step {
	if d.Record.hasRollback() {
		return d.LastGood.Steps
	}
	return slices.DeleteFunc(slices.Clone(d.Latest.Steps), func(s *Step) bool {
		_, started := d.Record.Run.Steps[s.Name]
		return !started
	})
}

// planRestart returns the steps that have something to restart. A component that is in two steps restarts
// with the later one.
func (d *decision) planRestart(restart *Restart) []*stepRestart {
	var planned []*stepRestart
	steps := d.deployedSteps()
	for i, step := range steps {
		s := &stepRestart{decision: d, Step: step, workloads: map[string][]v1alpha1.InventoryComponent{}}
		state := restart.Steps[step.Name]
		if !restart.unfinished() && !state.Completed() {
			continue
		}
		for cluster := range step.Placements {
			// A cluster that joined after the step's restart completed already has new pods.
			if _, hadTurn := state.Turns[cluster]; state.Completed() && !hadTurn || restart.Cluster != "" && cluster != restart.Cluster {
				continue
			}
			if workloads := d.Clusters[cluster].componentsWhere(func(existing v1alpha1.InventoryComponent) bool {
				deploys := func(s *Step) bool { return s.deploys(cluster, existing) }
				return hasWorkload(existing) && (restart.Component == "" || existing.Name == restart.Component) && deploys(step) && !slices.ContainsFunc(steps[i+1:], deploys)
			}); len(workloads) > 0 {
				s.workloads[cluster] = workloads
			}
		}
		s.schedule = narrowSchedule(step.Schedule, s.workloads)
		if len(s.workloads) > 0 || step.mayMissClusters() {
			planned = append(planned, s)
		}
	}
	return planned
}

// hasWorkload reports whether a component may have something to restart. It is true for every delegated
// component, because the inventory does not list its objects.
func hasWorkload(c v1alpha1.InventoryComponent) bool {
	return c.Delegated || slices.ContainsFunc(c.Objects, func(o v1alpha1.InventoryObject) bool { return IsRestartable(o.ObjectReference) })
}

// advanceRestart decides whose turn it is to restart.
func (d *decision) advanceRestart() {
	restart := d.Record.Run.Restart
	// A cluster whose failure was tolerated may still catch up.
	if restart == nil || !restart.unfinished() && !restart.hasTurn(func(turn Turn) bool { return turn.Phase != TurnPassed }) {
		return
	}
	d.restarts, restart.Outcome = d.planRestart(restart), v1alpha1.OutcomeCompleted
	for _, s := range d.restarts {
		s.advance(restart)
		if s.Halt != "" {
			restart.Outcome = v1alpha1.OutcomeFailed
		} else if !s.Completed() {
			restart.Outcome = v1alpha1.OutcomeInProgress
		}
		if !s.Completed() {
			break
		}
	}
	d.Record.setRestartOutcome(restart.Outcome)
}

func (s *stepRestart) advance(restart *Restart) {
	before, observed := restart.Steps[s.Name], map[string]clusterFacts{}
	for cluster := range s.workloads {
		observed[cluster] = s.observe(cluster, before)
	}
	s.turnDecision = scheduleTurns(s.schedule, before, observed, turnControls{
		Held:           s.Record.paused() || s.Application.EditPending || s.rollbackInProgress(),
		Uncertain:      s.mayMissClusters(),
		Approved:       restart.Approved,
		OthersInFlight: s.pruningInFlight(),
	}, s.Now)
	restart.Steps[s.Name] = s.StepProgress
}

// observe returns the facts that decide a cluster's turn. A cluster has the content of a restart as soon as
// it was ordered to restart.
func (s *stepRestart) observe(cluster string, before StepProgress) clusterFacts {
	c, passed := s.Clusters[cluster], before.Turns[cluster].Phase == TurnPassed
	observed := clusterFacts{
		Name:       cluster,
		Content:    "restart",
		Closed:     s.closedWindow(cluster) != "",
		HasContent: before.Admits(cluster),
		CheckedAt:  c.Observation.At,
		Paused:     s.isPaused(cluster) && !passed,
	}
	switch worst := c.worstHealth(s.workloads[cluster]).State; {
	case s.isPaused(cluster):
	case c.Reach.Down != "":
		observed.Health = turnUnreachable
	case !c.Reach.Up || c.Blocked != "" || observed.HasContent && worst == Unknown:
	case !passed && (!observed.HasContent || !s.checkedSinceOrder(cluster)):
		observed.Health = turnUnhealthy
	case worst == Healthy:
		observed.Health = turnHealthy
	default:
		observed.Health, observed.Broken = turnUnhealthy, worst >= Broken
	}
	return observed.withSleep(c)
}

// checkedSinceOrder reports whether a cluster's observation is of the new pods, and not of the old ones.
func (s *stepRestart) checkedSinceOrder(cluster string) bool {
	seen := s.Clusters[cluster].Observation.Restart
	return seen.Stamp == s.Record.Run.Restart.stampFor(s.Name, cluster) &&
		!slices.ContainsFunc(s.workloads[cluster], func(c v1alpha1.InventoryComponent) bool {
			return !slices.Contains(seen.Components, c.ID())
		})
}

// addTo adds the step's restart to a cluster's order.
func (s *stepRestart) addTo(o *Order, cluster string) {
	if !s.Admits(cluster) || s.Turns[cluster].Phase == TurnPassed {
		return
	}
	if stamp := s.Record.Run.Restart.stampFor(s.Name, cluster); o.Restart.Stamp != stamp {
		o.Restart = RestartOrder{Stamp: stamp}
	}
	for _, c := range s.workloads[cluster] {
		o.Restart.Components = append(o.Restart.Components, c.ID())
	}
	o.requestChecks(cluster, s.schedule, s.turnDecision)
}
