package plan

import (
	"context"
	"reflect"
	"slices"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	velav1alpha1 "github.com/oam-dev/kubevela/apis/core.oam.dev/v1alpha1"

	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/plan/render"
)

// Under clusterset-deploy, the copies that a replication policy makes of a component remain one component. It is
// rendered with the first key, and the objects for the other keys are added to it.

// readReplication records the extra keys of each component that the listed replication policies select.
func (s *Step) readReplication(listed []listedPolicy) {
	listed = slices.DeleteFunc(slices.Clone(listed), func(p listedPolicy) bool { return p.Type != velav1alpha1.ReplicationPolicyType })
	if len(listed) == 0 {
		return
	}
	s.replicate(listed)
	s.extraReplicaKeys = map[string][]string{}
	s.components = slices.DeleteFunc(slices.Clone(s.components), func(c common.ApplicationComponent) bool {
		keys, isCopy := s.extraReplicaKeys[c.Name]
		if isCopy {
			keys = append(keys, c.ReplicaKey)
		}
		s.extraReplicaKeys[c.Name] = keys
		return isCopy
	})
}

// withReplicas adds the objects for a part's extra keys. An object that is the same for several keys is listed once.
func (p *Planner) withReplicas(ctx context.Context, part Part, target Target) (Part, input.Problems) {
	name := part.Spec.Name
	if p.BuiltIn != nil || part.Spec.ReplicaKey == "" || part.Unread {
		return part, nil
	}
	unplanned := func(reason string) input.Problems {
		return input.Problems{input.ProblemAt(p.componentPath(name), "component %q cannot be replicated, because %s; write a component for each key", name, reason)}
	}
	switch {
	case part.Opaque != "":
		return part, unplanned(part.Opaque)
	case part.IsChart():
		return part, unplanned("it is a chart")
	}
	for _, key := range p.extraReplicaKeys[name] {
		var more Part
		replica, err := part.Replica(key)
		if err == nil {
			more, err = renderPart(ctx, &render.Variant{Component: replica}, target, part.Namespace, nil)
		}
		if err != nil {
			return part, p.componentProblems(name, err)
		} else if more.Opaque != "" {
			return part, unplanned(more.Opaque)
		}
		for _, o := range more.Objects {
			if !slices.ContainsFunc(part.Objects, func(other Object) bool { return reflect.DeepEqual(o.Rendered, other.Rendered) }) {
				o.Replica = key
				part.Objects = append(part.Objects, o)
			}
		}
	}
	return part, nil
}

// replicasOf returns a prepared component and its copies, except for copies that the plan refuses.
func (p *Planner) replicasOf(c *render.Component) []*render.Component {
	replicas := []*render.Component{c}
	for _, key := range p.extraReplicaKeys[c.Spec.Name] {
		if replica, err := c.Replica(key); err == nil {
			replicas = append(replicas, replica)
		}
	}
	return replicas
}
