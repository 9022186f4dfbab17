package steer

import (
	"cmp"
	"slices"
	"strings"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

func (s subject) restart(o *Offer) {
	p := s.steering.Restart
	if o.refuseAs(p) {
		return
	}
	component, cluster := o.Choice.Component, o.Choice.Cluster
	clusters, where := s.allOf(p, isSelected), clustersOf(p)
	// After a rollback, the rollouts' clusters may be other than those of the revision that runs.
	if component != "" && s.RolledBackTo == "" {
		has := s.clustersWhere(func(c v1alpha1.ClusterStatus) bool { return isSelected(c) && c.Components[component] != "" })
		clusters = slices.DeleteFunc(has, func(name string) bool { _, listed := slices.BinarySearch(clusters, name); return !listed })
		where = namedClusters(clusters)
	}
	o.choose(parameterComponent, "Component", component, "Every component", p.Components)
	o.choose(parameterCluster, "Cluster", cluster, "Every cluster", clusters)
	if cluster != "" {
		clusters = []string{cluster}
		where = namedClusters(clusters)
	}
	o.say("The pods of %s are replaced on %s. The revision stays %s.", cmp.Or(component, strings.Join(p.Components, ", ")), where, s.running())
	o.say("Deployments, StatefulSets, DaemonSets and Knative Services restart. Jobs do not run again.")
	o.say("The restart follows the waves, soaks and deployment windows, and needs its own approvals. It has no checks or traffic steps.")
	s.noteRestartEnds(o)
	s.notePause(o)
	s.notePausedClusters(o, clusters)
}

// noteRestartEnds says so if an action abandons a restart.
func (s subject) noteRestartEnds(o *Offer) {
	if restart := s.unfinishedRestart(); restart != nil {
		o.say("This ends the restart that %s asked for.", restart.User)
	}
}
