package rollout

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// checkDecision checks the promises about stages, traffic and windows that one decision must keep.
func (m *stageModel) checkDecision(in Input, result Result) error {
	if m.last = result; in.Latest == nil {
		return nil
	}
	errs := []error{m.checkRollbackIgnoresWindows(in, result)}
	for _, cluster := range m.fleet() {
		errs = append(errs, m.checkWindow(in, result, cluster), m.checkTrafficReturns(in, result, cluster))
		for _, step := range in.Latest.Steps {
			errs = append(errs, m.checkStageOrder(in, result, step, cluster))
		}
	}
	for _, step := range in.Latest.Steps {
		errs = append(errs, m.checkTimeout(in, result, step))
	}
	return errors.Join(errs...)
}

// checkStageOrder checks that a turn neither repeats nor skips a stage, nor leaves one early.
func (m *stageModel) checkStageOrder(in Input, result Result, step *Step, cluster string) error {
	run := result.Record.Run
	before, after := in.Record.Run.Steps[step.Name].Turns[cluster], run.Steps[step.Name].Turns[cluster]
	sameTurn := in.Record.Run.Revision == run.Revision && in.Record.Run.Retries == run.Retries && inFlight(before) &&
		(after.Phase == TurnPassed || inFlight(after) && after.StartedAt.Equal(before.StartedAt))
	if !sameTurn || !before.Stage.isOrdered() || result.decision.isHalted() || after.Stage.Unsplit {
		return nil
	}
	from, to := before.Stage, after.Stage
	switch {
	case after.Phase == TurnRunning && to.Percent == from.Percent:
		if !to.OrderedAt.Equal(from.OrderedAt) || !from.ChecksSince.IsZero() && !to.ChecksSince.Equal(from.ChecksSince) {
			return fmt.Errorf("%s repeats the stage at %d%%", cluster, from.Percent)
		}
		return nil
	case after.Phase == TurnPassed && from.Percent < allTraffic:
		return fmt.Errorf("%s passed at %d%%", cluster, from.Percent)
	case after.Phase == TurnRunning && to.Percent != m.nextPercent(from.Percent) && (!run.Promoted || to.Percent < allTraffic):
		return fmt.Errorf("%s went from %d%% to %d%%", cluster, from.Percent, to.Percent)
	case from.Percent < allTraffic && result.Record.paused():
		return fmt.Errorf("%s left its stage during a pause", cluster)
	}
	m.seen["next stage"]++
	promoted := slices.ContainsFunc(result.Record.History[len(result.Record.History)-1].Actions, func(a v1alpha1.ActionRecord) bool {
		return a.Action == v1alpha1.ActionPromote && (a.Full || !a.At.Time.Before(from.OrderedAt))
	})
	wait := step.Traffic.Interval
	if from.Percent == allTraffic {
		wait = step.Schedule.Soak
	}
	if !promoted && in.Now.Sub(from.ChecksSince) < wait {
		return fmt.Errorf("%s left the stage at %d%% after only %s", cluster, from.Percent, in.Now.Sub(from.ChecksSince))
	}
	return nil
}

func (m *stageModel) nextPercent(percent int) int {
	steps := append(slices.Clone(m.percents), allTraffic)
	return steps[min(slices.Index(steps, percent)+1, len(steps)-1)]
}

