package rollout

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// step runs one tick, and returns an error if a promise was broken in it.
func (s *simulation) step() error {
	s.tick++
	s.runWorkflow()
	in := s.input()
	var given []byte
	if s.oneIn(30) {
		given, _ = json.Marshal(in)
	}
	result := Decide(s.partlyPlanned(in))
	if given != nil && !sameJSON(given, in) {
		return errors.New("the input has changed")
	}
	if s.stages != nil {
		if err := s.stages.checkDecision(in, result); err != nil {
			return err
		}
	}
	if err := checkMilestones(in.Record, result.Record); err != nil {
		return err
	}
	s.record, in.LastGood = result.Record, result.LastGood
	if s.oneIn(30) {
		s.crash() // The controller stops after it has stored the record, but before the inventories.
		return nil
	}
	for cluster, inventory := range result.Inventories {
		if err := s.checkInventoryChange(in, result, cluster); err != nil {
			return fmt.Errorf("%s: %w", cluster, err)
		}
		s.clusters[cluster].inventory = inventory
	}
	if err := errors.Join(s.checkRestartTurns(in, result), s.takeAnswers(result)); err != nil {
		return err
	}
	if result.ResumeWorkflow {
		s.app.Workflow.Finished = false
		maps.DeleteFunc(s.app.Workflow.Steps, func(_ string, step WorkflowStep) bool { return step.Phase == StepFailed })
	}
	if in.Latest != nil {
		for _, step := range in.Latest.Steps {
			s.statuses[step.Name] = result.Status(&v1alpha1.ClusterSetRollout{Spec: v1alpha1.ClusterSetRolloutSpec{Step: step.Name}})
		}
		if err := s.checkStatus(in); err != nil {
			return err
		}
	}
	for _, cluster := range s.fleet() {
		before := maps.Clone(s.clusters[cluster].objects)
		written, deleted := s.deliver(cluster, result.Orders[cluster])
		if err := errors.Join(s.checkWrites(in, cluster, written), s.checkDeletions(in, cluster, before, deleted),
			s.checkHotFix(cluster, before), s.checkRestarts(cluster, before)); err != nil {
			return fmt.Errorf("%s: %w", cluster, err)
		}
		if s.stages != nil {
			s.stages.measure(cluster, result.Orders[cluster])
			if err := s.stages.checkShares(cluster); err != nil {
				return fmt.Errorf("%s: %w", cluster, err)
			}
		}
	}
	if s.sleep != nil {
		return s.sleep.advance(in, result)
	}
	return nil
}

// checkInventoryChange checks that no change to an inventory begins during a pause, without approval, or
// beyond the concurrency limit.
func (s *simulation) checkInventoryChange(in Input, result Result, cluster string) error {
	before, after := in.Record.Run, result.Record.Run
	if in.Latest == nil || after.Rollback != nil {
		return nil
	}
	for _, existing := range in.Clusters[cluster].Inventory.Components {
		next, own := result.Inventories[cluster], in.Latest.Step(existing.Step)
		dropped := existing.Departed && !in.Latest.coversComponent(cluster, existing) && listsAny(IndexObjects(next.Dropped), existing)
		if dropped && !slices.Contains(after.Prune, cluster) && (own == nil || !own.Prune) && after.Completed {
			return fmt.Errorf("%s had departed, and was dropped though neither a person nor its step asked", existing.Name)
		}
	}
	if slices.Contains(after.Pruning, cluster) && !slices.Contains(before.Pruning, cluster) {
		s.seen["prune"]++
		from, _ := result.decision.departedFrom(cluster, in.Clusters[cluster].Inventory.Components[0])
		switch {
		case result.Record.paused() || !after.Completed:
			return errors.New("pruned during a pause, or before the revision had completed")
		case !slices.Contains(after.Prune, cluster) && !slices.ContainsFunc(in.Latest.Steps, func(step *Step) bool { return step.Prune }):
			return errors.New("pruned though nobody asked")
		case from == nil || len(in.Latest.Steps) > 1:
		case cluster == "d" && len(from.ApproveBefore) > 0 && len(after.Approved) == 0:
			return errors.New("pruned without approval")
		case from.Schedule.Limit > 0 && result.decision.pruningInFlight() > from.Schedule.Limit:
			return fmt.Errorf("%v are pruned at once", after.Pruning)
		}
	}
	for _, step := range in.Latest.Steps {
		state := after.Steps[step.Name]
		begins := state.Admits(cluster) && (before.Revision != after.Revision || !before.Steps[step.Name].Admits(cluster)) && !state.Turns[cluster].StartedAt.IsZero()
		switch {
		case !begins || !state.Turns[cluster].StartedAt.Equal(in.Now):
		case result.Record.paused():
			return errors.New("its turn began during a pause")
		case cluster == "d" && len(step.ApproveBefore) > 0 && len(after.Approved) == 0 && !state.Completed():
			return errors.New("its turn began without approval")
		}
	}
	return nil
}

