package rollout

import (
	"slices"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/input"
)

func (d *decision) requestRestart(r Request) answer {
	clusters, components, refusal := d.checkRestart(r)
	if refusal.Answer != "" {
		return refusal
	}
	run := &d.Record.Run
	a := accept("restarting %s of revision %s on %s", input.AbbreviateList(components), d.desiredRevision().Name, input.AbbreviateList(clusters))
	if run.Restart.unfinished() {
		a.Message += "; this ends the restart that " + run.Restart.User + " asked for"
	}
	d.Record.endRestart()
	run.Restart = d.newRestart(r)
	return a
}

func (d *decision) newRestart(r Request) *Restart {
	return (&Restart{
		Request:   r.UID,
		User:      r.User,
		At:        d.Now,
		Component: r.Component,
		Cluster:   r.Cluster,
		Outcome:   v1alpha1.OutcomeInProgress,
	}).clone()
}

// checkRestart returns the clusters and components that a request would restart, or else its refusal.
func (d *decision) checkRestart(r Request) (clusters, components []string, refusal answer) {
	switch run := d.Record.Run; {
	case run.Rollback != nil && d.rollbackInProgress():
		return nil, nil, refuse("the rollback is still in progress; restart when it has ended")
	case run.Rollback == nil && !run.Completed:
		return nil, nil, refuse("revision %s has not completed; restart after it has completed or has been rolled back", d.Latest.Name)
	case run.Restart.unfinished() && run.Restart.hasTurn(inFlight):
		return nil, nil, refuse("some clusters are still restarting, as %s asked; see flotilla status %s", run.Restart.User, d.Application.Name)
	}
	restart := d.newRestart(r)
	if clusters, components = d.restartScope(restart); len(clusters) == 0 {
		return nil, nil, d.refuseEmptyRestart(r)
	}
	if pinned := d.pinnedClusters(restart); len(pinned) > 0 {
		return nil, nil, refuse("the traffic of %s is pinned until a turn passes there, so restarted pods would get no requests; "+
			"wait for that turn, run %s if it has failed, or name another cluster", input.AbbreviateList(pinned), d.retryCommand())
	}
	return clusters, components, answer{}
}

// restartScope returns the sorted names of the clusters and components that a restart affects.
func (d *decision) restartScope(restart *Restart) (clusters, components []string) {
	for _, s := range d.planRestart(restart) {
		for cluster, workloads := range s.workloads {
			clusters, components = append(clusters, cluster), append(components, namesOf(workloads)...)
		}
	}
	slices.Sort(clusters)
	slices.Sort(components)
	return slices.Compact(clusters), slices.Compact(components)
}

// pinnedClusters returns the sorted names of the clusters where a restart would make a Knative revision that gets no traffic.
func (d *decision) pinnedClusters(restart *Restart) []string {
	var pinned []string
	for _, s := range d.planRestart(restart) {
		for cluster, workloads := range s.workloads {
			state := d.Record.Run.Steps[s.Name]
			inTurn := !d.Record.hasRollback() && len(s.Traffic.Percents) > 0 && state.Admits(cluster) && state.Turns[cluster].Phase != TurnPassed
			if slices.ContainsFunc(workloads, func(c v1alpha1.InventoryComponent) bool {
				split := d.Clusters[cluster].healthOf(c).Traffic.Split && !d.Record.isHolding(cluster, c)
				return split || inTurn && slices.ContainsFunc(c.Objects, isKnativeService)
			}) {
				pinned = append(pinned, cluster)
			}
		}
	}
	slices.Sort(pinned)
	return slices.Compact(pinned)
}

func (d *decision) refuseEmptyRestart(r Request) answer {
	const none = "revision %s has no Deployment, StatefulSet, DaemonSet or Knative Service"
	name := d.desiredRevision().Name
	clusters, _ := d.restartScope(&Restart{})
	_, components := d.restartScope(&Restart{Cluster: r.Cluster})
	switch {
	case len(clusters) == 0:
		return refuse(none, name)
	case len(components) == 0:
		return refuse(none+" on cluster %q%s", name, r.Cluster, input.Suggest(r.Cluster, clusters))
	}
	return refuse(none+" in component %q%s", name, r.Component, input.Suggest(r.Component, components))
}

// retryRestart restarts the failed clusters again, because their pods most likely failed on something that
// they read at startup.
func (d *decision) retryRestart(cluster string) answer {
	run := &d.Record.Run
	retried := run.Restart.clone()
	var again []string
	for _, s := range d.planRestart(run.Restart) {
		before := run.Restart.Steps[s.Name]
		if before.Halt == "" {
			continue
		}
		after := before.Retry(cluster)
		if left := after.Failed(); len(left) > s.schedule.MaxFailures && len(left) < len(before.Failed()) {
			return refuse("the restart would halt again, because %s failed too; retry without naming a cluster", input.AbbreviateList(left))
		}
		retried.Steps[s.Name], again = after, without(before.Failed(), after.Failed())
		for _, name := range again {
			retried.Retried[s.Name+"/"+name] = d.Now
		}
	}
	if cluster != "" && len(again) == 0 {
		return refuse("cluster %q has not failed in the restart; retry without naming a cluster", cluster)
	}
	run.Restart = retried
	if run.Rollback == nil {
		run.StepsToResume = d.failedStepIDs()
	}
	if len(again) == 0 {
		return accept("continuing with the restart")
	}
	return accept("restarting %s again", input.AbbreviateList(again))
}
