package plan

import (
	"slices"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/plan/checkpolicy"
	"github.com/flotilla-oam/flotilla/internal/plan/override"
	"github.com/flotilla-oam/flotilla/internal/plan/render"
)

const ownTrafficMessage = "sets its own traffic, but the step's rolloutStrategy.traffic routes its requests; remove one of the two"

// routingFields are the fields of a Knative Service that Flotilla writes during traffic steps.
var routingFields = []struct {
	path    input.FieldPath
	message string
}{
	{input.FieldPath{"spec", "traffic"}, ownTrafficMessage},
	{input.FieldPath{"spec", "template", "metadata", "name"}, "names its revision, but the step's rolloutStrategy.traffic needs Knative to name each one; remove one of the two"},
}

// checkTrafficProperty refuses the property traffic beside traffic steps. It needs no rendering, so admission runs it too.
func checkTrafficProperty(s *Step) input.Problems {
	if s.Strategy.Traffic == nil {
		return nil
	}
	var problems input.Problems
	rules := s.componentRules()
	for _, c := range s.components {
		// Only the Knative form of webservice has this property.
		if c.Type != render.KnativeService && c.Type != render.Webservice {
			continue
		}
		if isSet(override.ComponentOf(c).Properties["traffic"]) {
			at := s.componentPath(c.Name)
			if s.isWritten(c.Name) {
				at = at.Child("properties", "traffic")
			}
			problems = append(problems, input.ProblemAt(at, "component %q %s", c.Name, ownTrafficMessage))
		}
		for _, rule := range slices.Concat(rules[c.Name]...) {
			if isSet(rule.Properties["traffic"]) {
				problems = append(problems, rule.Attribute(input.ProblemAt(rule.Path.Child("properties", "traffic"), "component %q %s", c.Name, ownTrafficMessage))...)
			}
		}
	}
	return problems.Grouped()
}

// checkRouting refuses the Knative Services on one cluster whose requests the step's traffic steps could not route.
func (s *Step) checkRouting(parts []Part) input.Problems {
	if s.Strategy.Traffic == nil {
		return nil
	}
	var problems input.Problems
	for _, part := range parts {
		if part.Opaque != "" && !part.Unread && part.MentionsKnativeService() {
			problems = append(problems, input.ProblemAt(s.strategyPath("traffic"),
				"component %q is delegated to KubeVela, because %s, so Flotilla cannot route its requests; deploy it in a step without traffic steps", part.Spec.Name, part.Opaque))
		}
		for _, o := range part.Objects {
			if !checkpolicy.IsKnativeService(o.Final) {
				continue
			}
			if o.OnHub {
				problems = append(problems, s.objectProblem(o, "the Knative Service goes to the hub, so a cluster's traffic steps cannot route its requests; deploy it in a step without traffic steps"))
			}
			// A published vCluster joins the name and the namespace in one DNS label, and any cluster may be published later.
			label := CandidateTag + "-" + o.Final.GetName() + "-" + o.Final.GetNamespace()
			if excess := len(label) - validation.DNS1123LabelMaxLength; excess > 0 {
				problems = append(problems, s.objectProblem(o, "traffic steps give the new revision a host name that can begin with %s, which is longer than %d characters; shorten the Knative Service's name or namespace by %d",
					label, validation.DNS1123LabelMaxLength, excess))
			}
			for _, f := range routingFields {
				if hasField(o.Final.Object, f.path) {
					problems = append(problems, s.objectProblem(whenFieldWasSet(o, f.path), "the Knative Service %s", f.message))
				}
			}
		}
	}
	return problems
}

// whenFieldWasSet returns the object with only the writes up to the one that added a field, so that a problem points there.
func whenFieldWasSet(o Object, path input.FieldPath) Object {
	n := len(o.Writes)
	for n > 0 && hasField(o.Writes[n-1].Result, path) {
		n--
	}
	if n > 0 || !hasField(o.Rendered.Object, path) {
		n = min(n+1, len(o.Writes))
	}
	earlier := *o.Object
	earlier.Writes, o.Object = o.Writes[:n], &earlier
	return o
}

func hasField(object map[string]any, path input.FieldPath) bool {
	value, _ := path.In(object)
	return isSet(value)
}

func isSet(value any) bool {
	list, isList := value.([]any)
	return value != nil && value != "" && (!isList || len(list) > 0)
}

// checkSomethingToRoute refuses traffic steps if no cluster has a Knative Service. One that is excluded counts, so that
// the step stays valid whichever clusters it selects.
func (s *Step) checkSomethingToRoute(placements []Placement) input.Problems {
	mayHaveOne := func(p Placement) bool {
		return len(p.Problems) > 0 || p.Waiting != "" || hasKnativeService(p.Parts) || hasKnativeService(p.excluded) ||
			slices.ContainsFunc(slices.Concat(p.Parts, p.excluded), func(part Part) bool { return part.Unread })
	}
	if s.Strategy.Traffic == nil || len(placements) == 0 || slices.ContainsFunc(placements, mayHaveOne) {
		return nil
	}
	return input.Problems{s.nothingToRoute()}
}

func (s *Step) nothingToRoute() input.Problem {
	return input.ProblemAt(s.strategyPath("traffic"), "the step deploys no Knative Service, and only those can split their requests; remove traffic, or use a component of type %s", render.KnativeService)
}

func hasKnativeService(parts []Part) bool {
	return slices.ContainsFunc(parts, func(part Part) bool {
		return slices.ContainsFunc(part.Objects, func(o Object) bool { return checkpolicy.IsKnativeService(o.Final) })
	})
}

// builtInWorkloads lists KubeVela's component types that render a workload of Kubernetes' own.
var builtInWorkloads = []string{render.Webservice, "worker", "task", "cron-task", "daemon", "statefulset"}

// CheckKnativeUse refuses knative checks and traffic steps for components whose types show that they are no Knative
// Services. It is for admission, which renders nothing. types lists the component types that render a Knative Service.
func CheckKnativeUse(app *v1beta1.Application, types ...string) input.Problems {
	var problems input.Problems
	for _, s := range Steps(app) {
		if len(s.Problems) > 0 || slices.ContainsFunc(s.overrides, override.Policy.ChangesManifests) {
			continue // A manifest override can change an object's kind.
		}
		mayBeKnative := func(c common.ApplicationComponent) bool {
			return slices.Contains(types, c.Type) || !slices.Contains(builtInWorkloads, c.Type)
		}
		if s.Strategy.Traffic != nil && !slices.ContainsFunc(s.components, mayBeKnative) {
			problems = append(problems, s.nothingToRoute())
		}
		for _, check := range s.checks {
			if check.Knative != nil && slices.ContainsFunc(s.components, func(c common.ApplicationComponent) bool { return c.Name == check.Component() && !mayBeKnative(c) }) {
				problems = append(problems, check.NotKnative())
			}
		}
	}
	return problems
}
