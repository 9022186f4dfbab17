package delivery

import (
	"slices"
	"strings"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	velav1alpha1 "github.com/oam-dev/kubevela/apis/core.oam.dev/v1alpha1"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// By default KubeVela recreates a Job whenever it is missing, and cannot update one. So the delegated Application
// makes KubeVela create Jobs suspended and never write them again. syncDelegatedJobs then starts them.
const (
	// jobTrait suspends a component's Jobs.
	jobTrait = "flotilla-jobs"
	// jobPolicy replaces the user's apply-once policies.
	jobPolicy = "flotilla-apply-once"
	// annotationCompletedJobs changes when a Job completes. That wakes KubeVela's workflow from its backoff.
	annotationCompletedJobs = "flotilla.oam.dev/completed-jobs"
	// conditionNever is the `if` condition that skips a workflow step.
	conditionNever = "false"
)

// controlJobs applies HoldJobs to a delegated Application, for all the Jobs that are known.
func (p *syncPass) controlJobs(app *v1beta1.Application) {
	if p.ApplyOnce {
		return // vela-core then creates no Job again, and does not record what it has rendered.
	}
	var names, completed []string
	for _, job := range p.delegated.jobs {
		if names = append(names, job.ref.Name); job.isDone() {
			completed = append(completed, job.ref.Name)
		}
	}
	// A component that was planned before, and is delegated now, may already have a Job.
	for _, c := range p.inventory.Dropped {
		for _, o := range c.Objects {
			if o.JobDigest != "" && slices.ContainsFunc(app.Spec.Components, func(other common.ApplicationComponent) bool { return other.Name == c.Name }) {
				names = append(names, o.Name)
			}
		}
	}
	app.Annotations[annotationCompletedJobs] = digest(completed)
	HoldJobs(app, names)
}

// HoldJobs makes KubeVela create a delegated Application's Jobs suspended, and never
// update the Jobs with the given names.
func HoldJobs(app *v1beta1.Application, names []string) {
	var components []string
	for i, c := range app.Spec.Components {
		components = append(components, c.Name)
		app.Spec.Components[i].Traits = append(slices.Clip(c.Traits), common.ApplicationTrait{Type: jobTrait})
	}
	var written velav1alpha1.ApplyOncePolicySpec
	_ = ReadPolicy(app, &written) // It cannot fail: planning has already parsed the policy.
	app.Spec.Policies = withoutApplyOnce(app.Spec.Policies)
	if rules := applyOnceRules(written, components, names); len(rules) > 0 {
		app.Spec.Policies = append(app.Spec.Policies, v1beta1.AppPolicy{
			Name: jobPolicy, Type: written.Type(), Properties: properties(velav1alpha1.ApplyOncePolicySpec{Enable: true, Rules: rules}),
		})
	}
}

// applyOnceRules returns a rule for the given Jobs, followed by the user's rules. The rule lists the Jobs
// by name, because a selector cannot tell a batch Job from a Job of another API group.
func applyOnceRules(written velav1alpha1.ApplyOncePolicySpec, components, jobs []string) (rules []velav1alpha1.ApplyOncePolicyRule) {
	if len(jobs) > 0 {
		rules = append(rules, velav1alpha1.ApplyOncePolicyRule{
			Selector: velav1alpha1.ResourcePolicyRuleSelector{ResourceTypes: []string{"Job"}, ResourceNames: slices.Compact(slices.Sorted(slices.Values(jobs)))},
			Strategy: &velav1alpha1.ApplyOnceStrategy{Path: []string{wholeObject}, ApplyOnceAffectStrategy: velav1alpha1.ApplyOnceStrategyAlways},
		})
	}
	switch {
	case !written.Enable:
		return rules
	case written.Rules != nil:
		return append(rules, written.Rules...)
	}
	// This rule has the same effect as a policy with no rules. With no rules, KubeVela
	// would not record the manifests that it renders.
	return append(rules, velav1alpha1.ApplyOncePolicyRule{
		Selector: velav1alpha1.ResourcePolicyRuleSelector{CompNames: components},
		Strategy: &velav1alpha1.ApplyOnceStrategy{Path: []string{wholeObject}, ApplyOnceAffectStrategy: velav1alpha1.ApplyOnceStrategyOnAppStateKeep},
	})
}

// jobsLeftAlone returns the names of the Jobs that the Application's apply-once rule stops KubeVela from writing.
func jobsLeftAlone(app *v1beta1.Application) []string {
	var policy velav1alpha1.ApplyOncePolicySpec
	if err := ReadPolicy(app, &policy); err != nil || len(policy.Rules) == 0 || !slices.Equal(policy.Rules[0].Selector.ResourceTypes, []string{"Job"}) {
		return nil
	}
	return policy.Rules[0].Selector.ResourceNames
}

func withoutApplyOnce(policies []v1beta1.AppPolicy) []v1beta1.AppPolicy {
	return slices.DeleteFunc(slices.Clone(policies), func(p v1beta1.AppPolicy) bool { return p.Type == velav1alpha1.ApplyOncePolicyType })
}

func withoutJobTrait(c common.ApplicationComponent) common.ApplicationComponent {
	c.Traits = slices.DeleteFunc(slices.Clone(c.Traits), func(t common.ApplicationTrait) bool { return t.Type == jobTrait })
	return c
}

// withoutJobControl returns a copy of a spec without the trait, policy and step conditions that control Jobs.
func withoutJobControl(controlled v1beta1.ApplicationSpec) v1beta1.ApplicationSpec {
	spec := *controlled.DeepCopy()
	spec.Policies = withoutApplyOnce(spec.Policies)
	for i, c := range spec.Components {
		spec.Components[i] = withoutJobTrait(c)
	}
	if spec.Workflow != nil {
		for i := range spec.Workflow.Steps {
			spec.Workflow.Steps[i].If = ""
		}
	}
	return spec
}

// skipUntilJobsComplete skips the steps of components that depend on a Job whose current run has not completed, and
// returns their names. KubeVela would otherwise mistake the Job's previous run for the current one, and continue.
//
// If unchanged is true, the live Application already has the wanted components. A step
// that has started with those is not skipped again.
func skipUntilJobsComplete(wanted, live *v1beta1.Application, unchanged bool, jobs []*delegatedJob) []string {
	var awaited, skipped []string
	for _, job := range jobs {
		if !unchanged || !job.isDone() {
			awaited = append(awaited, job.component)
		}
	}
	skippedBefore := skippedComponents(live)
	for i := 0; i < len(awaited); i++ {
		for _, name := range dependents(wanted.Spec.Components, awaited[i]) {
			if !slices.Contains(skipped, name) && (!unchanged || slices.Contains(skippedBefore, name)) {
				awaited, skipped = append(awaited, name), append(skipped, name)
			}
		}
	}
	delegations := delegationsOf(wanted)
	for i, step := range wanted.Spec.Workflow.Steps {
		if slices.Contains(skipped, delegations[step.Name].Component.Name) {
			wanted.Spec.Workflow.Steps[i].If = conditionNever
		}
	}
	slices.Sort(skipped)
	return skipped
}

// skippedComponents returns the sorted names of the components whose steps are skipped.
func skippedComponents(app *v1beta1.Application) []string {
	if app.Spec.Workflow == nil {
		return nil
	}
	var skipped []string
	delegations := delegationsOf(app)
	for _, step := range app.Spec.Workflow.Steps {
		if step.If == conditionNever {
			skipped = append(skipped, delegations[step.Name].Component.Name)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(skipped)))
}

// isSuperseded reports whether KubeVela's version of a component is no longer wanted: the inventory has dropped it, or has
// a version of it, or of what it depends on, that KubeVela has yet to get. Its Jobs must not start, least of all in a rollback.
func isSuperseded(name string, live []common.ApplicationComponent, inventory []v1alpha1.InventoryComponent) bool {
	var changing []string
	wanted := false
	for _, c := range inventory {
		wanted = wanted || c.Delegated && c.Name == name
		if c.Delegated && !c.Applied {
			changing = append(changing, c.Name)
		}
	}
	for i := 0; i < len(changing); i++ {
		for _, dependent := range dependents(live, changing[i]) {
			if !slices.Contains(changing, dependent) {
				changing = append(changing, dependent)
			}
		}
	}
	return !wanted || slices.Contains(changing, name)
}

// dependents returns the names of the components that depend on the named one, or use its outputs.
func dependents(components []common.ApplicationComponent, name string) (names []string) {
	outputs := map[string]bool{}
	for _, c := range components {
		for _, output := range c.Outputs {
			outputs[output.Name] = outputs[output.Name] || c.Name == name
		}
	}
	for _, c := range components {
		depends := slices.Contains(c.DependsOn, name)
		for _, in := range c.Inputs {
			output, _, _ := strings.Cut(in.From, ".")
			depends = depends || outputs[output] || outputs[in.From]
		}
		if depends && c.Name != name {
			names = append(names, c.Name)
		}
	}
	return names
}
