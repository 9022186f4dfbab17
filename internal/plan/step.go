package plan

import (
	"slices"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	velav1alpha1 "github.com/oam-dev/kubevela/apis/core.oam.dev/v1alpha1"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/oam-dev/kubevela/pkg/policy/envbinding"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
	"github.com/flotilla-oam/flotilla/internal/plan/checkpolicy"
	"github.com/flotilla-oam/flotilla/internal/plan/expiry"
	"github.com/flotilla-oam/flotilla/internal/plan/override"
	"github.com/flotilla-oam/flotilla/internal/plan/render"
)

// These are the types of Flotilla's policies.
const (
	TypeTopology = "clusterset-topology"
	TypeOverride = "clusterset-override"
	TypeChecks   = "clusterset-checks"
)

// PolicyTypes lists the types of Flotilla's policies.
var PolicyTypes = []string{TypeTopology, TypeOverride, TypeChecks}

// StepSpec holds the properties of a clusterset-deploy step.
type StepSpec struct {
	Policies        []string  `json:"policies"`
	Components      []string  `json:"components,omitempty"`
	Enable          *bool     `json:"enable,omitempty"`
	Prune           bool      `json:"prune,omitempty"`
	RolloutStrategy *Strategy `json:"rolloutStrategy,omitempty"`
}

// A Step is a workflow step that deploys components, together with its parsed policies.
type Step struct {
	Name string
	// Disabled is set if the step only plans. It then changes nothing, and waits.
	Disabled bool
	// Prune is set if a cluster's workloads are deleted as soon as the cluster is no longer selected.
	Prune    bool
	Strategy Strategy
	// Problems lists the problems that can be found without a cluster. A step with any problem selects no cluster.
	Problems input.Problems
	// BuiltIn is nil for a clusterset-deploy step. It is set for KubeVela's built-in
	// steps, which Flotilla only previews.
	BuiltIn *BuiltInStep

	app  *v1beta1.Application
	path *field.Path
	// unreadable is set if the properties cannot be decoded, so that the step's policies are unknown.
	unreadable bool
	policies   []string
	components []common.ApplicationComponent
	// extraReplicaKeys holds each component's replication keys after the first.
	extraReplicaKeys map[string][]string
	topologies       []topology
	overrides        []override.Policy
	checks           []checkpolicy.Check
}

type topology struct {
	fleet.Topology
	// policy is empty if the step itself says where to deploy.
	policy string
	// written is where the clusters are listed. It is nil if they are listed in a topology policy.
	written *field.Path
}

// Steps reads an Application's clusterset-deploy steps, in order.
func Steps(app *v1beta1.Application) []*Step {
	var steps []*Step
	for _, written := range kubevela.Steps(app) {
		if written.Type == kubevela.StepClusterSetDeploy {
			steps = append(steps, readStep(app, written))
		}
	}
	refuseUndeployedComponents(steps)
	return steps
}

func readStep(app *v1beta1.Application, written kubevela.Step) *Step {
	s := &Step{Name: written.Name, app: app, path: written.Path.Child("properties")}
	if len(written.Inputs) > 0 {
		s.refuse(written.Path.Child("inputs"), "clusterset-deploy takes no inputs, because it is planned from the Application alone; write the values in its properties")
	}
	var spec StepSpec
	if problems := input.Decode(s.withoutDeployProperties(kubevela.RawProperties(written.Properties)), &spec, s.path); len(problems) > 0 {
		s.Problems, s.unreadable = append(s.Problems, problems...), true
	} else {
		s.read(spec)
	}
	return s
}

// refuse adds a problem to the step.
func (s *Step) refuse(at *field.Path, format string, args ...any) {
	s.Problems = append(s.Problems, input.ProblemAt(at, format, args...))
}

func (s *Step) read(spec StepSpec) {
	s.Disabled, s.Prune = spec.Enable != nil && !*spec.Enable, spec.Prune
	s.policies, s.components = spec.Policies, s.app.Spec.Components
	listed := s.findPolicies(spec.Policies)

	// KubeVela's override policies are applied first, because they may add components.
	known := componentNames(s.components)
	for _, p := range listed {
		if p.Type == velav1alpha1.OverridePolicyType {
			s.applyBuiltInOverride(p)
			known = append(known, componentNames(s.components)...)
		}
	}
	for _, p := range listed {
		s.readPolicy(p, known)
	}
	if len(s.topologies) == 0 && len(listed) == len(spec.Policies) {
		s.refuse(s.path.Child("policies"), "no policy says where to deploy; list one of type %s or topology", TypeTopology)
	}
	if spec.RolloutStrategy != nil {
		s.Strategy = *spec.RolloutStrategy
		s.checkStrategy()
	}
	s.readChecks(listed)
	s.readReplication(listed)
	s.chooseComponents(spec.Components, known)
	for _, check := range stepChecks {
		s.Problems = append(s.Problems, check(s)...)
	}
	s.unescapeComponents()
}

// Components returns the names of the components that the step deploys, including those that some clusters exclude.
func (s *Step) Components() []string { return componentNames(s.components) }

type listedPolicy struct {
	v1beta1.AppPolicy
	path *field.Path
}

var stepPolicyTypes = []string{TypeTopology, TypeOverride, TypeChecks, velav1alpha1.TopologyPolicyType, velav1alpha1.OverridePolicyType, velav1alpha1.ReplicationPolicyType}

