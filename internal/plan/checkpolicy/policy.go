package checkpolicy

import (
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

const (
	// MaxPerStep limits the checks, because the status holds every result of every cluster in flight.
	MaxPerStep = 20
	// MaxPerCluster is higher, because a check is repeated if its component is in several namespaces, or has replicas.
	MaxPerCluster = 60
	// MinInterval is the shortest interval of a check, and of a traffic step.
	MinInterval = time.Second

	maxMeasurements = 1000
)

// A Check is one check of a policy. It is valid if Parse returned no problem.
type Check struct {
	CheckSpec
	policy string
	path   *field.Path
	// kindPath is where the check's only kind is written.
	kindPath *field.Path
}

// Parse reads a policy's properties, which are written at path. deadline is the step's progressDeadline.
func Parse(policy string, properties []byte, path *field.Path, deadline time.Duration) ([]Check, input.Problems) {
	var spec Spec
	if problems := input.Decode(properties, &spec, path); len(problems) > 0 {
		return nil, problems.InPolicy(policy)
	}
	if len(spec.Checks) == 0 {
		return nil, input.Problems{input.ProblemAt(path.Child("checks"), "the policy has no check; add one, or remove the policy")}.InPolicy(policy)
	}
	var checks []Check
	var problems input.Problems
	for i, written := range spec.Checks {
		r := report{Check: Check{CheckSpec: written, policy: policy, path: path.Child("checks").Index(i)}}
		r.checkCommonFields(deadline)
		if r.checkKind(deadline) {
			checks = append(checks, r.Check)
		}
		problems = append(problems, r.problems...)
	}
	return checks, problems
}

// CheckTogether refuses the checks of one step, from all of its policies, if they are too many or share a name.
func CheckTogether(checks []Check) input.Problems {
	if len(checks) > MaxPerStep {
		c := checks[MaxPerStep]
		return input.Problems{c.problem(c.path, "the step has %d checks, over the limit of %d; remove some, or combine them in one job", len(checks), MaxPerStep)}
	}
	var problems input.Problems
	for i, c := range checks {
		if c.Name != "" && slices.ContainsFunc(checks[:i], func(other Check) bool { return other.Name == c.Name }) {
			problems = append(problems, c.problem(c.path.Child("name"), "two checks of the step are named %q; rename one", c.Name))
		}
	}
	return problems
}

// CheckSets refuses unknown sets, whose names are probably misspelled. mentioned lists the sets that the step's
// topologies name, which count as known.
func (c Check) CheckSets(f fleet.Fleet, mentioned []string) input.Problems {
	var problems input.Problems
	for i, set := range c.ClusterSets {
		at := c.path.Child("clusterSets").Index(i)
		if err := f.SetError(set); err != nil {
			problems = append(problems, c.problem(at, "ClusterSet %q has a bad selector; correct it: %v", set, err))
		} else if !f.HasSet(set) && !slices.Contains(mentioned, set) {
			problems = append(problems, c.problem(at, "set %q has no member and no ClusterSet object, so check %q would never run there%s",
				set, c.Name, input.Suggest(set, append(f.SetNames(), mentioned...))))
		}
	}
	return problems
}

// AppliesTo reports whether a cluster is in one of the check's sets. A check without sets applies to every cluster.
func (c Check) AppliesTo(cluster fleet.Cluster) bool {
	return len(c.ClusterSets) == 0 || slices.ContainsFunc(c.ClusterSets, cluster.In)
}

// ComponentProblem returns a problem that points at the check's component.
func (c Check) ComponentProblem(format string, args ...any) input.Problem {
	return c.problem(c.kindPath.Child("component"), format, args...)
}

func (c Check) problem(at *field.Path, format string, args ...any) input.Problem {
	p := input.ProblemAt(at, format, args...)
	p.Policy = c.policy
	return p
}

// withDefaults returns the fields that all kinds have. A job is slow and has side effects, so by default one run decides.
func (c Check) withDefaults() rollout.Check {
	check := rollout.Check{Name: c.Name, Interval: 10 * time.Second, Count: 3, FailureLimit: 1}
	if c.Job != nil {
		check.Interval, check.Count, check.FailureLimit = time.Minute, 1, 0
	}
	check.Interval = valueOr(c.Interval, metav1.Duration{Duration: check.Interval}).Duration
	check.Count, check.FailureLimit = valueOr(c.Count, check.Count), valueOr(c.FailureLimit, check.FailureLimit)
	return check
}

func valueOr[T any](given *T, otherwise T) T {
	if given == nil {
		return otherwise
	}
	return *given
}

// A report collects the problems of one check.
type report struct {
	Check
	problems input.Problems
}

func (r *report) refuse(at *field.Path, format string, args ...any) {
	r.problems = append(r.problems, r.problem(at, format, args...))
}

func (r *report) checkRange(at *field.Path, value *int, least, most int) {
	if value != nil && (*value < least || *value > most) {
		r.refuse(at, "cannot be %d; write a whole number from %d to %d", *value, least, most)
	}
}

func (r *report) checkCommonFields(deadline time.Duration) {
	switch at := r.path.Child("name"); {
	case r.Name == "":
		r.refuse(at, "the check has no name; give it one, such as home")
	case len(validation.IsDNS1123Label(r.Name)) > 0:
		r.refuse(at, "%q cannot name a check; use up to 63 lower-case letters, digits and dashes, with no dash at either end", r.Name)
	}
	if r.ClusterSets != nil && len(r.ClusterSets) == 0 {
		r.refuse(r.path.Child("clusterSets"), "lists no set; list one, or remove clusterSets to run the check on every cluster")
	}
	switch at, interval := r.path.Child("interval"), r.withDefaults().Interval; {
	case interval < MinInterval:
		r.refuse(at, "%s is too short; write an interval of at least %s", interval, MinInterval)
	case interval >= deadline:
		r.refuse(at, "the check's interval is %s, so the step's progressDeadline of %s would pass between two measurements; set a shorter interval, or a longer progressDeadline", interval, deadline)
	}
	r.checkRange(r.path.Child("count"), r.Count, 1, maxMeasurements)
	r.checkRange(r.path.Child("failureLimit"), r.FailureLimit, 0, maxMeasurements)
}

// checkKind checks the fields of the check's kind, and reports whether it has exactly one.
func (r *report) checkKind(deadline time.Duration) bool {
	kinds := r.kinds()
	if len(kinds) == 0 {
		r.refuse(r.path, "the check does not say what to measure; set one of http, knative, prometheus and job")
		return false
	}
	if len(kinds) > 1 {
		r.refuse(r.path.Child(kinds[1]), "the check has %s, but can have only one kind; write a check for each", strings.Join(kinds, " and "))
		return false
	}
	r.kindPath = r.path.Child(kinds[0])
	switch {
	case r.HTTP != nil:
		r.checkHTTP()
	case r.Knative != nil:
		r.checkKnative()
	case r.Prometheus != nil:
		r.checkPrometheus(deadline)
	case r.Job != nil:
		r.checkJob()
	}
	return true
}
