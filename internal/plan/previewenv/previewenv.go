package previewenv

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	oamv1alpha1 "github.com/kubevela/pkg/apis/oam/v1alpha1"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
	"github.com/flotilla-oam/flotilla/internal/plan"
)

// A Result is the Application of a preview, without its expiry.
type Result struct {
	Spec v1beta1.ApplicationSpec
	// Namespaces lists the namespaces that it deploys to.
	Namespaces []string
	// LeftOut describes each step and component of the original that a developer might expect, and that it does not have.
	LeftOut []string
}

// Derive returns the Application that a preview runs. The paths of its problems are those of the original.
func Derive(preview *v1alpha1.PreviewEnvironment, inventory fleet.Inventory) (Result, input.Problems) {
	app := &v1beta1.Application{}
	app.Namespace, app.Name = preview.Namespace, preview.Name
	if problems := input.Decode(preview.Spec.Application.Raw, &app.Spec, field.NewPath("spec")); len(problems) > 0 {
		return Result{}, problems
	}
	nameSteps(app)
	model, visits, problems := imitate(app, inventory, preview.Spec.Like)
	if len(problems) > 0 {
		return Result{}, problems
	}
	d := derivation{original: app, target: fleet.Preview{
		Cluster:     v1alpha1.PreviewCluster(types.NamespacedName{Namespace: preview.Namespace, Name: preview.Name}),
		ClusterSets: model.Sets, Labels: model.Labels,
	}}
	visits = d.chooseComponents(d.chooseSteps(visits))
	if len(visits) == 0 {
		return Result{}, input.Problems{input.ProblemAt(field.NewPath("spec", "components"), "no component can run in a preview; add a workload")}
	}
	if problems := append(d.confineCharts(), d.setImages(preview.Spec.Images, visits)...); len(problems) > 0 {
		return Result{}, problems
	}
	d.keepPolicies(visits)
	d.Spec.Workflow = &v1beta1.Workflow{}
	for _, visit := range visits {
		d.addStep(visit)
	}
	return d.Result, nil
}

// A derivation is a Result that is being built.
type derivation struct {
	Result
	original *v1beta1.Application
	target   fleet.Preview
	// lacksObjects is set if a component of a kept step was left out, so that an override may match nothing.
	lacksObjects bool
}

func (d *derivation) leaveOut(format string, args ...any) {
	d.LeftOut = append(d.LeftOut, fmt.Sprintf(format, args...))
}

// gates are the steps whose absence a developer expects.
var gates = []string{kubevela.StepJoinCluster, "suspend", "step-group"}

// nameSteps names the steps that have no name, as KubeVela's webhook does.
func nameSteps(app *v1beta1.Application) {
	if app.Spec.Workflow == nil {
		return
	}
	for i := range app.Spec.Workflow.Steps {
		step := &app.Spec.Workflow.Steps[i]
		step.Name = cmp.Or(step.Name, fmt.Sprintf("step-%d", i))
		for j := range step.SubSteps {
			step.SubSteps[j].Name = cmp.Or(step.SubSteps[j].Name, fmt.Sprintf("step-%d-%d", i, j))
		}
	}
}

// chooseSteps drops the visits of conditional steps, which may be meant for a failure.
func (d *derivation) chooseSteps(visits []plan.Visit) []plan.Visit {
	deploying := plan.BuiltInStepNames(d.original)
	for _, step := range kubevela.Steps(d.original) {
		isOfStep := func(v plan.Visit) bool { return v.Step == step.Name }
		switch {
		case slices.ContainsFunc(visits, isOfStep) && d.isConditional(step):
			visits = slices.DeleteFunc(visits, isOfStep)
			d.leaveOut("step %q, which depends on an if", step.Name)
		case step.Type != kubevela.StepClusterSetDeploy && !slices.Contains(deploying, step.Name) && !slices.Contains(gates, step.Type):
			d.leaveOut("step %q, because a preview runs no step of type %s", step.Name, step.Type)
		}
	}
	return visits
}

// isConditional reports whether a step, or the group that it is in, has a condition.
func (d *derivation) isConditional(step kubevela.Step) bool {
	hasCondition := func(s oamv1alpha1.WorkflowStepBase) bool { return s.If != "" && s.If != "always" }
	return hasCondition(step.WorkflowStepBase) || slices.ContainsFunc(d.original.Spec.Workflow.Steps, func(group oamv1alpha1.WorkflowStep) bool {
		return hasCondition(group.WorkflowStepBase) && slices.ContainsFunc(group.SubSteps, func(sub oamv1alpha1.WorkflowStepBase) bool { return sub.Name == step.Name })
	})
}

// addStep adds a step that repeats a visit on the preview's cluster, with no rollout strategy and no checks.
func (d *derivation) addStep(visit plan.Visit) {
	var policies []string
	for _, namespace := range visit.Namespaces {
		policies = append(policies, d.topology(namespace))
	}
	for _, name := range visit.Policies {
		if slices.ContainsFunc(d.Spec.Policies, func(p v1beta1.AppPolicy) bool { return p.Name == name }) {
			policies = append(policies, name)
		}
	}
	if images := d.imagePolicy(visit); images != "" {
		policies = append(policies, images)
	}
	name := visit.Step
	// KubeVela's deploy-components makes one visit for each component.
	if slices.ContainsFunc(d.Spec.Workflow.Steps, func(s oamv1alpha1.WorkflowStep) bool { return s.Name == name }) {
		name += "-" + visit.Components[0]
	}
	d.Spec.Workflow.Steps = append(d.Spec.Workflow.Steps, oamv1alpha1.WorkflowStep{WorkflowStepBase: oamv1alpha1.WorkflowStepBase{
		Name: name, Type: kubevela.StepClusterSetDeploy,
		// Its developer cannot prune a namespace that an update leaves.
		Properties: properties(plan.StepSpec{Policies: policies, Components: visit.Components, Prune: true}),
	}})
}

func properties(value any) *runtime.RawExtension {
	raw, _ := json.Marshal(value) // The callers' types can always be encoded.
	return &runtime.RawExtension{Raw: raw}
}
