package rollout

import (
	"context"
	"fmt"
	"slices"
	"time"

	workflowv1alpha1 "github.com/kubevela/workflow/api/v1alpha1"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/oam-dev/kubevela/pkg/oam"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/internal/kubevela"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

// rebuild returns a replacement for a lost record, with the earlier revisions that succeeded according to KubeVela.
func (r *Reconciler) rebuild(ctx context.Context, app *v1beta1.Application, state *appState, in rollout.Input) (rollout.Record, error) {
	var revisions v1beta1.ApplicationRevisionList
	if err := r.live.List(ctx, &revisions, client.InNamespace(app.Namespace), client.MatchingLabels{oam.LabelAppName: app.Name}); err != nil {
		return in.Record, fmt.Errorf("cannot list the Application's revisions: %w", err)
	}
	var completed []rollout.CompletedRevision
	for _, revision := range revisions.Items {
		run := revision.Status.Workflow
		if !revision.Status.Succeeded || run == nil || revision.Name == in.Latest.Name {
			continue
		}
		c := rollout.CompletedRevision{
			KeptRevision: rollout.KeptRevision{ID: revisionID(&revision)},
			Name:         revision.Name,
			At:           run.EndTime.Time,
		}
		for name, step := range kubevela.StepStatuses(run) {
			if step.Phase == workflowv1alpha1.WorkflowStepPhaseSucceeded {
				c.Steps = append(c.Steps, name)
			}
		}
		slices.Sort(c.Steps)
		if err := state.ledger.SaveRevision(ctx, c.ID, &revision); err != nil {
			return in.Record, err
		}
		completed = append(completed, c)
	}
	slices.SortFunc(completed, func(a, b rollout.CompletedRevision) int { return a.At.Compare(b.At) })
	record := in.Record.Rebuilt(in.Clusters, completed)
	// The time is higher than the lost sequence, so the precondition of an earlier request never holds again.
	record.Sequence = time.Now().Unix()
	return record, nil
}
