package steer

import (
	"cmp"
	"fmt"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

func (s subject) rollBack(o *Offer) {
	targets := s.steering.RollbackTargets
	if len(targets) == 0 {
		o.refuse("There is no other completed revision to roll back to.")
		return
	}
	// The request always names its target, so that it goes to the revision that was shown.
	to := cmp.Or(o.Choice.To, targets[0])
	o.Choice.To, o.Title = to, fmt.Sprintf("Roll %s back to %s", s.Application, to)
	o.choose(parameterTo, "Revision", to, "", targets)
	o.say("Revision %s is abandoned, and the clusters get revision %s.", s.running(), to)
	if other := s.clustersWhere(func(c v1alpha1.ClusterStatus) bool { return isSelected(c) && c.Revision != "" && c.Revision != to }); len(other) > 0 {
		o.say("A revision other than %s now runs on %s.", to, namedClusters(other))
	}
	o.say("Unhealthy clusters go first, within maxConcurrency. Waves, approvals, checks, traffic steps and deployment windows are skipped, and completed Jobs do not run again.")
	o.say("The Application is not edited. Its spec, %s, is not tried again until you change it or retry.", s.Revision)
	s.noteRestartEnds(o)
	s.notePausedClusters(o, s.pausedClusters())
}
