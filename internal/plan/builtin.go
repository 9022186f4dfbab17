package plan

import (
	"slices"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"

	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
	"github.com/flotilla-oam/flotilla/internal/plan/render"
)

// BuiltInStep holds the settings that only KubeVela's built-in steps have.
type BuiltInStep struct {
	// Suspends is set if the step waits for vela workflow resume before it starts.
	Suspends bool
	// Parallelism is how many components the step applies at a time, or zero if it does not set that.
	Parallelism int

	skipsTerraform bool
}

// builtInSteps reads KubeVela's built-in steps that deploy components, in the order that they run. It leaves out
// vcluster components, which create clusters instead of being deployed to one.
func builtInSteps(app *v1beta1.Application) []*Step {
	var steps []*Step
	for _, written := range kubevela.RunSteps(app) {
		steps = append(steps, readBuiltInStep(app, written)...)
	}
	return steps
}

// readBuiltInStep reads one built-in step. It returns several Steps if each component has its own clusters, and none
// if the step deploys nothing.
func readBuiltInStep(app *v1beta1.Application, written kubevela.Step) []*Step {
	read, known := builtInReaders[written.Type]
	if !known {
		return nil
	}
	s := &Step{Name: written.Name, BuiltIn: &BuiltInStep{}, app: app, path: written.Path.Child("properties"), components: app.Spec.Components}
	for i, in := range written.Inputs {
		if in.ParameterKey != "" {
			s.refuse(written.Path.Child("inputs").Index(i), "step %q cannot be previewed, because its input %q is known only while the workflow runs; write the value in its properties", s.Name, in.From)
		}
	}
	// A property that an input would supply looks missing, so only the inputs are reported.
	inputs := s.Problems
	steps := read(s, kubevela.RawProperties(written.Properties))
	if len(inputs) > 0 {
		s.Problems, steps = inputs, []*Step{s}
	}
	for _, step := range steps {
		step.components = slices.DeleteFunc(slices.Clone(step.components), kubevela.IsVCluster)
		if len(step.topologies) == 0 {
			step.placeOn([]string{fleet.Hub}, "", step.path)
		}
	}
	return slices.DeleteFunc(steps, func(step *Step) bool { return len(step.components)+len(step.Problems) == 0 })
}

// BuiltInStepNames returns the names of KubeVela's built-in steps that deploy components.
func BuiltInStepNames(app *v1beta1.Application) []string {
	var names []string
	for _, s := range builtInSteps(app) {
		names = append(names, s.Name)
	}
	return slices.Compact(names)
}

// BuiltInStepsDeploy returns a function that reports whether KubeVela's built-in steps may deploy a component to a cluster.
func BuiltInStepsDeploy(app *v1beta1.Application, f fleet.Fleet) func(cluster, component string) bool {
	steps := builtInSteps(app)
	targets := make([][]Target, len(steps))
	for i, s := range steps {
		targets[i], _ = s.Select(f) // Problems can be ignored, because a missing cluster has no objects.
	}
	return func(cluster, component string) bool {
		for i, s := range steps {
			selected := len(s.Problems) > 0 || slices.ContainsFunc(targets[i], func(t Target) bool { return t.Cluster.Name == cluster })
			if selected && slices.Contains(s.Components(), component) {
				return true
			}
		}
		return false
	}
}

// BuiltInStepComponents returns, by cluster, the names of the components that KubeVela's built-in steps deploy there.
func BuiltInStepComponents(app *v1beta1.Application, f fleet.Fleet) map[string][]string {
	components := map[string][]string{}
	for _, s := range builtInSteps(app) {
		targets, _ := s.Select(f) // Problems can be ignored, because a missing cluster has no objects.
		for _, t := range targets {
			components[t.Cluster.Name] = append(components[t.Cluster.Name], t.Components...)
		}
	}
	return components
}

// CheckKnativeTraits refuses traits that do not work on a Knative Service. types lists the component types that
// render one. The check covers every step, and the traits that override policies add.
func CheckKnativeTraits(app *v1beta1.Application, types ...string) input.Problems {
	var problems input.Problems
	for _, s := range slices.Concat(Steps(app), builtInSteps(app)) {
		problems = append(problems, s.checkAddedKnativeTraits(types)...)
		for _, component := range s.components {
			if !slices.Contains(types, component.Type) {
				continue
			}
			if refused := render.CheckKnativeTraits(component); len(refused) > 0 {
				problems = append(problems, s.componentProblems(component.Name, refused)...)
			}
		}
	}
	return problems
}
