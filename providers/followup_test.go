package providers

import (
	"testing"

	xpv1 "github.com/crossplane/crossplane-runtime/apis/common/v1"
	"github.com/google/go-cmp/cmp"
	workflowv1alpha1 "github.com/kubevela/workflow/api/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/fleet"
)

func TestUpdateAfterJoins(t *testing.T) {
	type objects = []client.Object
	const (
		failed, succeeded = workflowv1alpha1.WorkflowStepPhaseFailed, workflowv1alpha1.WorkflowStepPhaseSucceeded
		nothing, resumed  = "no change", "resumed"
	)
	gaveUp := fleet.WithRetryAdvice("no such name", "edge")
	expiring := joined(xpv1.Condition{Type: v1alpha1.ConditionCredentialsExpiring, Message: "soon"})
	cases := map[string]struct {
		reason, step string
		phase        workflowv1alpha1.WorkflowStepPhase
		message      string
		applied      objects
		want         string
	}{
		"Retried":       {"A join that now works resumes its step.", "attach", failed, gaveUp, objects{joined()}, resumed},
		"VClusters":     {"Ready vClusters resume their step.", "create", failed, gaveUp, objects{ready("a"), ready("b")}, resumed},
		"NotYetUsable":  {"The step stays failed until it can succeed.", "create", failed, gaveUp, objects{ready("a"), installing("b")}, nothing},
		"TimedOut":      {"A timeout is final.", "attach", failed, "not usable within the timeout", objects{joined()}, nothing},
		"Expiring":      {"The step warns of its cluster's credentials.", "attach", succeeded, "", objects{expiring}, "says soon"},
		"AlreadyWarned": {"It does so once.", "attach", succeeded, "soon", objects{expiring}, nothing},
		"Renewed":       {"The warning is removed after a renewal.", "attach", succeeded, "soon", objects{joined()}, "says "},
		"OtherCluster":  {"Another step's cluster is not its concern.", "create", succeeded, "", objects{expiring}, nothing},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			app := runningSteps(tc.step)
			status := app.Status.Workflow
			status.Finished, status.Steps[0].Phase, status.Steps[0].Message = true, tc.phase, tc.message
			got := nothing
			if change := updateAfterJoins(app, endedJoins(app), tc.applied); change != nil {
				change(app)
				if got = resumed; status.Finished {
					got = "says " + status.Steps[0].Message
				}
			}
			if diff := cmp.Diff(tc.want, got); diff != "" {
				t.Errorf("%s\n-want, +got:\n%s", tc.reason, diff)
			}
		})
	}
}