// checkTrafficReturns checks that a failed check fails its turn in the next decision, and that this decision
// returns the traffic: on that cluster, and after a halt on every cluster that has the revision.
func (m *stageModel) checkTrafficReturns(in Input, result Result, cluster string) error {
	d := result.decision
	for _, c := range d.Clusters[cluster].Inventory.Components {
		step, order := in.Latest.Step(c.Step), result.Orders[cluster].Traffic[c.ID()]
		_, touched := d.Record.Touched[cluster]
		if _, split := m.share(cluster, c.Name); !split || step == nil || len(step.Traffic.Percents) == 0 {
			continue
		}
		stage := in.Record.Run.Steps[step.Name].Turns[cluster].Stage
		failedCheck := in.Record.Run.Revision == in.Latest.ID && !d.isPaused(cluster) && slices.ContainsFunc(step.Placements[cluster].Checks, func(check Check) bool {
			return check.Failed(m.results[cluster][stageFacts{Step: step.Name}.checkID(stage, check)])
		})
		restored := d.Record.hasRollback() && len(d.Clusters[cluster].missing(d.LastGood.placement(cluster).Components)) == 0
		stopped := (d.isHalted() || d.Record.hasRollback()) && touched && c.Revision == in.Latest.Name
		if (failedCheck || stopped) && !restored {
			m.seen["traffic returned"]++
			if order.Percent > 0 || order.Release || d.isPaused(cluster) && !order.Return {
				return fmt.Errorf("%s of %s is ordered %+v after a failure", c.Name, cluster, order)
			}
		}
	}
	return nil
}

// checkWindow checks that no deployment, restart or prune starts in a closed window without a bypass.
func (m *stageModel) checkWindow(in Input, result Result, cluster string) error {
	before, after := in.Record.Run, result.Record.Run
	_, wasPaused := in.Record.PausedClusters[cluster]
	startsNow := func(p StepProgress) bool { return p.Turns[cluster].StartedAt.Equal(in.Now) && !wasPaused }
	starts := anyValue(after.Steps, startsNow) || after.Restart != nil && anyValue(after.Restart.Steps, startsNow) ||
		slices.Contains(after.Pruning, cluster) && !slices.Contains(before.Pruning, cluster)
	switch {
	case !starts || !m.isClosed(cluster):
	case after.Bypassed:
		m.seen["bypass"]++
	default:
		return fmt.Errorf("%s started a turn in a closed window", cluster)
	}
	return nil
}

// checkRollbackIgnoresWindows checks that a rollback has the same turns as it would have with all windows open.
func (m *stageModel) checkRollbackIgnoresWindows(in Input, result Result) error {
	if !result.Record.hasRollback() || !slices.ContainsFunc(m.fleet(), m.isClosed) {
		return nil
	}
	in.Clusters = cloneMap(in.Clusters)
	for name, c := range in.Clusters {
		if result.decision.isRolledBack(name) {
			c.Window = Window{}
		}
		in.Clusters[name] = c
	}
	open := Decide(in).Record.Run
	for cluster, turn := range open.LastGood {
		if open.Rollback != nil && result.Record.Run.LastGood[cluster].Phase != turn.Phase {
			return fmt.Errorf("a window holds the rollback of %s", cluster)
		}
		if turn.StartedAt.Equal(in.Now) && m.isClosed(cluster) {
			m.seen["rollback in a closed window"]++
		}
	}
	return nil
}

// checkTimeout checks that the time for which a step has said that it waits for a window is not part of its timeout.
func (m *stageModel) checkTimeout(in Input, result Result, step *Step) error {
	before, after := in.Record.Run.Steps[step.Name], result.Record.Run.Steps[step.Name]
	key := fmt.Sprint(step.Name, after.StartedAt)
	if after.Halt == HaltTimedOut && before.Halt == "" {
		if m.seen[v1alpha1.ReasonTimedOut]++; in.Now.Sub(after.StartedAt)-m.waited[key] < step.Schedule.Timeout {
			return fmt.Errorf("step %s timed out after %s, of which it waited %s for a window", step.Name, in.Now.Sub(after.StartedAt), m.waited[key])
		}
	}
	if result.Status(&v1alpha1.ClusterSetRollout{Spec: v1alpha1.ClusterSetRolloutSpec{Step: step.Name}}).Conditions[0].Reason == v1alpha1.ReasonOutsideWindow {
		m.waited[key] += stageTick
	}
	return nil
}

