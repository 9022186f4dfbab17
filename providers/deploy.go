package providers

import (
	"context"

	providertypes "github.com/kubevela/workflow/pkg/providers/types"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// DeployParams are the parameters of Deploy.
type DeployParams struct {
	// Rollout is a ClusterSetRollout.
	Rollout Reference `json:"rollout"`
	// StepID is the ID of the step's current run. It is optional.
	StepID string `json:"stepID,omitempty"`
}

// Deploy is done when a rollout is complete on every cluster, and has failed
// when the rollout has stalled.
func (p *Provider) Deploy(ctx context.Context, params *providertypes.Params[DeployParams]) (*providertypes.Returns[Verdict], error) {
	var rollout v1alpha1.ClusterSetRollout
	if err := p.get(ctx, params.Params.Rollout, &rollout); err != nil {
		return nil, err
	}
	return returnVerdict(rolloutVerdict(&rollout, params.Params.StepID))
}

func rolloutVerdict(r *v1alpha1.ClusterSetRollout, stepID string) Verdict {
	ready := meta.FindStatusCondition(r.Status.Conditions, v1alpha1.ConditionReady)
	// KubeVela runs a revision's workflow again when a chart's valuesFrom changes, and calls the provider
	// before the controller has noticed.
	earlierRun := stepID != "" && r.Status.WorkflowStepID != "" && r.Status.WorkflowStepID != stepID
	if ready == nil || r.Status.ObservedGeneration != r.Generation || earlierRun {
		return Verdict{Message: "checking every cluster"}
	}
	// The rollout of a skipped step reports the health of its clusters. That is not a result for the step
	// if it runs later.
	skipped := r.Status.StartedAt == nil && (ready.Reason == v1alpha1.ReasonSkipped || ready.Reason == v1alpha1.ReasonClustersFailed)
	return Verdict{
		Done:    !skipped && ready.Status == metav1.ConditionTrue,
		Failed:  !skipped && meta.IsStatusConditionTrue(r.Status.Conditions, v1alpha1.ConditionStalled),
		Message: ready.Message,
	}
}
