package rollout

import (
	"fmt"
	"maps"
	"slices"
)

// A stepRollout is the rollout of one step to its clusters, during one decision.
type stepRollout struct {
	*decision
	*Step
	revision *Revision
	// changes and observed are by cluster. They and turnDecision are empty until the step has started.
	changes  map[string]change
	observed map[string]clusterFacts
	turnDecision
	// preflights has the dry runs that the step is waiting for, by cluster.
	preflights map[string]Preflight
}

func (s *stepRollout) workflowStep() WorkflowStep { return s.Application.Workflow.Steps[s.Name] }

// laterSteps returns the rollouts of the steps that follow this one in the latest revision.
func (s *stepRollout) laterSteps() []*stepRollout { return s.steps[slices.Index(s.steps, s)+1:] }

// isLastGood reports whether this is the rollout of the last good revision, and not of a step of the latest.
func (s *stepRollout) isLastGood() bool { return s.lastGoodRollout == s }

// reached reports whether the workflow has reached the step. Nothing is deployed earlier, so a suspend step
// cannot be bypassed.
func (s *stepRollout) reached() bool {
	return s.workflowStep().Phase == StepRunning || s.workflowStep().Phase == StepSucceeded
}

// started reports whether the step has passed its checks, and begun to deploy.
func (s *stepRollout) started() bool {
	_, has := s.Record.Run.Steps[s.Name]
	return has
}

// skipped reports whether the workflow has skipped the step. Steps that KubeVela skips because another step
// failed do not count.
func (s *stepRollout) skipped() bool {
	workflow := s.Application.Workflow
	failed := anyValue(workflow.Steps, func(other WorkflowStep) bool { return other.Phase == StepFailed })
	return !s.started() && !s.reached() && (workflow.Succeeded || s.workflowStep().Phase == StepSkipped && !failed)
}

// invalidReason returns why the plan may change no cluster at all, or "". After the step has started, a
// problem with one cluster stops only that cluster.
func (s *stepRollout) invalidReason() string {
	if s.mayMissClusters() || len(s.Problems) > 0 && !s.started() {
		return s.Problems.Error()
	}
	for _, set := range slices.Sorted(maps.Keys(s.Record.Run.Sets)) {
		if _, exists := s.Latest.Sets[set]; !exists {
			return fmt.Sprintf("ClusterSet %q, which has overrides, was deleted; create it again, or change the Application", set)
		}
	}
	return ""
}

// holdReason returns why the step may start no more clusters, or "".
func (s *stepRollout) holdReason() string {
	if pause := s.pauseMessage(); pause != "" {
		return pause
	}
	state, steps := s.Record.Run.Steps[s.Name], s.Application.Workflow.Steps
	// If the rollout itself failed the step, its halt applies instead of a hold, because a halt lets clusters catch up.
	ownFailure := s.workflowStep().FailedByAction && (state.Halt != "" || state.Completed())
	// When a rolled-back revision is retried, a step that had succeeded deploys again, while the workflow is
	// at a later step.
	rerun := s.workflowStep().Phase == StepSucceeded && !state.Completed()
	for _, other := range s.steps {
		switch phase := steps[other.Name].Phase; {
		case other != s && !rerun:
		case phase == StepFailed && !ownFailure && !s.Application.Workflow.Finished:
			return "step " + other.Name + " has failed, and the workflow may still retry it"
		case phase == StepFailed && !ownFailure:
			return "the workflow has stopped; run " + s.retryCommand()
		case phase == StepSuspending:
			return "the workflow is suspended"
		}
	}
	if !s.reached() && !ownFailure {
		return "the workflow has not reached the step"
	}
	for _, earlier := range s.steps[:slices.Index(s.steps, s)] {
		if steps[earlier.Name].Phase == StepSucceeded && !s.Record.Run.Steps[earlier.Name].Completed() {
			return "waiting for step " + earlier.Name
		}
	}
	return ""
}

// advance decides whose turn it is.
func (s *stepRollout) advance() {
	if s.Disabled || !s.started() && !s.mayStart() {
		return
	}
	before := s.Record.Run.Steps[s.Name]
	s.changes, s.observed = map[string]change{}, map[string]clusterFacts{}
	for cluster := range s.Placements {
		s.observe(cluster, s.changeFor(cluster), before)
	}
	s.turnDecision = scheduleTurns(s.Schedule, before, s.observed, turnControls{
		// Until KubeVela has processed an edit, the Application's identity
		// may belong to that edit, and not to the latest revision.
		Held:            s.holdReason() != "" || s.Application.EditPending,
		Uncertain:       s.invalidReason() != "",
		OthersInFlight:  s.pruningInFlight(),
		Approved:        s.Record.Run.Approved,
		TrafficReturned: s.isHalted(),
		Promoted:        s.Record.Run.Promoted,
	}, s.Now)
	s.recordPassedInputs()
	s.recordChecked()
	s.recordChecks()
	s.Record.Run.Steps[s.Name] = s.StepProgress
}
