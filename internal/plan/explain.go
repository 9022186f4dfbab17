package plan

import (
	"github.com/flotilla-oam/flotilla/internal/fleet"
)

// A Verdict is what one topology of a step makes of a cluster.
type Verdict struct {
	Policy   string
	Selected bool
	Reasons  []fleet.Reason
}

// Verdicts returns what each of the step's topologies makes of a cluster. A
// step with Problems has none.
func (s *Step) Verdicts(fleet fleet.Fleet, cluster fleet.Cluster) []Verdict {
	if len(s.Problems) > 0 {
		return nil
	}
	verdicts := make([]Verdict, len(s.topologies))
	for i, t := range s.topologies {
		verdicts[i].Policy = t.policy
		verdicts[i].Selected, verdicts[i].Reasons = t.Explain(fleet, cluster)
	}
	return verdicts
}

// PolicyNames lists the step's policies, in its order.
func (s *Step) PolicyNames() []string { return s.policies }

// ComponentNames lists what the step deploys where nothing is excluded.
func (s *Step) ComponentNames() []string { return componentNames(s.components) }
