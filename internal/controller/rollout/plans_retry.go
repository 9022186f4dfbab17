package rollout

import (
	"slices"

	"github.com/flotilla-oam/flotilla/internal/rollout"
)

// retryFailedReads starts the failing background reads again at once. A retry request does that for charts and CRDs.
// Reaching another workflow step does it for CRDs, because the previous step may have installed one.
func (p *plans) retryFailedReads(retryRequested bool, workflow rollout.Workflow) {
	reachedAnotherStep := len(workflow.Steps) > p.stepsReached && !workflow.Finished
	p.stepsReached = len(workflow.Steps)
	if retryRequested {
		p.eachCharts((*revisionCharts).forgetFailures)
	}
	if retryRequested || reachedAnotherStep {
		p.each(func(r *preparedRevision) { r.crds.forgetFailures() })
	}
}

// resumeAfterFetch returns a record that resumes the workflow, if a step failed only because a chart or a CRD
// was missing, and that has since arrived.
func (p *plans) resumeAfterFetch(in rollout.Input) rollout.Record {
	record := in.Record
	if in.Latest == nil || !p.newest.recovered() || record.Run.Revision != in.Latest.ID || record.Run.Rollback != nil {
		return record
	}
	for _, s := range in.Latest.Steps {
		step := in.Application.Workflow.Steps[s.Name]
		_, started := record.Run.Steps[s.Name]
		failedBeforeStart := step.Phase == rollout.StepFailed && step.FailedByAction && !started
		validNow := len(s.Problems) == 0 && len(record.Run.Refused[s.Name]) == 0
		if failedBeforeStart && validNow && !slices.Contains(record.Run.StepsToResume, step.ID) {
			record.Run.StepsToResume = append(slices.Clip(record.Run.StepsToResume), step.ID)
		}
	}
	return record
}

// recovered reports whether a chart or a CRD has arrived after its absence failed the plan.
func (r *preparedRevision) recovered() bool {
	return r.crds.recovered || r.charts != nil && r.charts.hasRecovered()
}

func (c *revisionCharts) hasRecovered() bool { return c.fetchFailed && c.sources != nil }
