package plan

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	velav1alpha1 "github.com/oam-dev/kubevela/apis/core.oam.dev/v1alpha1"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	velapolicy "github.com/oam-dev/kubevela/pkg/policy"
	velastep "github.com/oam-dev/kubevela/pkg/workflow/step"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
)

// builtInReaders has a reader for each of KubeVela's built-in steps that deploys components. A reader gets a Step
// with every component and no topology, which means the hub. It narrows that according to the step's properties.
var builtInReaders = map[string]func(s *Step, properties []byte) []*Step{
	velastep.DeployWorkflowStep:     readAs((*Step).readDeploy),
	"deploy-components":             readDeployComponents,
	"deploy2env":                    readAs((*Step).readDeployToEnv),
	"deploy2runtime":                readAs((*Step).readDeployToRuntime),
	"apply-component":               readAs((*Step).readApplyComponent),
	"apply-remaining":               readAs((*Step).readApplyRemaining),
	"apply-application":             readApplyApplication,
	"apply-application-in-parallel": readApplyApplication,
}

// readAs returns a reader that decodes a step's properties into a Spec and passes that to read.
func readAs[Spec any](read func(*Step, Spec)) func(*Step, []byte) []*Step {
	return func(s *Step, properties []byte) []*Step {
		var spec Spec
		if s.Problems = input.Decode(properties, &spec, s.path); len(s.Problems) == 0 {
			read(s, spec)
		}
		return []*Step{s}
	}
}

func readApplyApplication(s *Step, _ []byte) []*Step { return []*Step{s} }

func (s *Step) readDeploy(spec velastep.DeployWorkflowStepSpec) {
	*s.BuiltIn = BuiltInStep{
		Suspends: !ptr.Deref(spec.Auto, true), Parallelism: ptr.Deref(spec.Parallelism, 0),
		skipsTerraform: ptr.Deref(spec.IgnoreTerraformComponent, true),
	}
	if spec.Parallelism != nil && *spec.Parallelism < 1 {
		s.refuse(s.path.Child("parallelism"), "must be at least 1")
	}
	s.policies = spec.Policies
	var replications []listedPolicy
	for i, name := range spec.Policies {
		switch p, found := s.findPolicy(name, s.path.Child("policies").Index(i)); {
		case !found:
		case p.Type == velav1alpha1.OverridePolicyType:
			s.applyBuiltInOverride(p)
		case p.Type == velav1alpha1.TopologyPolicyType:
			s.readPolicy(p, nil)
		case p.Type == velav1alpha1.ReplicationPolicyType:
			replications = append(replications, p)
		}
	}
	s.replicate(replications)
}

// replicate replaces each component that a replication policy selects with one copy for each key.
func (s *Step) replicate(listed []listedPolicy) {
	var policies []v1beta1.AppPolicy
	known := componentNames(s.components)
	for _, p := range listed {
		var spec velav1alpha1.ReplicationPolicySpec
		problems := input.Decode(kubevela.RawProperties(p.Properties), &spec, p.path)
		if len(problems) == 0 && !slices.ContainsFunc(spec.Selector, func(name string) bool { return slices.Contains(known, name) }) {
			problems = append(problems, input.ProblemAt(p.path.Child("selector"), "selects no component of step %q; list some of %s", s.Name, input.AbbreviateList(known)))
		}
		s.Problems, policies = append(s.Problems, problems.InPolicy(p.Name)...), append(policies, p.AppPolicy)
	}
	if replicated, err := velapolicy.ReplicateComponents(policies, s.components); err == nil { // The loop above has reported any error.
		s.components = replicated
	}
}

type applyComponentSpec struct {
	Component string `json:"component"`
	Cluster   string `json:"cluster"`
	Namespace string `json:"namespace"`
}

func (s *Step) readApplyComponent(spec applyComponentSpec) {
	s.keepComponent(spec.Component, s.path.Child("component"))
	s.placeOn([]string{cmp.Or(spec.Cluster, fleet.Hub)}, spec.Namespace, s.path.Child("cluster"))
}

type applyRemainingSpec struct {
	Exceptions []string `json:"exceptions"`
}

func (s *Step) readApplyRemaining(spec applyRemainingSpec) {
	s.components = slices.DeleteFunc(slices.Clone(s.components), func(c common.ApplicationComponent) bool { return slices.Contains(spec.Exceptions, c.Name) })
}

type deployToRuntimeSpec struct {
	Clusters []string `json:"clusters"`
}

func (s *Step) readDeployToRuntime(spec deployToRuntimeSpec) {
	s.Strategy.Type = typeProgressive
	if spec.Clusters != nil {
		s.placeOn(spec.Clusters, "", s.path.Child("clusters"))
		return
	}
	allButHub, _ := fleet.ParseTopology([]byte(`{"clusterSelector": {}, "allowEmpty": true}`), s.path) // This constant is valid.
	s.topologies = []topology{{Topology: allButHub}}
}

type deployComponentsSpec struct {
	Components []struct {
		Name     string   `json:"name"`
		Policies []string `json:"policies"`
	} `json:"components"`
}

func readDeployComponents(whole *Step, properties []byte) []*Step {
	var spec deployComponentsSpec
	if whole.Problems = input.Decode(properties, &spec, whole.path); len(whole.Problems) > 0 {
		return []*Step{whole}
	}
	whole.Strategy.Type = typeProgressive
	var steps []*Step
	for i, entry := range spec.Components {
		s, at := *whole, whole.path.Child("components").Index(i)
		s.keepComponent(entry.Name, at.Child("name"))
		for j, name := range entry.Policies {
			// KubeVela's step ignores policies of every other type, including override.
			if p, found := s.findPolicy(name, at.Child("policies").Index(j)); found && p.Type == velav1alpha1.TopologyPolicyType {
				s.readPolicy(p, nil)
			}
		}
		steps = append(steps, &s)
	}
	return steps
}

func (s *Step) keepComponent(name string, at *field.Path) {
	known := componentNames(s.components)
	if i := slices.Index(known, name); i >= 0 {
		s.components = s.components[i : i+1]
	} else {
		s.refuse(at, "the Application has no component %q%s", name, input.Suggest(name, known))
	}
}

// placeOn adds a topology that selects clusters by name. at is where the names are written.
func (s *Step) placeOn(clusters []string, namespace string, at *field.Path) {
	properties, _ := json.Marshal(map[string]any{"clusters": clusters, "namespace": namespace}) // Strings can always be encoded.
	t, problems := fleet.ParseBuiltInTopology(properties, s.path)
	s.topologies, s.Problems = append(s.topologies, topology{Topology: t, written: at}), append(s.Problems, problems...)
}