// checkWrites checks that a cluster gets only what a valid, started step plans, or what the last good revision has.
func (s *simulation) checkWrites(in Input, cluster string, written []v1alpha1.ObjectReference) error {
	for _, ref := range written {
		gives := func(step *Step) bool {
			planned, _ := IndexObjects(step.Placements[cluster].Components).Get(ref)
			return planned.Digest == s.clusters[cluster].objects[ref].digest && len(step.Problems) == 0
		}
		reached := func(step *Step) bool {
			_, started := s.record.Run.Steps[step.Name]
			return gives(step) && started && !slices.Contains(s.skips, step.Name) && !s.record.hasRollback()
		}
		if in.Latest == nil || !slices.ContainsFunc(in.Latest.Steps, reached) && (in.LastGood == nil || !slices.ContainsFunc(in.LastGood.Steps, gives)) {
			return fmt.Errorf("%s was written, though no step that may deploy has it so", ref)
		}
	}
	return nil
}

// checkDeletions checks that an ordinary edit or a rollback deletes nothing that is still needed.
func (s *simulation) checkDeletions(in Input, cluster string, before map[v1alpha1.ObjectReference]liveObject, deleted []v1alpha1.ObjectReference) error {
	for _, ref := range deleted {
		run := s.record.Run
		switch {
		case in.Latest == nil:
		case IsProtected(ref):
			return fmt.Errorf("%s was deleted", ref)
		case run.Rollback != nil && IndexObjects(in.LastGood.placement(cluster).Components).Has(ref):
			return fmt.Errorf("the rollback deleted %s, which %s has", ref, in.LastGood.Name)
		case run.Rollback != nil && before[ref].createdUnder <= 1+slices.Index(s.revisions, s.revision(in.LastGood.Name)):
			return fmt.Errorf("the rollback deleted %s, which is no newer than %s", ref, in.LastGood.Name)
		case run.Rollback != nil:
			s.seen["deletion by a rollback"]++
		case !run.Completed || !s.app.Workflow.Succeeded:
			return fmt.Errorf("%s was deleted before the revision had completed", ref)
		case IndexObjects(in.Latest.placement(cluster).Components).Has(ref):
			return fmt.Errorf("%s was deleted, though the revision has it", ref)
		case !in.Latest.selects(cluster) && !slices.Contains(run.Pruning, cluster):
			return fmt.Errorf("%s was deleted from a departed cluster", ref)
		default:
			s.seen["deletion by an edit"]++
		}
	}
	return nil
}

// checkStatus checks that the status is true, and lists every cluster that has objects.
func (s *simulation) checkStatus(in Input) error {
	listed := map[string]bool{}
	for _, step := range in.Latest.Steps {
		status := s.statuses[step.Name]
		for _, c := range status.AllClusters() {
			listed[c.Name] = true
			s.seen[c.Reason]++
			if err := errors.Join(s.checkCluster(in, step, c), s.checkPausedStatus(in, step, c)); err != nil {
				return fmt.Errorf("step %s says %+v: %w", step.Name, c, err)
			}
		}
	}
	for name, c := range s.clusters {
		known := IndexObjects(c.inventory.Components, c.inventory.Dropped)
		for ref := range c.objects {
			if !listed[name] || !known.Has(ref) {
				return fmt.Errorf("%s has %s, but it is not listed in the status or in its inventory", name, ref)
			}
		}
	}
	return nil
}

func (s *simulation) checkCluster(in Input, step *Step, c v1alpha1.ClusterStatus) error {
	if s.stages != nil {
		if err := s.stages.checkComplete(step, c); err != nil {
			return err
		}
	}
	for _, retained := range c.Retained {
		if !s.record.hasRollback() && IndexObjects(in.Latest.placement(c.Name).Components).Has(retained.ObjectReference) {
			return fmt.Errorf("it offers to delete %s, which the revision has", retained.ObjectReference)
		}
	}
	if c.Revision == "" && c.Reason != v1alpha1.ReasonHealthy || !step.selects(c.Name) {
		return nil
	}
	var planned []v1alpha1.InventoryComponent
	switch _, started := s.record.Run.Steps[step.Name]; {
	case s.record.hasRollback() && c.Reason == v1alpha1.ReasonRolledBack && c.Revision == in.LastGood.Name:
		planned = in.LastGood.placement(c.Name).Components
	case !s.record.hasRollback() && started && (c.Revision == in.Latest.Name || c.Reason == v1alpha1.ReasonHealthy):
		planned = slices.DeleteFunc(slices.Clone(step.Placements[c.Name].Components), func(p v1alpha1.InventoryComponent) bool {
			return c.Components[p.Name] == "" // A later step reports on it.
		})
	}
	for _, component := range planned {
		for _, o := range component.Objects {
			if s.clusters[c.Name].objects[o.ObjectReference].digest != o.Digest {
				return fmt.Errorf("%s is not as that revision has it", o.ObjectReference)
			}
			asleep := c.Components[component.Name] == v1alpha1.ComponentAsleep
			if c.State == v1alpha1.ClusterComplete && !asleep && (!s.ready(c.Name, o) || s.tick < s.clusters[c.Name].downUntil) {
				return fmt.Errorf("%s is not ready", o.ObjectReference)
			}
		}
	}
	return nil
}

