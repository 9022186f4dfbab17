package plan

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/internal/plan/checkpolicy"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

// CandidateTag is the Knative tag of the new revision during traffic steps.
const CandidateTag = "candidate"

const (
	defaultTrafficInterval = time.Minute
	allTraffic             = 100
)

// Traffic is a strategy's traffic steps, as they are written.
type Traffic struct {
	Steps    []int            `json:"steps"`
	Interval *metav1.Duration `json:"interval,omitempty"`
}

// TrafficSteps returns the steps that each cluster takes before it gives the new revision all requests.
func (s Strategy) TrafficSteps() rollout.TrafficSteps {
	if s.Traffic == nil {
		return rollout.TrafficSteps{}
	}
	return rollout.TrafficSteps{
		// Every turn ends with all requests, whether or not that step is written.
		Percents: slices.DeleteFunc(slices.Clone(s.Traffic.Steps), func(percent int) bool { return percent == allTraffic }),
		Interval: durationOr(s.Traffic.Interval, defaultTrafficInterval),
	}
}

func (s *Step) checkTrafficSteps() {
	if s.Strategy.Traffic == nil {
		return
	}
	at, steps := s.strategyPath("traffic"), s.Strategy.Traffic.Steps
	if len(steps) == 0 {
		s.refuse(at.Child("steps"), "lists no step; write the new revision's shares of the requests, such as [0, 10, 50], or remove traffic")
	}
	for i, percent := range steps {
		if percent < 0 || percent > allTraffic {
			s.refuse(at.Child("steps").Index(i), "cannot be %d; write a percentage from 0 to 100", percent)
		} else if i > 0 && percent <= steps[i-1] && steps[i-1] <= allTraffic {
			s.refuse(at.Child("steps").Index(i), "%d is not above the step before it, which is %d; write steps that rise, such as [0, 10, 50]", percent, steps[i-1])
		}
	}
	traffic := s.Strategy.TrafficSteps()
	if traffic.Interval < checkpolicy.MinInterval {
		s.refuse(at.Child("interval"), "%s is too short; write an interval of at least %s", traffic.Interval, checkpolicy.MinInterval)
	}
	soak := durationOr(s.Strategy.MinSuccessTime, 0)
	least := time.Duration(len(traffic.Percents))*traffic.Interval + soak
	if d := s.Strategy.Timeout; d != nil && d.Duration > max(0, soak) && d.Duration <= least {
		s.refuse(s.strategyPath("timeout"), "leaves no time for even one cluster, whose traffic steps and minSuccessTime take %s; make it longer, or remove it for no limit", least)
	}
}
