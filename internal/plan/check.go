package plan

import (
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/plan/override"
)

// An Identity is what makes two manifests the same object on a cluster.
type Identity struct {
	schema.GroupKind
	Namespace, Name string
	OnHub           bool
}

// Identity returns the object's final identity.
func (o Object) Identity() Identity {
	return Identity{o.Final.GroupVersionKind().GroupKind(), o.Final.GetNamespace(), o.Final.GetName(), o.OnHub}
}

// check looks at one cluster's final objects.
func (s *Step) check(parts []Part) input.Problems {
	var problems input.Problems
	seen := map[Identity]Object{}
	for _, part := range parts {
		for _, o := range part.Objects {
			id := o.Identity()
			other, taken := seen[id]
			switch {
			case id.Kind == "" || id.Name == "" || o.Final.GetAPIVersion() == "":
				problems = append(problems, s.blame(o, "the result lacks an apiVersion, kind or metadata.name; keep all three"))
			case len(o.Writes) > 0 && id.Namespace == "" && o.Rendered.GetNamespace() != "" && !o.ClusterScoped():
				problems = append(problems, s.blame(o, "the result lacks metadata.namespace; keep it, or set another"))
			case taken && o.Component == other.Component && o.Output == other.Output && reflect.DeepEqual(o.Final, other.Final):
				// A component that goes to two namespaces may have one object for both.
			case taken && len(o.Writes) == 0 && len(other.Writes) > 0:
				problems = append(problems, s.collision(other, o))
			case taken:
				problems = append(problems, s.collision(o, other))
			default:
				problems = slices.Concat(problems, s.checkValidity(part, o), s.checkRatios(part, o))
			}
			seen[id] = o
		}
	}
	return problems
}

// blame lays a problem at the last override of an object, or else at its component.
func (s *Step) blame(o Object, format string, args ...any) input.Problem {
	p := input.ProblemAt(s.componentPath(o.Component), format, args...)
	if n := len(o.Writes); n > 0 {
		last := o.Writes[n-1]
		p.Path, p.Policy, p.Set = last.Path.String(), last.Policy, last.Set
	}
	p.Object = override.Describe(o.Rendered)
	return p
}
