package plan

import (
	"regexp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-oam/flotilla/internal/input"
)

const (
	typeAll         = "All"
	typeProgressive = "Progressive"
	typePerGroup    = "ProgressivePerGroup"

	onFailureHalt     = "Halt"
	onFailureRollback = "Rollback"
)

var percentage = regexp.MustCompile(`^(100|[1-9]?[0-9])%$`)

// Strategy is a step's rolloutStrategy: the order and pace in which clusters get a revision.
type Strategy struct {
	Type             string              `json:"type,omitempty"`
	Canaries         []string            `json:"canaries,omitempty"`
	MaxConcurrency   *intstr.IntOrString `json:"maxConcurrency,omitempty"`
	MaxFailures      *intstr.IntOrString `json:"maxFailures,omitempty"`
	MinSuccessTime   *metav1.Duration    `json:"minSuccessTime,omitempty"`
	ProgressDeadline *metav1.Duration    `json:"progressDeadline,omitempty"`
	Timeout          *metav1.Duration    `json:"timeout,omitempty"`
	ApproveBefore    []string            `json:"approveBefore,omitempty"`
	OnFailure        string              `json:"onFailure,omitempty"`
	Traffic          *Traffic            `json:"traffic,omitempty"`
}

// RollsBack reports whether a failure rolls the clusters back to the last good revision.
func (s Strategy) RollsBack() bool { return s.OnFailure == onFailureRollback }

// deadline returns the progressDeadline. For one that checkStrategy refuses, it returns the default.
func (s Strategy) deadline() time.Duration {
	if d := durationOr(s.ProgressDeadline, 0); d > 0 {
		return d
	}
	return defaultProgressDeadline
}

func (s *Step) strategyPath(name string) *field.Path { return s.path.Child("rolloutStrategy", name) }

func (s *Step) checkStrategy() {
	strategy := s.Strategy
	s.checkChoice("type", strategy.Type, typeAll, typeProgressive, typePerGroup)
	s.checkChoice("onFailure", strategy.OnFailure, onFailureHalt, onFailureRollback)
	s.checkAmount("maxConcurrency", strategy.MaxConcurrency, 1)
	s.checkAmount("maxFailures", strategy.MaxFailures, 0)
	if d := strategy.MinSuccessTime; d != nil && d.Duration < 0 {
		s.refuse(s.strategyPath("minSuccessTime"), "must not be negative; write a duration such as 5m")
	}
	if d := strategy.ProgressDeadline; d != nil && d.Duration <= 0 {
		s.refuse(s.strategyPath("progressDeadline"), "must be a positive duration, such as 10m")
	}
	if d := strategy.Timeout; d != nil && d.Duration <= max(0, durationOr(strategy.MinSuccessTime, 0)) {
		s.refuse(s.strategyPath("timeout"), "leaves no time for even one cluster; make it positive and longer than minSuccessTime, or remove it for no limit")
	}
	s.checkTrafficSteps()
	for i, name := range strategy.Canaries {
		if slices.Index(strategy.Canaries, name) < i {
			s.refuse(s.strategyPath("canaries").Index(i), "canary %q is listed twice; keep one", name)
		}
	}
	if len(s.Problems) > 0 {
		return // The list of sets may be incomplete.
	}
	for i, set := range strategy.ApproveBefore {
		if !slices.Contains(s.sets(), set) {
			s.refuse(s.strategyPath("approveBefore").Index(i), "set %q is not in the clusterSets of the step's topology, so nothing would wait for its approval%s",
				set, input.Suggest(set, s.sets()))
		}
	}
}

func (s *Step) checkChoice(name, value string, choices ...string) {
	if value != "" && !slices.Contains(choices, value) {
		s.refuse(s.strategyPath(name), "unknown %s %q%s", name, value, input.Suggest(value, choices))
	}
}

func (s *Step) checkAmount(name string, amount *intstr.IntOrString, least int) {
	if amount != nil && (amount.Type == intstr.String && !percentage.MatchString(amount.StrVal) || scaled(amount, 100) < least) {
		s.refuse(s.strategyPath(name), "cannot be %q; write a whole number from %d with no quotes, or a percentage from %d%% to 100%%", amount.String(), least, least)
	}
}

func (s *Step) checkCanaries(selected []string) input.Problems {
	var problems input.Problems
	for i, name := range s.Strategy.Canaries {
		if !slices.Contains(selected, name) {
			problems = append(problems, input.ProblemAt(s.strategyPath("canaries").Index(i),
				"canary %q is not among the clusters that the step selects%s", name, input.Suggest(name, selected)))
		}
	}
	return problems
}
