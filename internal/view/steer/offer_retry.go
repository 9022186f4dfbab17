package steer

import (
	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/view"
)

func (s subject) retry(o *Offer) {
	p := s.steering.Retry
	if o.refuseAs(p) {
		return
	}
	o.Suggested = s.State == view.Failed
	failed, where := s.allOf(p, func(c v1alpha1.ClusterStatus) bool { return c.State == v1alpha1.ClusterFailed }), clustersOf(p)
	if cluster := o.Choice.Cluster; cluster != "" || p.ClusterCount > 1 {
		o.choose(parameterCluster, "Cluster", cluster, "Every failed cluster", failed)
	}
	if cluster := o.Choice.Cluster; cluster != "" {
		where = namedClusters([]string{cluster})
	}
	o.Title = "Retry " + s.Revision
	switch restart := s.unfinishedRestart(); {
	case restart != nil && restart.Outcome == v1alpha1.OutcomeFailed:
		o.Title = "Retry the restart of " + s.running()
		if p.ClusterCount > 0 {
			o.say("The workloads of revision %s are restarted again on %s.", s.running(), where)
		}
		o.say("The restart goes on to the clusters that it has not reached.")
	case s.RolledBackTo != "":
		o.say("Revision %s, which was rolled back, is rolled out again from its first wave. It replaces %s.", s.Revision, s.RolledBackTo)
		o.say("Its checks, traffic steps and deployment windows apply. Sets that were approved for it need no new approval.")
		s.noteRestartEnds(o)
	case p.ClusterCount > 0:
		o.say("Revision %s is tried again on %s. Jobs that failed there run again.", s.Revision, where)
		o.say("The rollout then goes on to any clusters that it has not reached.")
	default:
		o.say("The rollout of revision %s goes on from where it stopped.", s.Revision)
	}
	if o.Choice.Cluster != "" && p.ClusterCount > 1 {
		o.say("The controller refuses this if the other clusters that failed would halt the rollout again.")
	}
	s.notePause(o)
}
