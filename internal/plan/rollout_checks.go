package plan

import (
	"slices"

	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
	"github.com/flotilla-oam/flotilla/internal/plan/checkpolicy"
)

// This file plans the checks of clusterset-checks policies, which run during a rollout. The checks that refuse an
// Application before it are in checks.go.

// readChecks parses the listed clusterset-checks policies. It needs the step's strategy.
func (s *Step) readChecks(listed []listedPolicy) {
	for _, p := range listed {
		if p.Type == TypeChecks {
			checks, problems := checkpolicy.Parse(p.Name, kubevela.RawProperties(p.Properties), p.path, s.Strategy.deadline())
			s.checks, s.Problems = append(s.checks, checks...), append(s.Problems, problems...)
		}
	}
	s.Problems = append(s.Problems, checkpolicy.CheckTogether(s.checks)...)
}

// HasChecksOrTraffic reports whether the step lists a clusterset-checks policy, or has traffic steps.
func (s *Step) HasChecksOrTraffic() bool { return len(s.checks) > 0 || s.Strategy.Traffic != nil }

// refuseUndeployedComponents refuses each check of a component that is not deployed by the time that the check runs.
func refuseUndeployedComponents(steps []*Step) {
	var deployed []string
	for _, s := range steps {
		if s.BuiltIn != nil {
			continue
		}
		if s.unreadable {
			return // It may deploy any component.
		}
		deployed = append(deployed, s.Components()...)
		for _, c := range s.checks {
			switch name := c.Component(); {
			case name == "" || slices.Contains(deployed, name):
			case s.isWritten(name):
				s.Problems = append(s.Problems, c.ComponentProblem(
					"neither step %q nor an earlier clusterset-deploy step deploys component %q; list the policy in the step that deploys it", s.Name, name))
			default:
				s.Problems = append(s.Problems, c.ComponentProblem("the Application has no component %q%s", name, input.Suggest(name, deployed)))
			}
		}
	}
}

// planChecks sets the Checks of a placement that has been rendered. earlier has what the earlier steps leave on the
// cluster, and earlierTurns has their turns there.
func (s *Step) planChecks(p *Placement, earlier []Part, earlierTurns []Turn) input.Problems {
	if len(s.checks) == 0 || len(p.Problems) > 0 || p.Waiting != "" {
		return nil
	}
	cluster := checkpolicy.Cluster{Cluster: p.Cluster, Own: slices.Concat(s.instances(p.Parts, false), s.instances(p.excluded, true)), Earlier: s.instances(earlier, false)}
	// A component of those steps that is missing from earlier is excluded, or stops the rollout for a reason of its own.
	for _, turn := range earlierTurns {
		for _, name := range turn.Step.Components() {
			cluster.Earlier = append(cluster.Earlier, checkpolicy.Instance{Component: name, Skipped: true})
		}
	}
	var problems input.Problems
	p.Checks, problems = checkpolicy.Plan(s.checks, cluster)
	return problems
}

// instances splits parts by replication key.
func (s *Step) instances(parts []Part, excluded bool) []checkpolicy.Instance {
	var instances []checkpolicy.Instance
	for _, part := range parts {
		first := checkpolicy.Instance{Component: part.Spec.Name, Namespace: s.namespaceOf(part), Delegated: part.Opaque, Skipped: excluded || part.Unread}
		index := map[string]int{"": len(instances)}
		instances = append(instances, first)
		for _, o := range part.Objects {
			if o.OnHub {
				continue
			}
			if _, known := index[o.Replica]; !known {
				index[o.Replica], instances = len(instances), append(instances, first)
			}
			in := &instances[index[o.Replica]]
			in.Objects = append(in.Objects, o.Final)
		}
		// A replica has no Service of its own if it shares that of the first key.
		for _, i := range index {
			if !instances[i].HasService() {
				instances[i].Objects = instances[index[""]].Objects
			}
		}
	}
	return instances
}

// namespaceOf returns the namespace of a part's first object that has one. An override may have moved it.
func (s *Step) namespaceOf(part Part) string {
	for _, o := range part.Objects {
		if namespace := o.Final.GetNamespace(); namespace != "" && !o.OnHub && !o.ClusterScoped() {
			return namespace
		}
	}
	return s.namespace(part.Namespace)
}
