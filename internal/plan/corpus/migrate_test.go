package corpus

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	oamv1alpha1 "github.com/kubevela/pkg/apis/oam/v1alpha1"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	velav1alpha1 "github.com/oam-dev/kubevela/apis/core.oam.dev/v1alpha1"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	velatypes "github.com/oam-dev/kubevela/apis/types"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
	"github.com/flotilla-oam/flotilla/internal/plan"
)

// A migration makes the edits that the manual lists for moving to clusterset-deploy. It
// changes steps and policies, but no component.
type migration struct {
	run *builtInRun
	app *v1beta1.Application
}

func migrate(run *builtInRun) *v1beta1.Application {
	m := migration{run, run.app.DeepCopy()}
	m.app.Status = common.AppStatus{}
	// These include what Policy and Workflow objects hold, and the steps that KubeVela generates.
	m.app.Spec.Policies = slices.DeleteFunc(slices.Clone(run.file.Policies), func(p v1beta1.AppPolicy) bool { return p.Type == velav1alpha1.EnvBindingPolicyType })
	steps := run.file.WorkflowSteps
	if len(kubevela.Steps(run.app)) == 0 && (run.app.Spec.Workflow == nil || run.app.Spec.Workflow.Ref == "") && steps[0].Type == "apply-component" {
		steps = []oamv1alpha1.WorkflowStep{{WorkflowStepBase: oamv1alpha1.WorkflowStepBase{Name: "deploy", Type: "apply-application"}}}
	}
	m.app.Spec.Workflow = &v1beta1.Workflow{Mode: run.file.WorkflowMode}
	for _, step := range steps {
		var subSteps []oamv1alpha1.WorkflowStepBase
		for _, sub := range step.SubSteps {
			subSteps = append(subSteps, m.steps(sub)...)
		}
		for _, migrated := range m.steps(step.WorkflowStepBase) {
			m.app.Spec.Workflow.Steps = append(m.app.Spec.Workflow.Steps, oamv1alpha1.WorkflowStep{WorkflowStepBase: migrated, Mode: step.Mode, SubSteps: subSteps})
		}
	}
	return m.app
}

func (m migration) steps(step oamv1alpha1.WorkflowStepBase) []oamv1alpha1.WorkflowStepBase {
	if step.Type != "deploy-components" {
		return []oamv1alpha1.WorkflowStepBase{m.step(step)}
	}
	var steps []oamv1alpha1.WorkflowStepBase
	for _, entry := range read[stepProperties](step.Properties).Components {
		spec := plan.StepSpec{Policies: entry.Policies, Components: []string{entry.Name}}
		steps = append(steps, oamv1alpha1.WorkflowStepBase{Name: step.Name + "-" + entry.Name, Type: kubevela.StepClusterSetDeploy, Properties: raw(spec)})
	}
	return steps
}

// step converts one step. It leaves out the suspend step that replaces auto: false, because that changes no object.
func (m migration) step(step oamv1alpha1.WorkflowStepBase) oamv1alpha1.WorkflowStepBase {
	p := read[stepProperties](step.Properties)
	var spec plan.StepSpec
	switch step.Type {
	case "deploy":
		spec.Policies = p.Policies
		if !slices.ContainsFunc(m.app.Spec.Policies, func(policy v1beta1.AppPolicy) bool {
			return policy.Type == velav1alpha1.TopologyPolicyType && slices.Contains(p.Policies, policy.Name)
		}) {
			spec.Policies = append(spec.Policies, m.topology("", ""))
		}
		if p.IgnoreTerraformComponent == nil || *p.IgnoreTerraformComponent {
			spec.Components = m.allExcept(m.terraformComponents())
		}
	case "deploy2env":
		env, _ := m.run.env(p) // KubeVela's run has already found this env.
		var cluster, namespace string
		if selector := env.Placement.ClusterSelector; selector != nil {
			cluster = selector.Name
		}
		if selector := env.Placement.NamespaceSelector; selector != nil {
			namespace = selector.Name
		}
		override := map[string]any{"components": env.Patch.Components}
		if env.Selector != nil {
			override["selector"] = env.Selector.Components
		}
		spec.Policies = []string{m.topology(cluster, namespace), addPolicy(m.app, velav1alpha1.OverridePolicyType, override)}
	case "deploy2runtime":
		where := map[string]any{"clusterSelector": map[string]any{}}
		if p.Clusters != nil {
			where = map[string]any{"clusters": p.Clusters}
		}
		spec.Policies = []string{addPolicy(m.app, plan.TypeTopology, where)}
	case "apply-component":
		spec.Policies, spec.Components = []string{m.topology(p.Cluster, p.Namespace)}, []string{p.Component}
	case "apply-application", "apply-application-in-parallel", "apply-remaining":
		spec.Policies, spec.Components = []string{m.topology("", "")}, m.allExcept(p.Exceptions)
	default:
		return step
	}
	step.Type, step.Properties = kubevela.StepClusterSetDeploy, raw(spec)
	return step
}

func (m migration) topology(cluster, namespace string) string {
	placement := velav1alpha1.Placement{Clusters: []string{cmp.Or(cluster, fleet.Hub)}}
	return addPolicy(m.app, velav1alpha1.TopologyPolicyType, velav1alpha1.TopologyPolicySpec{Placement: placement, Namespace: namespace})
}

func (m migration) terraformComponents() []string {
	var names []string
	for _, c := range m.run.file.ParsedComponents {
		if c.CapabilityCategory == velatypes.TerraformCategory {
			names = append(names, c.Name)
		}
	}
	return names
}

// allExcept returns the names of all other components. Without exceptions it returns nil, which means all.
func (m migration) allExcept(exceptions []string) []string {
	var names []string
	for _, c := range m.app.Spec.Components {
		if len(exceptions) > 0 && !slices.Contains(exceptions, c.Name) {
			names = append(names, c.Name)
		}
	}
	return names
}

// addPolicy returns the name that it gives the policy.
func addPolicy(app *v1beta1.Application, kind string, properties any) string {
	name := fmt.Sprintf("added-%d", len(app.Spec.Policies))
	app.Spec.Policies = append(app.Spec.Policies, v1beta1.AppPolicy{Name: name, Type: kind, Properties: raw(properties)})
	return name
}

// raw encodes plain data, which cannot fail.
func raw(value any) *runtime.RawExtension {
	data, _ := json.Marshal(value)
	return &runtime.RawExtension{Raw: data}
}
