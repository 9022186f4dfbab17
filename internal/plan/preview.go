package plan

import (
	"context"
	"slices"
	"strings"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	velav1alpha1 "github.com/oam-dev/kubevela/apis/core.oam.dev/v1alpha1"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
	"github.com/flotilla-oam/flotilla/internal/plan/helm"
)

// Preview is like AllSteps, except that it plans KubeVela's built-in steps if the
// Application has no clusterset-deploy step.
func Preview(ctx context.Context, revision *v1beta1.ApplicationRevision, f fleet.Fleet, options ...Option) ([]Outcome, input.Problems) {
	return preview(ctx, revision, f, PreviewedSteps(&revision.Spec.Application), options)
}

// PreviewEveryStep is like Preview, except that it always plans both clusterset-deploy steps and built-in steps.
func PreviewEveryStep(ctx context.Context, revision *v1beta1.ApplicationRevision, f fleet.Fleet, options ...Option) ([]Outcome, input.Problems) {
	return preview(ctx, revision, f, everyStep(&revision.Spec.Application), options)
}

// ChartUsesOfEveryStep returns everything that must be fetched for PreviewEveryStep.
func ChartUsesOfEveryStep(revision *v1beta1.ApplicationRevision) []helm.Use {
	var uses []helm.Use
	for _, p := range plannersOf(revision, everyStep(&revision.Spec.Application), nil) {
		uses = append(uses, p.ChartUses()...)
	}
	return uses
}

// PreviewedSteps returns the steps that Preview plans.
func PreviewedSteps(app *v1beta1.Application) []*Step {
	if steps := Steps(app); len(steps) > 0 {
		return steps
	}
	return builtInSteps(app)
}

func everyStep(app *v1beta1.Application) []*Step {
	var steps []*Step
	for _, written := range kubevela.RunSteps(app) {
		if written.Type == kubevela.StepClusterSetDeploy {
			steps = append(steps, readStep(app, written))
		} else {
			steps = append(steps, readBuiltInStep(app, written)...)
		}
	}
	refuseUndeployedComponents(steps)
	return steps
}

func preview(ctx context.Context, revision *v1beta1.ApplicationRevision, f fleet.Fleet, steps []*Step, options []Option) ([]Outcome, input.Problems) {
	app := &revision.Spec.Application
	for _, s := range steps {
		if s.BuiltIn != nil && s.BuiltIn.skipsTerraform {
			s.components = slices.DeleteFunc(s.components, func(c common.ApplicationComponent) bool { return isTerraform(revision, c) })
		}
	}
	ifNone := unknownSteps(app)
	if len(ifNone) == 0 {
		ifNone = append(ifNone, input.ProblemAt(field.NewPath("spec", "workflow"), "no step deploys a component; add a clusterset-deploy step"))
	}
	return combine(ctx, app, f, plannersOf(revision, steps, options), ifNone)
}

func isTerraform(revision *v1beta1.ApplicationRevision, c common.ApplicationComponent) bool {
	name, _, _ := strings.Cut(c.Type, "@")
	definition := revision.Spec.ComponentDefinitions[name]
	return definition != nil && (definition.Annotations["type"] == "terraform" || definition.Spec.Schematic != nil && definition.Spec.Schematic.Terraform != nil)
}

// stepsThatApplyNothing lists the step types, of KubeVela and of Flotilla, that apply no object to any cluster.
var stepsThatApplyNothing = []string{
	kubevela.StepJoinCluster, "step-group", "suspend", "notification", "webhook", "request", "print-message-in-status", "check-metrics",
	"collect-service-endpoints", "read-object", "read-config", "list-config", "generate-jdbc-connection", "restart-workflow",
}

// policiesThatRenderNothing lists Flotilla's policy types and those that KubeVela
// implements in Go. Every other type has a template.
var policiesThatRenderNothing = []string{
	TypeTopology, TypeOverride, TypeChecks, v1alpha1.PolicyExpiry,
	velav1alpha1.TopologyPolicyType, velav1alpha1.OverridePolicyType, velav1alpha1.EnvBindingPolicyType,
	velav1alpha1.ReplicationPolicyType, velav1alpha1.GarbageCollectPolicyType, velav1alpha1.ApplyOncePolicyType, velav1alpha1.DebugPolicyType,
	velav1alpha1.SharedResourcePolicyType, velav1alpha1.TakeOverPolicyType, velav1alpha1.ReadOnlyPolicyType, velav1alpha1.ResourceUpdatePolicyType,
}

// unknownSteps returns a problem for each step that may apply objects and cannot be previewed.
func unknownSteps(app *v1beta1.Application) input.Problems {
	var problems input.Problems
	for _, step := range kubevela.Steps(app) {
		if builtInReaders[step.Type] == nil && step.Type != kubevela.StepClusterSetDeploy && !slices.Contains(stepsThatApplyNothing, step.Type) {
			problems = append(problems, input.ProblemAt(step.Path.Child("type"),
				"step %q is not previewed, because what a step of type %s applies is known only when it runs", step.Name, step.Type))
		}
	}
	return problems
}

// PreviewGaps returns what Preview leaves out or assumes. If everyStep is set, it does so for PreviewEveryStep.
func PreviewGaps(app *v1beta1.Application, everyStep bool) input.Problems {
	var gaps input.Problems
	if len(Steps(app)) > 0 && !everyStep {
		for _, step := range kubevela.Steps(app) {
			if len(readBuiltInStep(app, step)) > 0 {
				gaps = append(gaps, input.ProblemAt(step.Path.Child("type"), "step %q is not previewed, because the Application has clusterset-deploy steps and this is KubeVela's own", step.Name))
			}
		}
		return gaps
	}
	for _, step := range kubevela.Steps(app) {
		if conditional := step.If != "" && step.If != "always"; conditional && (step.Type == "step-group" || len(readBuiltInStep(app, step)) > 0) {
			gaps = append(gaps, input.ProblemAt(step.Path.Child("if"), "step %q is previewed as though its condition were true", step.Name))
		}
	}
	for i, p := range app.Spec.Policies {
		if !slices.Contains(policiesThatRenderNothing, p.Type) {
			gaps = append(gaps, input.ProblemAt(field.NewPath("spec", "policies").Index(i).Child("type"),
				"policy %q is not previewed, because only KubeVela evaluates the template of type %s", p.Name, p.Type))
		}
	}
	return append(gaps, unknownSteps(app)...)
}
