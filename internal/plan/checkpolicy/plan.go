package checkpolicy

import (
	"slices"

	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

// maxQuoted is how much of a user's text a limit repeats. The status has the limit once for each cluster.
const maxQuoted = 40

// A Cluster is what one cluster has when a step's checks run.
type Cluster struct {
	fleet.Cluster
	// Own are the step's components, and Earlier are those of the steps before it.
	Own, Earlier []Instance
}

// Plan returns the checks that one cluster must pass, in order.
func Plan(checks []Check, cluster Cluster) ([]rollout.Check, input.Problems) {
	var planned []rollout.Check
	var problems input.Problems
	for _, c := range checks {
		if !c.AppliesTo(cluster.Cluster) {
			continue
		}
		r := report{Check: c}
		before := len(planned)
		if planned = append(planned, r.plan(cluster)...); before <= MaxPerCluster && len(planned) > MaxPerCluster {
			r.refuse(c.path, "with one check for each namespace and replica, the cluster has more than the limit of %d; remove some checks, or share the components among several steps", MaxPerCluster)
		}
		problems = append(problems, r.problems...)
	}
	if len(problems) > 0 {
		return nil, problems
	}
	return planned, nil
}

// Limit describes a passing value for people, with any placeholders as they are written.
func (c Check) Limit() string {
	switch {
	case c.HTTP != nil:
		return httpLimit(rollout.HTTPCheck{Status: valueOr(c.HTTP.Status, defaultStatus), Contains: c.HTTP.Contains})
	case c.Knative != nil:
		return knativeLimit(c.knativeCheck())
	case c.Prometheus != nil:
		return c.prometheusLimit()
	}
	return jobLimit
}

func (r *report) plan(cluster Cluster) []rollout.Check {
	check := r.withDefaults()
	check.Limit = r.Limit()
	switch {
	case r.HTTP != nil:
		request := r.httpCheck(&cluster.Cluster)
		check.Limit = httpLimit(request)
		return forEach(check, r.targets(cluster, r.HTTP.Component, r.HTTP.Port), func(c *rollout.Check, target rollout.CheckTarget) {
			c.HTTP = new(request)
			c.HTTP.Target = target
		})
	case r.Knative != nil:
		return forEach(check, r.targets(cluster, r.Knative.Component, nil), func(c *rollout.Check, target rollout.CheckTarget) {
			c.Knative = new(r.knativeCheck())
			c.Knative.Target = target
		})
	case r.Prometheus != nil:
		check.Prometheus = new(r.prometheusCheck(&cluster.Cluster))
		return []rollout.Check{check}
	}
	job := r.jobCheck(&cluster.Cluster)
	return forEach(check, r.jobTargets(cluster), func(c *rollout.Check, target rollout.CheckTarget) {
		c.Job = new(job)
		if c.Job.Namespace = target.Namespace; target.Name != "" {
			c.Job.Target = &target
		}
	})
}

// jobTargets returns what a job calls. If the step has nothing to call, each target is only a namespace to run in.
func (r *report) jobTargets(cluster Cluster) []rollout.CheckTarget {
	component := r.Job.Component
	if component == "" {
		var err error
		if component, err = defaultComponent(cluster.Own); err != nil {
			r.refuse(r.kindPath, "%v", err)
			return nil
		}
	}
	if component != "" {
		return r.targets(cluster, component, r.Job.Port)
	}
	if r.Job.Port != nil && !slices.ContainsFunc(cluster.Own, func(in Instance) bool { return in.Skipped }) {
		r.refuse(r.kindPath.Child("port"), "the step has no Service for the job to call; remove port, or set component")
	}
	beside := keep(cluster.Own, func(in Instance) bool { return !in.Skipped })
	if len(beside) == 0 {
		beside = cluster.Own // The job belongs to no component, so excluding them all does not turn it off.
	}
	var targets []rollout.CheckTarget
	for _, in := range beside {
		if target := (rollout.CheckTarget{Namespace: in.Namespace}); !slices.Contains(targets, target) {
			targets = append(targets, target)
		}
	}
	return targets
}

// targets returns what the check calls or judges in each instance of a component.
func (r *report) targets(cluster Cluster, component string, port *int) []rollout.CheckTarget {
	isNamed := func(in Instance) bool { return in.Component == component }
	instances := keep(cluster.Own, isNamed)
	if len(instances) == 0 {
		instances = keep(cluster.Earlier, isNamed)
	}
	if len(instances) == 0 {
		return r.refuseComponent("neither this step nor an earlier one deploys component %q to the cluster; limit the check with clusterSets", component)
	}
	var targets []rollout.CheckTarget
	for _, in := range keep(instances, func(in Instance) bool { return !in.Skipped }) {
		found, err := in.targets(port)
		switch {
		case in.Delegated != "":
			return r.refuseComponent("component %q is delegated to KubeVela, because %s, so its Service is not known; name another component, or use a prometheus check", component, in.Delegated)
		case r.Knative != nil && len(in.knativeServices()) == 0:
			r.problems = append(r.problems, r.NotKnative())
			return nil
		case err != nil:
			return r.refuseComponent("component %q %v", component, err)
		}
		targets = append(targets, keep(found, func(t rollout.CheckTarget) bool { return !slices.Contains(targets, t) })...)
	}
	return targets
}

func (r *report) refuseComponent(format string, args ...any) []rollout.CheckTarget {
	r.problems = append(r.problems, r.ComponentProblem(format, args...))
	return nil
}

// forEach returns a copy of a check for each target. The copies' names end with what tells their targets apart, as in
// home/eu for a namespace, or home/web-blue for a Service.
func forEach(check rollout.Check, targets []rollout.CheckTarget, setKind func(*rollout.Check, rollout.CheckTarget)) []rollout.Check {
	var checks []rollout.Check
	for _, target := range targets {
		c := check
		if slices.ContainsFunc(targets, func(other rollout.CheckTarget) bool { return other.Namespace != target.Namespace }) {
			c.Name += "/" + target.Namespace
		}
		if slices.ContainsFunc(targets, func(other rollout.CheckTarget) bool { return other.Namespace == target.Namespace && other != target }) {
			c.Name += "/" + target.Name
		}
		setKind(&c, target)
		checks = append(checks, c)
	}
	return checks
}
