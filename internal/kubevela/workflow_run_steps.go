package kubevela

import (
	"slices"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	velastep "github.com/oam-dev/kubevela/pkg/workflow/step"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// RunSteps returns the steps that KubeVela would run, in dependency order. If the Application has no
// workflow, these are the steps that KubeVela generates.
func RunSteps(app *v1beta1.Application) []Step {
	if steps := Steps(app); len(steps) > 0 || app.Spec.Workflow != nil && app.Spec.Workflow.Ref != "" {
		return inDependencyOrder(app, steps)
	}
	generated, err := velastep.NewChainWorkflowStepGenerator(
		&velastep.DeployWorkflowStepGenerator{}, &velastep.Deploy2EnvWorkflowStepGenerator{}, &velastep.ApplyComponentWorkflowStepGenerator{},
	).Generate(app, nil)
	if err != nil {
		// Only a malformed env-binding policy causes this error. The code that reads the returned step
		// reports the problem.
		step := Step{Path: field.NewPath("spec")}
		step.Name, step.Type = "deploy", "deploy2env"
		return []Step{step}
	}
	steps := make([]Step, len(generated))
	for i, step := range generated {
		steps[i] = Step{WorkflowStepBase: step.WorkflowStepBase, Path: field.NewPath("spec")}
	}
	return steps
}

// inDependencyOrder keeps the written order wherever dependsOn allows it.
func inDependencyOrder(app *v1beta1.Application, steps []Step) []Step {
	// A group ends after its sub-steps, and they start after what the group depends on.
	after := map[string][]string{}
	for _, step := range app.Spec.Workflow.Steps {
		after[step.Name] = append(after[step.Name], step.DependsOn...)
		for _, sub := range step.SubSteps {
			after[step.Name] = append(after[step.Name], sub.Name)
			after[sub.Name] = slices.Concat(step.DependsOn, sub.DependsOn)
		}
	}
	var ordered []Step
	visited := make([]bool, len(steps))
	var visit func(i int)
	visit = func(i int) {
		if i < 0 || visited[i] {
			return
		}
		visited[i] = true
		for _, name := range after[steps[i].Name] {
			if name != "" {
				visit(slices.IndexFunc(steps, func(other Step) bool { return other.Name == name }))
			}
		}
		ordered = append(ordered, steps[i])
	}
	for i := range steps {
		visit(i)
	}
	return ordered
}
