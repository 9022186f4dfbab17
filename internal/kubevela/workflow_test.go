package kubevela

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	oamv1alpha1 "github.com/kubevela/pkg/apis/oam/v1alpha1"
	workflowv1alpha1 "github.com/kubevela/workflow/api/v1alpha1"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/oam-dev/kubevela/pkg/oam"
)

func application(latest, publishVersion string, workflow *common.WorkflowStatus) *v1beta1.Application {
	app := &v1beta1.Application{Status: common.AppStatus{Workflow: workflow}}
	if latest != "" {
		app.Status.LatestRevision = &common.Revision{Name: latest}
	}
	if publishVersion != "" {
		app.Annotations = map[string]string{oam.AnnotationPublishVersion: publishVersion}
	}
	return app
}

func TestWorkflowIsCurrent(t *testing.T) {
	of := func(revision string) *common.WorkflowStatus { return &common.WorkflowStatus{AppRevision: revision} }
	cases := map[string]struct {
		reason string
		app    *v1beta1.Application
		want   bool
	}{
		"NoWorkflow":   {"The workflow has not begun.", application("shop-v1", "", nil), false},
		"NoRevision":   {"Two empty names are no match.", application("", "", of("")), false},
		"Latest":       {"The workflow is of the latest revision.", application("shop-v2", "", of("shop-v2")), true},
		"JustEdited":   {"The status is still the old revision's.", application("shop-v2", "", of("shop-v1")), false},
		"LongerNumber": {"Going back to v1 does not make v10 current.", application("shop-v1", "", of("shop-v10")), false},
		"Fingerprint":  {"Helm values add a suffix.", application("shop-v1", "", of("shop-v1-vf-0a1b")), true},
		"Pinned":       {"A publish version replaces the revision's name.", application("shop-v1", "one", of("one")), true},
		"Repinned":     {"A new publish version has not run yet.", application("shop-v1", "two", of("one")), false},
		"NewlyPinned":  {"The first publish version has not run yet.", application("shop-v1", "one", of("shop-v1")), false},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			if got := WorkflowIsCurrent(tc.app); got != tc.want {
				t.Errorf("%s\nwant %t, got %t", tc.reason, tc.want, got)
			}
		})
	}
}

func TestWorkflowSucceeded(t *testing.T) {
	cases := map[string]struct {
		reason string
		status common.WorkflowStatus
		want   bool
	}{
		"Succeeded":   {"The latest workflow succeeded.", common.WorkflowStatus{AppRevision: "shop-v2", Finished: true, Phase: "succeeded"}, true},
		"OldSuccess":  {"An earlier success must prune nothing.", common.WorkflowStatus{AppRevision: "shop-v1", Finished: true, Phase: "succeeded"}, false},
		"Failed":      {"A failed workflow is finished too.", common.WorkflowStatus{AppRevision: "shop-v2", Finished: true, Phase: "failed"}, false},
		"NotFinished": {"The phase alone is not enough.", common.WorkflowStatus{AppRevision: "shop-v2", Phase: "succeeded"}, false},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			if got := WorkflowSucceeded(application("shop-v2", "", &tc.status)); got != tc.want {
				t.Errorf("%s\nwant %t, got %t", tc.reason, tc.want, got)
			}
		})
	}
}

func TestSteps(t *testing.T) {
	type base = oamv1alpha1.WorkflowStepBase
	cases := map[string]struct {
		reason   string
		workflow *v1beta1.Workflow
		want     []string
	}{
		"NoWorkflow": {reason: "An Application need not have a workflow."},
		"Group": {
			reason: "Sub-steps follow their group.",
			workflow: &v1beta1.Workflow{Steps: []oamv1alpha1.WorkflowStep{
				{WorkflowStepBase: base{Name: "group"}, SubSteps: []base{{Name: "east"}, {Name: "west"}}},
				{WorkflowStepBase: base{Name: "last"}},
			}},
			want: []string{
				"group spec.workflow.steps[0]", "east spec.workflow.steps[0].subSteps[0]",
				"west spec.workflow.steps[0].subSteps[1]", "last spec.workflow.steps[1]",
			},
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			var got []string
			for _, step := range Steps(&v1beta1.Application{Spec: v1beta1.ApplicationSpec{Workflow: tc.workflow}}) {
				got = append(got, step.Name+" "+step.Path.String())
			}
			if diff := cmp.Diff(tc.want, got); diff != "" {
				t.Errorf("%s\n-want, +got:\n%s", tc.reason, diff)
			}
		})
	}
}

func TestCurrentStepStatuses(t *testing.T) {
	type status = workflowv1alpha1.StepStatus
	group, sub := status{Name: "group", Phase: "running"}, status{Name: "east", Phase: "succeeded"}
	first := &common.WorkflowStatus{AppRevision: "shop-v1", Steps: []workflowv1alpha1.WorkflowStepStatus{{StepStatus: group, SubStepsStatus: []status{sub}}}}
	cases := map[string]struct {
		reason string
		app    *v1beta1.Application
		want   map[string]status
	}{
		"Current":    {"Sub-steps are found by name too.", application("shop-v1", "", first), map[string]status{"group": group, "east": sub}},
		"JustEdited": {"The new revision has reached no step.", application("shop-v2", "", first), nil},
		"NotBegun":   {"There is no status yet.", application("shop-v1", "", nil), nil},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(tc.want, CurrentStepStatuses(tc.app)); diff != "" {
				t.Errorf("%s\n-want, +got:\n%s", tc.reason, diff)
			}
		})
	}
}
