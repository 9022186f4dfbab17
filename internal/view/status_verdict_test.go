package view

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	workflowv1alpha1 "github.com/kubevela/workflow/api/v1alpha1"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/condition"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/view/viewtest"
)

type rollouts = []v1alpha1.ClusterSetRollout

func ship(reason string) v1alpha1.ClusterSetRollout {
	return viewtest.Rollout("ship", "shop-v2", reason)
}

func more(reason string) v1alpha1.ClusterSetRollout {
	return viewtest.Rollout("more", "shop-v2", reason)
}

func with(r v1alpha1.ClusterSetRollout, change func(*v1alpha1.ClusterSetRollout)) v1alpha1.ClusterSetRollout {
	change(&r)
	return r
}

func ended(phase workflowv1alpha1.WorkflowRunPhase) func(*v1beta1.Application) {
	return func(app *v1beta1.Application) {
		run := app.Status.Workflow
		run.Phase, run.Finished, run.Terminated = phase, true, phase != workflowv1alpha1.WorkflowStateSucceeded
	}
}

func TestStateAndNextCommands(t *testing.T) {
	behind := func(r *v1alpha1.ClusterSetRollout) { r.Generation++ }
	gated := func(r *v1alpha1.ClusterSetRollout) {
		r.Status.Waves = []v1alpha1.WaveStatus{{Name: "staging"}, {Name: "eu", Unapproved: []string{"eu", "prod"}}, {Name: "us", Unapproved: []string{"us"}}}
	}
	succeeded := ended(workflowv1alpha1.WorkflowStateSucceeded)
	retry := []string{"flotilla retry shop -n default --revision shop-v2"}
	retryIs := func(p v1alpha1.Prospect) func(*v1alpha1.ClusterSetRollout) {
		return func(r *v1alpha1.ClusterSetRollout) {
			r.Status.Steering = &v1alpha1.SteeringStatus{ApplicationUID: "first", Retry: p}
		}
	}
	cases := map[string]struct {
		reason   string
		steps    []string
		app      func(*v1beta1.Application)
		rollouts rollouts
		want     State
		message  string
		next     []string
	}{
		"Ready":     {reason: "The workflow need not have ended.", rollouts: rollouts{ship("Healthy")}, want: Succeeded},
		"Tolerated": {reason: "Failures within maxFailures are a success.", rollouts: rollouts{ship("FailuresTolerated")}, want: Succeeded},
		"NoRollout": {reason: "The step has not created it yet.", want: InProgress},
		"NoStep":    {reason: "With no step to wait for, only the workflow's end decides.", steps: []string{}, want: InProgress},
		"NoStepEnded": {
			reason: "A workflow may succeed with no rollout.", steps: []string{}, app: succeeded, want: Succeeded, message: "no rollout",
		},
		"OldSuccess": {reason: "An old revision never decides.", rollouts: rollouts{viewtest.Rollout("ship", "shop-v1", "Healthy")}, want: InProgress},
		"OldFailure": {reason: "An old revision never decides.", rollouts: rollouts{viewtest.Rollout("ship", "shop-v1", "RolledBack")}, want: InProgress},
		"StaleSuccess": {
			reason: "The status describes the previous spec.", app: succeeded, rollouts: rollouts{with(ship("Healthy"), behind)}, want: InProgress,
		},
		"StaleFailure": {reason: "The status describes the previous spec.", rollouts: rollouts{with(ship("ClustersFailed"), behind)}, want: InProgress},
		"EditUndone": {
			reason: "The controller may have started the edit that was undone, without reporting it.", app: succeeded,
			rollouts: rollouts{with(ship("Healthy"), func(r *v1alpha1.ClusterSetRollout) { r.Status.ApplicationGeneration-- })}, want: InProgress,
		},
		"Leftover": {
			reason:   "A new Application of the same name starts again at revision 1.",
			rollouts: rollouts{with(ship("Healthy"), func(r *v1alpha1.ClusterSetRollout) { r.DeletionTimestamp = &metav1.Time{} })}, want: InProgress,
		},
		"JustEdited": {
			reason: "The latest revision is still the old one.", rollouts: rollouts{ship("ClustersFailed")}, want: InProgress,
			app: func(app *v1beta1.Application) { app.Generation++ },
		},
		"JustCreated": {
			reason: "There is no status at all.", want: InProgress,
			app: func(app *v1beta1.Application) { app.Status = common.AppStatus{} },
		},
		"Unparsed": {
			reason: "KubeVela marks an edit as observed even if it creates no revision for it.", rollouts: rollouts{ship("Healthy")}, want: InProgress, message: "no such definition",
			app: func(app *v1beta1.Application) {
				succeeded(app)
				app.Status.Phase = common.ApplicationRendering
				app.Status.Conditions = []condition.Condition{{Type: "Parsed", Status: "False", Message: "no such definition"}}
			},
		},
		"OldWorkflow": {
			reason: "The failure belongs to the previous revision.", want: InProgress,
			app: func(app *v1beta1.Application) {
				ended(workflowv1alpha1.WorkflowStateFailed)(app)
				app.Status.Workflow.AppRevision = "shop-v1"
			},
		},
		"SecondStep": {reason: "Every step counts.", steps: []string{"ship", "more"}, rollouts: rollouts{ship("Healthy")}, want: InProgress},
		"SkippedStep": {
			reason: "A skipped step is no failure.", steps: []string{"ship", "more"}, app: succeeded, rollouts: rollouts{ship("Healthy"), more("Skipped")}, want: Succeeded,
		},
		"AllSkipped": {reason: "Nothing was rolled out.", app: succeeded, rollouts: rollouts{ship("Skipped")}, want: Succeeded, message: "no rollout"},
		"SkippedAndBroken": {
			reason: "Skipping hides no broken cluster, and there is no turn to retry.", steps: []string{"ship", "more"}, app: succeeded, want: Failed, message: `"more"`,
			rollouts: rollouts{ship("Healthy"), with(more("ClustersFailed"), func(r *v1alpha1.ClusterSetRollout) { r.Status.StartedAt = nil })},
		},
		"SkippedUnseen": {
			reason: "Its clusters may be broken.", steps: []string{"ship", "more"}, app: succeeded,
			rollouts: rollouts{ship("Healthy"), viewtest.Rollout("more", "shop-v1", "Healthy")}, want: InProgress,
		},
		"NotReached": {
			reason: "It has neither failed nor completed.", steps: []string{"ship", "more"}, rollouts: rollouts{ship("Healthy"), more("Pending")},
			app: func(app *v1beta1.Application) { app.Status.Workflow.Suspend = true }, want: InProgress, message: "suspended", next: []string{"vela workflow resume shop -n default"},
		},
		"OnlyDeparted": {
			reason: "A rollout whose step was removed does not mean that the workflow has ended.", steps: []string{}, rollouts: rollouts{ship("Skipped")}, want: InProgress,
		},
		"Preflight":   {reason: "The cluster may be fixed.", rollouts: rollouts{ship("PreflightFailed")}, want: Failed, next: retry},
		"RecordLost":  {reason: "It waits for a person.", rollouts: rollouts{ship("RecordLost")}, want: InProgress, next: []string{"flotilla resume shop -n default"}},
		"RollingBack": {reason: "The watch lasts until the rollback has finished.", app: succeeded, rollouts: rollouts{ship("RollingBack")}, want: InProgress},
		"RolledBack":  {reason: "A rollback is a failure.", app: succeeded, rollouts: rollouts{ship("RolledBack")}, want: Failed, message: "RolledBack", next: retry},
		"Halted":      {reason: "A stall is a failure.", rollouts: rollouts{ship("ClustersFailed")}, want: Failed, next: retry},
		"Invalid":     {reason: "A retry cannot fix an invalid plan.", rollouts: rollouts{ship("InvalidPlan")}, want: Failed},
		"RetryRefused": {
			reason: "A retry that the controller would refuse is not suggested.", want: Failed,
			rollouts: rollouts{with(ship("RolledBack"), retryIs(v1alpha1.Prospect{Refusal: "the rollback is still in progress"}))},
		},
		"RetryDeferred": {
			reason: "A watch ends before KubeVela has ended the step, and a retry waits for that.", want: Failed, next: retry,
			rollouts: rollouts{with(ship("ClustersFailed"), retryIs(v1alpha1.Prospect{Refusal: "not yet", Deferred: true}))},
		},
		"OtherStepFailed": {
			reason: "The workflow's failure outweighs a ready rollout.", rollouts: rollouts{ship("Healthy")}, want: Failed, message: `step "smoke": 500`,
			app: func(app *v1beta1.Application) {
				ended(workflowv1alpha1.WorkflowStateFailed)(app)
				app.Status.Workflow.Steps = []workflowv1alpha1.WorkflowStepStatus{{
					StepStatus:     workflowv1alpha1.StepStatus{Name: "group", Phase: "failed"},
					SubStepsStatus: []workflowv1alpha1.StepStatus{{Name: "smoke", Phase: "failed", Message: "500"}},
				}}
			},
		},
		"NeverStarted": {
			reason: "KubeVela could not generate the steps.", want: Failed,
			app: func(app *v1beta1.Application) { app.Status.Phase = common.ApplicationWorkflowFailed },
		},
		"Terminated": {
			reason: "flotilla resume would not help.", app: ended(workflowv1alpha1.WorkflowStateTerminated),
			rollouts: rollouts{ship("Paused")}, want: Failed, message: "terminated",
		},
		"Deleting": {
			reason: "Deletion is a failure.", rollouts: rollouts{ship("Healthy")}, want: Failed,
			app: func(app *v1beta1.Application) { app.DeletionTimestamp = &metav1.Time{} },
		},
		"Paused": {reason: "A pause waits.", rollouts: rollouts{ship("Paused")}, want: InProgress, next: []string{"flotilla resume shop -n default"}},
		"Suspended": {
			reason: "Only vela resumes a workflow.", rollouts: rollouts{ship("Paused")}, want: InProgress, next: []string{"vela workflow resume shop -n default"},
			app: func(app *v1beta1.Application) { app.Status.Workflow.Suspend = true },
		},
		"Gate": {
			reason: "Approval is suggested only for the next wave.", rollouts: rollouts{with(ship("AwaitingApproval"), gated)}, want: InProgress,
			next: []string{"flotilla approve shop --set eu -n default --revision shop-v2", "flotilla approve shop --set prod -n default --revision shop-v2"},
		},
		"OutsideWindow": {
			reason: "The window opens by itself, so a bypass is not suggested.", rollouts: rollouts{ship("OutsideWindow")}, want: InProgress, message: "deployment window",
		},
		"TrafficReturned": {
			reason: "The step that halted decides, although an earlier step is no longer ready.", steps: []string{"ship", "more"},
			rollouts: rollouts{ship("TrafficReturned"), more("ClustersFailed")}, want: Failed, message: `"more"`, next: retry,
		},
		"TrafficReturnedAndRetried": {
			reason: "The earlier step's users are still on the old revision.", steps: []string{"ship", "more"}, app: succeeded,
			rollouts: rollouts{ship("TrafficReturned"), more("Healthy")}, want: InProgress,
		},
		"GateAhead": {reason: "Nothing waits for it yet.", rollouts: rollouts{with(ship("Progressing"), gated)}, want: InProgress},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			if c.steps == nil {
				c.steps = []string{"ship"}
			}
			app := viewtest.Application(c.steps...)
			if c.app != nil {
				c.app(app)
			}
			got := StatusOf(app, c.rollouts)
			if got.State != c.want || !strings.Contains(got.Message, c.message) {
				t.Errorf("%s\ngot %s: %s\nwant %s, saying %q", c.reason, got.State, got.Message, c.want, c.message)
			}
			if diff := cmp.Diff(c.next, got.Next, cmpopts.EquateEmpty()); diff != "" {
				t.Errorf("%s\nnext: -want +got:\n%s", c.reason, diff)
			}
		})
	}
}
