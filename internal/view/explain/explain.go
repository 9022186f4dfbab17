package explain

import (
	"cmp"
	"fmt"
	"slices"

	velav1alpha1 "github.com/oam-dev/kubevela/apis/core.oam.dev/v1alpha1"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/plan"
	"github.com/flotilla-oam/flotilla/internal/plan/source"
)

// An Explanation holds everything that decides what one cluster gets. It contains no value of a Secret.
type Explanation struct {
	Cluster  string            `json:"cluster"`
	Labels   map[string]string `json:"labels,omitempty"`
	Sets     []string          `json:"sets"`
	Selected bool              `json:"selected"`
	Steps    []Step            `json:"steps"`
	// Components lists the components that componentOverrides changed.
	Components []Component `json:"components,omitempty"`
	// Objects lists the objects that manifestOverrides changed.
	Objects []Object `json:"objects"`
}

// A Step explains what one step does with the cluster.
type Step struct {
	Name       string     `json:"name"`
	Selected   bool       `json:"selected"`
	Topologies []Topology `json:"topologies"`
	// The remaining fields are empty unless the step selects the cluster.
	Components []string `json:"components,omitempty"`
	// Namespaces lists the target namespaces. It is empty if the Application's namespace is the only one.
	Namespaces []string    `json:"namespaces,omitempty"`
	Excluded   []Exclusion `json:"excluded,omitempty"`
	// Superseded lists the Components that a later step deploys to one of the same
	// Namespaces. The later step wins there.
	Superseded []string `json:"superseded,omitempty"`
	// BeforeRendering lists KubeVela's own override policies. Their changes are included in the base values.
	BeforeRendering []Policy `json:"beforeRendering,omitempty"`
}

// A Topology says whether one topology policy selects the cluster, and why.
type Topology struct {
	Policy   string   `json:"policy"`
	Selected bool     `json:"selected"`
	Reasons  []Reason `json:"reasons"`
}

// A Reason is a fact about the cluster, with the position of the policy line that depends on it.
type Reason struct {
	input.Position
	Text string `json:"text"`
}

// A Policy is a policy's name and position.
type Policy struct {
	input.Position
	Name string `json:"name"`
}

// Cluster explains the named cluster, given the outcomes of planning the Application.
func Cluster(name string, app source.Application, f fleet.Fleet, outcomes []plan.Outcome) (Explanation, error) {
	cluster, known := f.Get(name)
	if !known {
		return Explanation{}, fmt.Errorf("there is no cluster %q%s", name, input.Suggest(name, f.Names()))
	}
	e := Explanation{Cluster: name, Labels: cluster.Labels, Sets: append([]string{}, cluster.Sets...), Steps: []Step{}, Objects: []Object{}}
	i := slices.IndexFunc(outcomes, func(o plan.Outcome) bool { return o.Cluster.Name == name })
	for _, planned := range plan.PreviewedSteps(app.Application) {
		if len(planned.Problems) > 0 {
			continue
		}
		step, target := explainStep(planned, app, f, cluster)
		if i >= 0 {
			e.Components = append(e.Components, explainComponents(planned, target, outcomes[i], outcomes, app.Document)...)
		}
		for j, earlier := range e.Steps {
			if !step.sharesNamespace(earlier, app.Namespace) {
				continue
			}
			for _, component := range earlier.Components {
				if slices.Contains(step.Components, component) && !slices.Contains(earlier.Superseded, component) {
					e.Steps[j].Superseded = append(e.Steps[j].Superseded, component)
				}
			}
		}
		e.Steps, e.Selected = append(e.Steps, step), e.Selected || step.Selected
	}

	if i < 0 {
		return e, nil
	}
	rules, err := newRuleReader(app.Document, cluster)
	if err != nil {
		return e, err
	}
	for _, object := range outcomes[i].Objects() {
		if explained := explainObject(object.Object, rules); len(explained.Fields) > 0 {
			e.Objects = append(e.Objects, explained)
		}
	}
	return e, nil
}

// sharesNamespace reports whether two steps have a target namespace in common. own is the Application's namespace.
func (s Step) sharesNamespace(other Step, own string) bool {
	targets := func(s Step) []string {
		if s.Namespaces == nil {
			return []string{own}
		}
		return s.Namespaces
	}
	return slices.ContainsFunc(targets(s), func(namespace string) bool { return slices.Contains(targets(other), namespace) })
}

// explainStep explains one step. It also returns the cluster as a target, which is empty unless the step selects it.
func explainStep(planned *plan.Step, app source.Application, f fleet.Fleet, cluster fleet.Cluster) (Step, plan.Target) {
	step := Step{Name: planned.Name}
	for _, verdict := range planned.Verdicts(f, cluster) {
		t := Topology{Policy: verdict.Policy, Selected: verdict.Selected}
		for _, reason := range verdict.Reasons {
			t.Reasons = append(t.Reasons, Reason{app.Document.Position(reason.Path.String()), reason.Text})
		}
		step.Topologies, step.Selected = append(step.Topologies, t), step.Selected || t.Selected
	}
	targets, _ := planned.Select(f) // The plan has already reported the problems.
	i := slices.IndexFunc(targets, func(t plan.Target) bool { return t.Cluster.Name == cluster.Name })
	if i < 0 {
		return step, plan.Target{}
	}
	step.Components = targets[i].Components
	for _, namespace := range targets[i].Namespaces {
		step.Namespaces = append(step.Namespaces, cmp.Or(namespace, app.Namespace))
	}
	if slices.Equal(step.Namespaces, []string{app.Namespace}) {
		step.Namespaces = nil
	}
	for _, name := range planned.PolicyNames() {
		index := slices.IndexFunc(app.Spec.Policies, func(p v1beta1.AppPolicy) bool { return p.Name == name })
		policy, at := app.Spec.Policies[index], field.NewPath("spec", "policies").Index(index)
		switch policy.Type {
		case velav1alpha1.OverridePolicyType, velav1alpha1.EnvBindingPolicyType, velav1alpha1.ReplicationPolicyType:
			step.BeforeRendering = append(step.BeforeRendering, Policy{app.Document.Position(at.String()), name})
		case plan.TypeOverride:
			step.Excluded = append(step.Excluded, exclusions(policy, at, app.Document, cluster)...)
		}
	}
	step.Excluded = slices.DeleteFunc(step.Excluded, func(e Exclusion) bool { return !slices.Contains(planned.Components(), e.Component) })
	return step, targets[i]
}
