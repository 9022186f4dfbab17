package plan

import (
	"cmp"
	"slices"
	"time"

	oamv1alpha1 "github.com/kubevela/pkg/apis/oam/v1alpha1"
	workflowv1alpha1 "github.com/kubevela/workflow/api/v1alpha1"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"

	"github.com/flotilla-oam/flotilla/internal/plan/checkpolicy"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

// LeastTime returns how long the turn takes if everything is ready at once, every measurement passes, and there is an
// earlier revision to split the requests with.
func (t Turn) LeastTime() time.Duration {
	stage := func(percent int, wait time.Duration) time.Duration {
		for _, check := range t.Checks {
			if percent > 0 || check.HTTP != nil || check.Job != nil {
				wait = max(wait, checkpolicy.LeastTime(check))
			}
		}
		return wait
	}
	total := stage(allTraffic, durationOr(t.Step.Strategy.MinSuccessTime, 0))
	for _, percent := range t.Traffic.Percents {
		total += stage(percent, t.Traffic.Interval)
	}
	return total
}

// LeastWaveTime returns how long a wave takes if each cluster starts as soon as there is room. turns is keyed by cluster.
func LeastWaveTime(wave rollout.Wave, turns map[string]Turn) time.Duration {
	busyUntil := make([]time.Duration, max(1, min(wave.MaxConcurrency, len(wave.Clusters))))
	for _, cluster := range wave.Clusters {
		busyUntil[slices.Index(busyUntil, slices.Min(busyUntil))] += turns[cluster].LeastTime()
	}
	return slices.Max(busyUntil)
}

// TurnsIn returns the turns of the named step, by cluster.
func TurnsIn(outcomes []Outcome, step string) map[string]Turn {
	turns := map[string]Turn{}
	for _, outcome := range outcomes {
		for _, turn := range outcome.Turns {
			if turn.Step.Name == step {
				turns[outcome.Cluster.Name] = turn
			}
		}
	}
	return turns
}

// LeastWorkflowTime returns how long a workflow takes, given how long its steps take, by name. Steps that KubeVela runs
// in parallel overlap.
func LeastWorkflowTime(workflow *v1beta1.Workflow, steps map[string]time.Duration) time.Duration {
	mode := oamv1alpha1.WorkflowExecuteMode{}
	if workflow.Mode != nil {
		mode = *workflow.Mode
	}
	var total time.Duration
	ends := map[string]time.Duration{}
	startOf := func(step oamv1alpha1.WorkflowStepBase, inOrder bool, earliest, previousEnd time.Duration) time.Duration {
		if inOrder {
			earliest = previousEnd
		}
		for _, name := range step.DependsOn {
			earliest = max(earliest, ends[name])
		}
		return earliest
	}
	for _, step := range workflow.Steps {
		start := startOf(step.WorkflowStepBase, mode.Steps != workflowv1alpha1.WorkflowModeDAG, 0, total)
		end := start + steps[step.Name]
		for _, sub := range step.SubSteps {
			ends[sub.Name] = startOf(sub, cmp.Or(step.Mode, mode.SubSteps) == workflowv1alpha1.WorkflowModeStep, start, end) + steps[sub.Name]
			end = max(end, ends[sub.Name])
		}
		ends[step.Name], total = end, max(total, end)
	}
	return total
}
