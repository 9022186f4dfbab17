package plan

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	velav1alpha1 "github.com/oam-dev/kubevela/apis/core.oam.dev/v1alpha1"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
)

// This file refuses settings that would have no effect. Most are left over from KubeVela's built-in steps.

// ignoredPolicyFixes holds the policy types that change what is deployed, each with the
// advice to give if no step uses such a policy.
var ignoredPolicyFixes = map[string]string{
	velav1alpha1.EnvBindingPolicyType:  "write each env's placement as a topology policy, and its patch and selector as an override policy",
	velav1alpha1.ReplicationPolicyType: "list it in a step's policies, or remove it",
}

// deployProperties are the properties of KubeVela's deploy step that clusterset-deploy does not have.
var deployProperties = map[string]struct {
	// harmless is the value, as JSON, that asks for what clusterset-deploy does anyway.
	harmless, fix string
}{
	"auto":                     {"true", "to wait for approval, list ClusterSets in rolloutStrategy.approveBefore, or put a suspend step before this one"},
	"parallelism":              {"", "remove it, and set rolloutStrategy.maxConcurrency to limit how many clusters change at a time"},
	"ignoreTerraformComponent": {"false", "it deploys Terraform components too, so list the others in components"},
}

// withoutDeployProperties removes the deployProperties from a step's properties. It
// refuses any whose value would make a difference.
func (s *Step) withoutDeployProperties(properties []byte) []byte {
	var fields map[string]json.RawMessage
	if json.Unmarshal(properties, &fields) != nil {
		return properties // The caller's decoding reports the error.
	}
	for _, name := range slices.Sorted(maps.Keys(deployProperties)) {
		if value, given := fields[name]; given && string(value) != deployProperties[name].harmless {
			s.refuse(s.path.Child(name), "%s is a property of KubeVela's deploy step, and not of clusterset-deploy; %s", name, deployProperties[name].fix)
		}
		delete(fields, name)
	}
	rest, _ := json.Marshal(fields) // Decoded JSON can always be encoded.
	return rest
}

// CheckIgnored refuses a clusterset-deploy step that the controller would not see. In an
// Application with clusterset-deploy steps, it also refuses policies, inputs and outputs that
// only KubeVela's built-in steps would use.
func CheckIgnored(app *v1beta1.Application) input.Problems {
	var problems input.Problems
	var planned bool
	for _, step := range kubevela.Steps(app) {
		if planned = planned || step.Type == kubevela.StepClusterSetDeploy; strings.HasPrefix(step.Type, kubevela.StepClusterSetDeploy+"@") {
			problems = append(problems, input.ProblemAt(step.Path.Child("type"), "clusterset-deploy has the version of the controller, and a pinned step would never start; remove the version"))
		}
	}
	if !planned {
		return problems
	}
	return slices.Concat(problems, checkIgnoredPolicies(app), checkInputsAndOutputs(app))
}

func checkIgnoredPolicies(app *v1beta1.Application) input.Problems {
	var problems input.Problems
	for i, p := range app.Spec.Policies {
		fix := ignoredPolicyFixes[p.Type]
		if fix == "" || len(unknownSteps(app)) > 0 { // A step of an unknown type may read any policy.
			continue
		}
		if !slices.ContainsFunc(everyStep(app), func(s *Step) bool { return slices.Contains(s.policies, p.Name) }) {
			problems = append(problems, input.ProblemAt(field.NewPath("spec", "policies").Index(i),
				"policy %q would be ignored, because no step uses it; %s", p.Name, fix))
		}
	}
	return problems
}

// checkInputsAndOutputs refuses a value that is passed between a workflow step and a component of a clusterset-deploy
// step. Only apply-component passes such values, so the receiver would wait forever.
func checkInputsAndOutputs(app *v1beta1.Application) input.Problems {
	stepOutputs, componentOutputs := map[string]string{}, map[string]string{}
	for _, step := range kubevela.Steps(app) {
		for _, output := range step.Outputs {
			stepOutputs[output.Name] = step.Name
		}
	}
	for _, c := range app.Spec.Components {
		for _, output := range c.Outputs {
			componentOutputs[output.Name] = c.Name
		}
	}
	deployedBy := func(steps []*Step, component string) bool {
		return slices.ContainsFunc(steps, func(s *Step) bool { return slices.Contains(s.Components(), component) })
	}
	var problems input.Problems
	for i, c := range app.Spec.Components {
		for j, in := range c.Inputs {
			if step := stepOutputs[in.From]; step != "" && componentOutputs[in.From] == "" && deployedBy(Steps(app), c.Name) {
				problems = append(problems, input.ProblemAt(field.NewPath("spec", "components").Index(i).Child("inputs").Index(j),
					"clusterset-deploy cannot give component %q the output %q of step %q; write the value in its properties, or deploy it with an apply-component step", c.Name, in.From, step))
			}
		}
	}
	for _, step := range kubevela.Steps(app) {
		for j, in := range step.Inputs {
			if c := componentOutputs[in.From]; c != "" && stepOutputs[in.From] == "" && deployedBy(Steps(app), c) && !deployedBy(builtInSteps(app), c) {
				problems = append(problems, input.ProblemAt(step.Path.Child("inputs").Index(j),
					"clusterset-deploy cannot give step %q the output %q of component %q; read the object with a read-object step, or deploy the component with an apply-component step", step.Name, in.From, c))
			}
		}
	}
	return problems
}

// checkUnusedPolicies refuses a Flotilla policy that no step lists. The addon's admission policy does the same on the
// hub; this check also works offline.
func checkUnusedPolicies(app *v1beta1.Application, planners []*Planner) input.Problems {
	var problems input.Problems
	for i, policy := range app.Spec.Policies {
		used := slices.ContainsFunc(planners, func(p *Planner) bool { return p.unreadable || slices.Contains(p.policies, policy.Name) })
		if !used && slices.Contains(PolicyTypes, policy.Type) {
			problems = append(problems, input.ProblemAt(field.NewPath("spec", "policies").Index(i),
				"no clusterset-deploy step uses policy %q, so KubeVela would ignore it; list it in a step's policies, or remove it", policy.Name))
		}
	}
	return problems
}
