package providers

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	oamv1alpha1 "github.com/kubevela/pkg/apis/oam/v1alpha1"
	workflowv1alpha1 "github.com/kubevela/workflow/api/v1alpha1"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/internal/kubevela"
)

// runningSteps returns an Application at shop-v2, with some of its steps running.
func runningSteps(names ...string) *v1beta1.Application {
	step := func(name, stepType, properties string) oamv1alpha1.WorkflowStep {
		return oamv1alpha1.WorkflowStep{WorkflowStepBase: oamv1alpha1.WorkflowStepBase{
			Name: name, Type: stepType, Properties: &runtime.RawExtension{Raw: []byte(properties)},
		}}
	}
	app := &v1beta1.Application{
		Spec: v1beta1.ApplicationSpec{Workflow: &v1beta1.Workflow{Steps: []oamv1alpha1.WorkflowStep{
			step("create", kubevela.StepJoinCluster, `{"components": ["a", "b"]}`),
			step("attach", kubevela.StepJoinCluster, `{"name": "edge"}`),
			step("garbled", kubevela.StepJoinCluster, `{"name": "edge", "components": 1}`),
			step("staging", kubevela.StepClusterSetDeploy, `{}`),
			step("prod", kubevela.StepClusterSetDeploy, `{}`),
			step("notify", "webhook", `{}`),
		}}},
		Status: common.AppStatus{LatestRevision: &common.Revision{Name: "shop-v2"}, Workflow: &common.WorkflowStatus{AppRevision: "shop-v2"}},
	}
	for _, name := range names {
		app.Status.Workflow.Steps = append(app.Status.Workflow.Steps, workflowv1alpha1.WorkflowStepStatus{
			StepStatus: workflowv1alpha1.StepStatus{Name: name, ID: "id-" + name, Phase: workflowv1alpha1.WorkflowStepPhaseRunning},
		})
	}
	return app
}

func TestReasonToWake(t *testing.T) {
	type objects = []client.Object
	const ended = "the wait has ended for step "
	cases := map[string]struct {
		reason  string
		running []string
		applied objects
		want    string
	}{
		"RolloutReady":   {"A finished rollout ends the wait.", []string{"prod"}, objects{rollout("prod", "shop-v2", "Ready")}, ended + "prod (id-prod)"},
		"RolloutStalled": {"A failed rollout ends the wait.", []string{"prod"}, objects{rollout("prod", "shop-v2", "Stalled")}, ended + "prod (id-prod)"},
		"RolloutBusy":    {"Progress wakes nobody.", []string{"prod"}, objects{rollout("prod", "shop-v2", "")}, ""},
		"OldRevision":    {"The one wake is not spent on the last revision's rollout.", []string{"prod"}, objects{rollout("prod", "shop-v1", "Ready")}, ""},
		"OtherStep":      {"The rollout of a step that is not waiting wakes nobody.", []string{"prod"}, objects{rollout("staging", "shop-v2", "Ready")}, ""},
		"ForeignStep":    {"Only Flotilla's steps are woken.", []string{"notify"}, objects{rollout("notify", "shop-v2", "Ready")}, ""},
		"AllJoined":      {"Other steps' clusters are not waited for.", []string{"create"}, objects{ready("a"), ready("b"), installing("c")}, ended + "create (id-create)"},
		"OneJoining":     {"A join waits for all of its clusters.", []string{"create"}, objects{ready("a"), installing("b")}, ""},
		"OneUnseen":      {"That includes one that is missing from the cache.", []string{"create"}, objects{ready("a")}, ""},
		"NoneSeen":       {"No clusters are not all clusters.", []string{"attach"}, nil, ""},
		"Garbled":        {"A step that cannot be read is left to KubeVela.", []string{"garbled"}, objects{joined()}, ""},
		"TwoSteps": {
			"A second step's end changes the reason, and so wakes again.",
			[]string{"attach", "prod"}, objects{joined(), rollout("prod", "shop-v2", "Ready")}, ended + "attach (id-attach), prod (id-prod)",
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(tc.want, reasonToWake(runningSteps(tc.running...), tc.applied)); diff != "" {
				t.Errorf("%s\n-want, +got:\n%s", tc.reason, diff)
			}
		})
	}
}