// settle publishes a valid revision, and expects every selected cluster to end with only that revision and
// its retained objects.
func (s *simulation) settle() error {
	s.draft.broken = ""
	for i := range s.draft.steps {
		s.draft.steps[i].skip, s.draft.steps[i].invalid = false, false
	}
	s.app.Requests = nil
	for _, c := range s.clusters {
		c.downUntil = 0
	}
	s.publish()
	s.request(v1alpha1.ActionResume)
	s.request(v1alpha1.ActionApprove)
	for _, name := range s.fleet() {
		c := s.clusters[name]
		if _, paused := s.record.PausedClusters[name]; paused || c.pauseConfirmed {
			c.pauseConfirmed = false
			s.send(v1alpha1.RolloutRequestSpec{Action: v1alpha1.ActionResume, Cluster: name})
		}
	}
	return s.runUntil(func() error {
		if !s.record.Run.Completed {
			// The deadline is short, and delivery unreliable.
			if s.app.Workflow.Finished && !s.app.Workflow.Succeeded && len(s.app.Requests) == 0 {
				s.request(v1alpha1.ActionRetry)
			}
			return errors.New("the revision has not completed")
		}
		for name, c := range s.clusters {
			planned := IndexObjects(s.latest().placement(name).Components)
			departed := IndexObjects(Cluster{Inventory: c.inventory}.componentsWhere(func(existing v1alpha1.InventoryComponent) bool { return existing.Departed }))
			for ref := range c.objects {
				if s.latest().selects(name) && !planned.Has(ref) && !IsProtected(ref) && !departed.Has(ref) {
					return fmt.Errorf("%s still has %s", name, ref)
				}
			}
		}
		return nil
	})
}

func (s *simulation) runUntil(done func() error) (err error) {
	for range s.patience {
		if err := s.step(); err != nil {
			return err
		}
		if err = done(); err == nil {
			break
		}
	}
	return err
}

func (s *simulation) run() error {
	for range 150 {
		s.randomEvent()
		if err := s.step(); err != nil {
			return err
		}
	}
	if s.oneIn(2) {
		if err := s.settle(); err != nil {
			return err
		}
	}
	s.app.Deleting = true
	return s.runUntil(func() error {
		for name, c := range s.clusters {
			if len(c.objects) > 0 || !c.inventory.Empty() {
				return fmt.Errorf("after the deletion %s still has %v", name, c.objects)
			}
		}
		return nil
	})
}

func TestSimulatedApplicationsKeepThePromises(t *testing.T) {
	const applications = 400
	seen := map[string]int{}
	for seed := range uint64(applications) {
		s := newSimulation(seed, seen)
		if err := s.run(); err != nil {
			record, _ := json.Marshal(s.record.Run)
			t.Fatalf("seed %d, tick %d: %v\nrun: %s\nworkflow: %+v\ndraft: %+v", seed, s.tick, err, record, s.app.Workflow, s.draft)
		}
	}
	for _, event := range []string{
		"prune", "deletion by an edit", "deletion by a rollback", v1alpha1.ReasonRolledBack, v1alpha1.ReasonDeparted, v1alpha1.ReasonSkipped,
		v1alpha1.ReasonAwaitingApproval, v1alpha1.ReasonPaused, v1alpha1.ReasonUnreachable, v1alpha1.ReasonDeadlineExceeded,
		"manual fix", v1alpha1.ReasonClusterPaused, "rollback to a named revision", "restart", v1alpha1.ReasonRestartFailed, "recreated cluster",
	} {
		if seen[event] < applications/20 {
			t.Errorf("too few of %q for the simulation to show much: %v", event, seen)
		}
	}
}

func sameJSON(encoded []byte, value any) bool {
	again, _ := json.Marshal(value)
	return string(again) == string(encoded)
}
