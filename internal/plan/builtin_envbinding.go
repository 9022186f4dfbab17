package plan

import (
	"cmp"
	"slices"

	velav1alpha1 "github.com/oam-dev/kubevela/apis/core.oam.dev/v1alpha1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
)

type deployToEnvSpec struct {
	Policy   string `json:"policy"`
	Env      string `json:"env"`
	Parallel bool   `json:"parallel"`
}

// readDeployToEnv reads one environment of an env-binding policy. If the step names no policy, the first is used.
func (s *Step) readDeployToEnv(spec deployToEnvSpec) {
	for _, p := range s.app.Spec.Policies {
		if p.Type == velav1alpha1.EnvBindingPolicyType {
			spec.Policy = cmp.Or(spec.Policy, p.Name)
		}
	}
	if spec.Policy == "" {
		s.refuse(s.path.Child("policy"), "the Application has no policy of type env-binding; add one, and give it a name")
		return
	}
	p, found := s.findPolicy(spec.Policy, s.path.Child("policy"))
	if !found {
		return
	}
	var binding velav1alpha1.EnvBindingSpec
	if s.Problems = input.Decode(kubevela.RawProperties(p.Properties), &binding, p.path).InPolicy(p.Name); len(s.Problems) > 0 {
		return
	}
	var known []string
	for _, env := range binding.Envs {
		known = append(known, env.Name)
	}
	i := slices.Index(known, spec.Env)
	if i < 0 {
		s.refuse(s.path.Child("env"), "policy %q has no env %q%s", p.Name, spec.Env, input.Suggest(spec.Env, known))
		return
	}
	s.readEnv(binding.Envs[i], p.path.Child("envs").Index(i))
	s.policies, s.topologies[0].policy, s.Problems = []string{p.Name}, p.Name, s.Problems.InPolicy(p.Name)
}

func (s *Step) readEnv(env velav1alpha1.EnvConfig, at *field.Path) {
	s.Problems = s.patchComponents(env.Patch.Components, ptr.Deref(env.Selector, velav1alpha1.EnvSelector{}).Components, at.Child("patch"))
	cluster, namespace, placement := fleet.Hub, "", at.Child("placement")
	if selector := env.Placement.ClusterSelector; selector != nil {
		if cluster = cmp.Or(selector.Name, cluster); len(selector.Labels) > 0 {
			s.refuse(placement.Child("clusterSelector", "labels"), "KubeVela's env-binding cannot select clusters by labels; give a name, or use a topology policy")
		}
	}
	if selector := env.Placement.NamespaceSelector; selector != nil {
		if namespace = selector.Name; len(selector.Labels) > 0 {
			s.refuse(placement.Child("namespaceSelector", "labels"), "KubeVela's env-binding cannot select namespaces by labels; give a name")
		}
	}
	s.placeOn([]string{cluster}, namespace, placement.Child("clusterSelector", "name"))
}