// checkShares checks that no Service has more traffic than its checks have allowed.
func (m *stageModel) checkShares(cluster string) error {
	promoted := slices.ContainsFunc(m.record.History, func(entry v1alpha1.RevisionRecord) bool {
		return slices.ContainsFunc(entry.Actions, func(a v1alpha1.ActionRecord) bool { return a.Full })
	})
	for _, object := range m.pinned(cluster) {
		percent, split := m.share(cluster, object)
		if !split || percent == 0 || promoted || m.record.hasRollback() || len(m.percents) == 0 {
			continue
		}
		allowed := m.percents[0]
		if cleared, has := m.cleared[cluster+m.digestOf(cluster, object)]; has {
			allowed = m.nextPercent(cleared)
		}
		if percent > allowed {
			return fmt.Errorf("%s has %d%% of the traffic, but its checks allow %d%%", object, percent, allowed)
		}
	}
	return nil
}

// checkComplete checks that a complete cluster has passed its checks, and that its users have the revision.
func (m *stageModel) checkComplete(step *Step, c v1alpha1.ClusterStatus) error {
	if _, started := m.record.Run.Steps[step.Name]; !started || c.State != v1alpha1.ClusterComplete || !step.selects(c.Name) {
		return nil
	}
	for object := range c.Components {
		// The controller cannot know of a route that has changed since its last observation.
		observed := m.clusters[c.Name].observation.At.After(stageEpoch.Add(time.Duration(m.routes[c.Name][object].changedAt-1) * stageTick))
		if percent, _ := m.share(c.Name, object); percent < allTraffic && observed {
			return fmt.Errorf("%s has only %d%% of the traffic", object, percent)
		}
		if !m.record.hasRollback() && m.cleared[c.Name+m.digestOf(c.Name, object)] < allTraffic {
			return fmt.Errorf("%s has not passed its checks", object)
		}
	}
	return nil
}

func (m *stageModel) run() error {
	for range 200 {
		m.randomEvent()
		if err := m.step(); err != nil {
			return err
		}
	}
	m.lenient, m.silent, m.timeout, m.windowed = true, "", 0, nil
	if err := m.settle(); err != nil {
		return err
	}
	return m.runUntil(func() error {
		for _, cluster := range m.fleet() {
			for _, step := range m.latest().Steps {
				passed := m.record.Run.Steps[step.Name].Turns[cluster].Phase == TurnPassed
				if passed && slices.ContainsFunc(m.pinned(cluster), func(object string) bool { return slices.Contains(step.Components, object) }) {
					return fmt.Errorf("%s is still pinned after the revision has completed", cluster)
				}
			}
		}
		return nil
	})
}

func TestSimulatedChecksTrafficStepsAndWindowsKeepThePromises(t *testing.T) {
	const applications = 100
	seen := map[string]int{}
	for seed := range uint64(applications) {
		s := newSimulation(seed, seen)
		steps := []draftStep{{name: "first", clusters: s.some(s.fleet()), components: []string{"web", "worker"}, prune: s.oneIn(2), rollsBack: s.oneIn(2)}}
		if s.oneIn(2) {
			steps[0].components = []string{"web"}
			steps = append(steps, draftStep{name: "second", clusters: s.some(s.fleet()), components: []string{"worker"}, rollsBack: s.oneIn(2)})
		}
		m := withStages(s, steps...)
		m.percents, m.windowed = [][]int{{0, 10, 50}, {10}, {0, 50}}[s.IntN(3)], s.some(s.fleet())
		m.soak, m.timeout, m.maxFailures = time.Duration(s.IntN(3))*stageTick, time.Duration(s.IntN(3))*28*stageTick, s.IntN(4)/3
		m.publish()
		if err := m.run(); err != nil {
			record, _ := json.Marshal(s.record)
			t.Fatalf("seed %d, tick %d: %v\nrecord: %s\nroutes: %+v\ndraft: %+v", seed, s.tick, err, record, m.routes, s.draft)
		}
	}
	for _, event := range []string{
		"next stage", "traffic returned", "bypass", "rollback in a closed window", v1alpha1.ReasonTimedOut, v1alpha1.ReasonChecking,
		v1alpha1.ReasonCheckFailed, v1alpha1.ReasonShiftingTraffic, v1alpha1.ReasonTrafficReturned, v1alpha1.ReasonOutsideWindow,
	} {
		if seen[event] < applications/20 {
			t.Errorf("too few of %q for the simulation to show much: %v", event, seen)
		}
	}
}
