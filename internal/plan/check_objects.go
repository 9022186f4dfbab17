package plan

import (
	"reflect"

	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/plan/override"
)

// checkObjects checks one cluster's final objects. Each must have a complete identity that no other object has, and
// must then pass the objectChecks.
func (s *Step) checkObjects(parts []Part) input.Problems {
	var problems input.Problems
	seen := map[Identity]Object{}
	for _, part := range parts {
		for _, o := range part.Objects {
			id := o.Identity()
			other, taken := seen[id]
			switch {
			case id.Kind == "" || id.Name == "" || o.Final.GetAPIVersion() == "":
				problems = append(problems, s.objectProblem(o, "the resulting object is missing its apiVersion, kind or metadata.name; keep all three"))
			case len(o.Writes) > 0 && id.Namespace == "" && o.Rendered.GetNamespace() != "" && !o.ClusterScoped():
				problems = append(problems, s.objectProblem(o, "the resulting object is missing metadata.namespace; keep it, or set another"))
			case taken && o.Component == other.Component && o.Output == other.Output && reflect.DeepEqual(o.Final, other.Final):
				// A component that is deployed to two namespaces may render the same object for both.
			case taken && len(o.Writes) == 0 && len(other.Writes) > 0:
				problems = append(problems, s.collision(other, o))
			case taken:
				problems = append(problems, s.collision(o, other))
			default:
				for _, check := range objectChecks {
					problems = append(problems, check(s, part, o)...)
				}
			}
			seen[id] = o
		}
	}
	return problems
}

// objectProblem returns a problem with an object. The problem points at the last override that changed the object or,
// if there is none, at its component.
func (s *Step) objectProblem(o Object, format string, args ...any) input.Problem {
	p := input.ProblemAt(s.componentPath(o.Component), format, args...)
	if n := len(o.Writes); n > 0 {
		last := o.Writes[n-1]
		p.Path, p.Policy, p.Set = last.Path.String(), last.Policy, last.Set
	}
	p.Object = override.Describe(o.Rendered)
	return p
}
