package steer

import (
	"fmt"
	"slices"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

func (s subject) pause(o *Offer) {
	cluster, paused := o.Choice.Cluster, s.pausedClusters()
	if slices.Contains(paused, cluster) {
		o.refuse("Cluster %s is already paused.", cluster)
	}
	o.choose(parameterCluster, "Cluster", cluster, "The whole rollout", slices.DeleteFunc(s.Clusters(), func(name string) bool { return slices.Contains(paused, name) }))
	switch {
	case cluster != "":
		o.Title = fmt.Sprintf("Pause %s on %s", s.Application, cluster)
		o.say("Flotilla writes nothing of %s to cluster %s, and repairs no drift there, so that you can fix it by hand.", s.Application, cluster)
		o.say("Rollouts and rollbacks wait for the cluster until you resume it by name, even those of later revisions.")
		o.say("If a rollout with traffic steps fails, its traffic still returns there, unless you have edited the route.")
	case s.steering.PausedBy != "":
		o.refuse("The rollouts are already paused by %s.", s.steering.PausedBy)
	default:
		o.say("No further cluster starts until you resume %s, even for later revisions.", s.Application)
		o.say("Clusters that have started finish, except that one at a traffic step stays at that step.")
		o.say("Drift is still repaired, and a rollback still goes ahead.")
	}
}

func (s subject) resume(o *Offer) {
	paused, whole := s.pausedClusters(), ""
	switch {
	case s.steering.Paused:
		whole = "The whole rollout"
	case len(paused) == 0:
		o.refuse("Nobody has paused %s. For a suspended workflow, run vela workflow resume.", s.Application)
		return
	case o.Choice.Cluster == "":
		o.Choice.Cluster = paused[0]
	}
	o.Suggested = true
	o.choose(parameterCluster, "Cluster", o.Choice.Cluster, whole, paused)
	if cluster := o.Choice.Cluster; cluster != "" {
		o.Title = fmt.Sprintf("Resume %s on %s", s.Application, cluster)
		o.say("Flotilla writes to cluster %s again. It overwrites what was changed there by hand, in the fields that the Application sets.", cluster)
		o.say("The cluster is repaired at once, and gets a newer revision only in its turn.")
		s.notePause(o)
		return
	}
	if by := s.steering.PausedBy; by != "" {
		o.say("The pause by %s ends, and clusters may start again.", by)
	}
	if s.steering.PausedBy == "" || s.hasReason(v1alpha1.ReasonRecordLost) {
		o.say("The record of the rollouts was lost, and with it any pause, approval or rollback. The clusters get revision %s: check that they should.", s.running())
	}
	o.say("Approvals and deployment windows still apply.")
	s.notePausedClusters(o, paused)
}
