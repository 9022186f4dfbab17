package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/oam-dev/kubevela/pkg/cue/definition"

	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/plan/override"
)

// collision returns the problem for two objects with the same final identity. It says
// where each comes from, and how to fix that.
func (s *Step) collision(o, other Object) input.Problem {
	if len(o.Writes)+len(other.Writes) > 0 {
		return s.objectProblem(o, "comes from %s and ends as %s, and so does %s of %s; give one another name",
			describeOrigin(o), override.Describe(o.Final), override.Describe(other.Rendered), describeOrigin(other))
	}
	p := s.objectProblem(o, "is made by %s, and also by %s; %s", describeOrigin(o), describeOrigin(other), s.collisionFix(o, other))
	// If the component itself lists the trait, that is the line to change.
	if i := slices.Index(componentNames(s.app.Spec.Components), o.Component); i >= 0 && traitOf(o) != "" {
		for j, trait := range s.app.Spec.Components[i].Traits {
			if strings.Replace(trait.Type, "@", "-", 1) == o.Trait {
				p.Path = s.componentPath(o.Component).Child("traits").Index(j).String()
			}
		}
	}
	return p
}

// traitOf returns the type of the trait that rendered an object, or "" if the component's own definition did.
func traitOf(o Object) string {
	if o.Trait == definition.AuxiliaryWorkload {
		return ""
	}
	return o.Trait
}

func describeOrigin(o Object) string {
	if trait := traitOf(o); trait != "" {
		return fmt.Sprintf("trait %s of component %q", trait, o.Component)
	}
	return fmt.Sprintf("component %q", o.Component)
}

// collisionFix returns advice for two objects that were rendered with the same identity.
func (s *Step) collisionFix(o, other Object) string {
	// KubeVela calls a pinned trait NAME-VERSION.
	madeBy := func(trait string) bool {
		return slices.ContainsFunc([]string{o.Trait, other.Trait}, func(name string) bool { return name == trait || strings.HasPrefix(name, trait+"-v") })
	}
	service := o.Final.GetAPIVersion() == "v1" && o.Final.GetKind() == "Service"
	replicas := len(s.extraReplicaKeys[o.Component])
	for _, c := range s.components {
		if c.Name == o.Component && c.Name == other.Component {
			replicas++
		}
	}
	switch {
	case o.Trait == other.Trait && replicas > 1:
		return "the replication policy copies the component, so its definitions must put context.replicaKey in each name"
	case madeBy("gateway") && o.Trait == other.Trait && o.Component == other.Component:
		return "give each gateway trait a name of its own"
	case madeBy("gateway") && service:
		return fmt.Sprintf("set existingServiceName: %s on the gateway trait, so that it makes no Service of its own", o.Final.GetName())
	case madeBy("expose") && service && o.Component == other.Component:
		return "remove the expose trait, or what else makes the Service, such as expose: true on a port"
	}
	return "give one another name"
}
