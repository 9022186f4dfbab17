package plan

import (
	"slices"
	"time"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-oam/flotilla/internal/problem"
)

const defaultProgressDeadline = 10 * time.Minute

var rolloutTypes = []string{"All", "Progressive", "ProgressivePerGroup"}

// Strategy says how a rollout goes through its clusters. Only type All and
// ProgressDeadline can be deployed. The rest is read so that an Application
// that has it, such as an imported one, can still be previewed.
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
}

func (s *Step) readStrategy(strategy Strategy, at *field.Path) {
	switch {
	case strategy.Type == "" || strategy.Type == "All":
	case slices.Contains(rolloutTypes, strategy.Type):
		s.Unsupported = append(s.Unsupported, problem.At(at.Child("type"), "rollout type %q is not supported; use All", strategy.Type))
	default:
		s.refuse(at.Child("type"), "unknown rollout type %q%s", strategy.Type, problem.Suggest(strategy.Type, rolloutTypes))
	}
	if deadline := strategy.ProgressDeadline; deadline != nil {
		if s.ProgressDeadline = deadline.Duration; deadline.Duration <= 0 {
			s.refuse(at.Child("progressDeadline"), "must be a positive duration, such as 10m")
		}
	}
	for _, f := range []struct {
		name  string
		given bool
	}{
		{"canaries", strategy.Canaries != nil},
		{"maxConcurrency", strategy.MaxConcurrency != nil},
		{"maxFailures", strategy.MaxFailures != nil},
		{"minSuccessTime", strategy.MinSuccessTime != nil},
		{"timeout", strategy.Timeout != nil},
		{"approveBefore", strategy.ApproveBefore != nil},
		{"onFailure", strategy.OnFailure != ""},
	} {
		if f.given {
			s.Unsupported = append(s.Unsupported, problem.At(at.Child(f.name), "%s is not supported; remove it, and every cluster is deployed at once", f.name))
		}
	}
}

// Unsupported returns what an Application asks of its rollouts that cannot be
// deployed. It changes no object, so a preview need only warn of it.
func Unsupported(app *v1beta1.Application) problem.List {
	var problems problem.List
	for _, step := range Steps(app) {
		problems = append(problems, step.Unsupported...)
	}
	return problems
}