func (s *Step) findPolicies(names []string) []listedPolicy {
	var listed []listedPolicy
	for i, name := range names {
		at := s.path.Child("policies").Index(i)
		switch p, found := s.findPolicy(name, at); {
		case !found:
		case slices.Index(names, name) < i:
			s.refuse(at, "policy %q is listed twice; keep one", name)
		case p.Type == velav1alpha1.EnvBindingPolicyType:
			s.refuse(at, "clusterset-deploy takes no policy of type %q; %s", p.Type, ignoredPolicyFixes[p.Type])
		case expiry.IsPolicy(p.AppPolicy):
			s.refuse(at, "policy %q is an expiry, which applies to the whole Application; remove it from the step's policies", p.Name)
		case !slices.Contains(stepPolicyTypes, p.Type):
			s.refuse(at, "clusterset-deploy takes no policy of type %q%s", p.Type, input.Suggest(p.Type, stepPolicyTypes))
		default:
			listed = append(listed, p)
		}
	}
	return listed
}

// findPolicy returns the policy with a name. It refuses the name unless exactly one policy has it.
func (s *Step) findPolicy(name string, at *field.Path) (listedPolicy, bool) {
	var known []string
	for _, p := range s.app.Spec.Policies {
		known = append(known, p.Name)
	}
	switch index := slices.Index(known, name); {
	case index < 0 && s.BuiltIn == nil && input.Nearest(name, known) == "":
		s.refuse(at, "the Application has no policy %q, and clusterset-deploy reads no Policy object; write it in spec.policies%s", name, input.Suggest(name, known))
	case index < 0:
		s.refuse(at, "the Application has no policy %q%s", name, input.Suggest(name, known))
	case slices.Contains(known[index+1:], name):
		s.refuse(at, "two policies are named %q; rename one", name)
	default:
		return listedPolicy{s.app.Spec.Policies[index], field.NewPath("spec", "policies").Index(index).Child("properties")}, true
	}
	return listedPolicy{}, false
}

func (s *Step) applyBuiltInOverride(p listedPolicy) {
	var spec velav1alpha1.OverridePolicySpec
	problems := input.Decode(kubevela.RawProperties(p.Properties), &spec, p.path)
	if len(problems) == 0 {
		problems = s.patchComponents(spec.Components, spec.Selector, p.path)
	}
	s.Problems = append(s.Problems, problems.InPolicy(p.Name)...)
}

func (s *Step) patchComponents(patches []velav1alpha1.EnvComponentPatch, selector []string, at *field.Path) input.Problems {
	// PatchComponents sometimes drops its error, and then returns no components.
	patched, err := envbinding.PatchComponents(s.components, patches, selector)
	if err != nil || patched == nil {
		return input.Problems{input.ProblemAt(at, "KubeVela cannot merge this override into the components; check that its properties have the same shape as theirs")}
	}
	s.components = patched
	return nil
}

func (s *Step) readPolicy(p listedPolicy, components []string) {
	parseTopology := fleet.ParseTopology
	switch p.Type {
	case TypeOverride:
		policy, problems := override.Parse(p.Name, kubevela.RawProperties(p.Properties), p.path, components)
		s.overrides, s.Problems = append(s.overrides, policy), append(s.Problems, problems...)
	case velav1alpha1.TopologyPolicyType:
		parseTopology = fleet.ParseBuiltInTopology
		fallthrough
	case TypeTopology:
		t, problems := parseTopology(kubevela.RawProperties(p.Properties), p.path)
		s.topologies, s.Problems = append(s.topologies, topology{Topology: t, policy: p.Name}), append(s.Problems, problems.InPolicy(p.Name)...)
	}
}

// chooseComponents limits the step to the chosen components, or keeps all if chosen
// is nil. It always removes vClusters.
func (s *Step) chooseComponents(chosen, known []string) {
	for i, name := range chosen {
		at := s.path.Child("components").Index(i)
		if !slices.Contains(known, name) {
			s.refuse(at, "the Application has no component %q%s", name, input.Suggest(name, known))
		}
		if slices.ContainsFunc(s.components, func(c common.ApplicationComponent) bool { return c.Name == name && kubevela.IsVCluster(c) }) {
			s.refuse(at, "%q is a vcluster, which lives on the hub; create it with a join-cluster step", name)
		}
	}
	s.components = slices.DeleteFunc(slices.Clone(s.components), func(c common.ApplicationComponent) bool {
		return kubevela.IsVCluster(c) || chosen != nil && !slices.Contains(chosen, c.Name)
	})
	if len(s.components)+len(s.Problems) == 0 {
		s.refuse(s.path.Child("components"), "the step has no component to deploy; add one, or remove the step")
	}
}

func componentNames(components []common.ApplicationComponent) []string {
	names := make([]string, len(components))
	for i, c := range components {
		names[i] = c.Name
	}
	return names
}

// componentPath returns where a component is written in the Application. For a component that only an override policy
// adds, it returns the step's list of policies.
func (s *Step) componentPath(name string) *field.Path {
	if i := slices.Index(componentNames(s.app.Spec.Components), name); i >= 0 {
		return field.NewPath("spec", "components").Index(i)
	}
	return s.path.Child("policies")
}

// componentProblems turns an error from preparing or rendering a component into problems with paths.
func (s *Step) componentProblems(name string, err error) input.Problems {
	problems := render.Problems(err, name, s.componentPath(name))
	if !slices.Contains(componentNames(s.app.Spec.Components), name) {
		for i := range problems {
			problems[i].Path = s.componentPath(name).String()
		}
	}
	return problems
}
