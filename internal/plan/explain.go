package plan

import (
	"github.com/flotilla-oam/flotilla/internal/fleet"
)

// A Verdict says whether one topology of a step selects a cluster, and why.
type Verdict struct {
	Policy   string
	Selected bool
	Reasons  []fleet.Reason
}

// Verdicts returns the verdict of each of the step's topologies on a cluster. It
// returns nil if the step has Problems.
func (s *Step) Verdicts(f fleet.Fleet, cluster fleet.Cluster) []Verdict {
	if len(s.Problems) > 0 {
		return nil
	}
	verdicts := make([]Verdict, len(s.topologies))
	for i, t := range s.topologies {
		verdicts[i].Policy = t.policy
		verdicts[i].Selected, verdicts[i].Reasons = t.Explain(f, cluster)
	}
	return verdicts
}

// PolicyNames returns the names of the step's policies, in the order that the step lists them.
func (s *Step) PolicyNames() []string { return s.policies }
