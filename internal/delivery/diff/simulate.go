package diff

import (
	"errors"
	"time"

	velav1alpha1 "github.com/oam-dev/kubevela/apis/core.oam.dev/v1alpha1"

	"github.com/flotilla-oam/flotilla/internal/rollout"
)

// roundsPerStep is more than a step needs for its preflight, its turn and its completion.
const roundsPerStep = 8

// simulate runs rollout.Decide, as the controller does, on clusters where everything succeeds at once. It returns the
// deletions that are ordered when the revision has completed. So a diff has no rules of its own for dropping,
// departure, pruning or retention.
func simulate(latest *rollout.Revision, policy velav1alpha1.GarbageCollectPolicySpec, clusters map[string]rollout.Cluster) (removal, error) {
	workflow := rollout.Workflow{Finished: true, Succeeded: true, Steps: map[string]rollout.WorkflowStep{}}
	for _, step := range latest.Steps {
		workflow.Steps[step.Name] = rollout.WorkflowStep{Phase: rollout.StepSucceeded}
	}
	in := rollout.Input{Now: time.Unix(0, 0), Application: rollout.Application{GarbageCollect: policy, Workflow: workflow}, Latest: latest, Clusters: clusters}
	for range roundsPerStep * (len(latest.Steps) + 1) {
		result := rollout.Decide(in)
		if result.Record.Run.Completed && len(result.Inventories) == 0 {
			return orderedRemoval(in.Clusters, result.Orders), nil
		}
		in.Record, in.Now = result.Record, in.Now.Add(time.Second)
		for name, cluster := range in.Clusters {
			if inventory, changed := result.Inventories[name]; changed {
				cluster.Inventory = inventory
			}
			cluster.Observation = succeed(cluster, result.Orders[name], in.Now)
			in.Clusters[name] = cluster
		}
	}
	return nil, errors.New("cannot determine which objects the edit deletes, because its simulated rollout did not complete; this is a bug in Flotilla, please report it")
}

// succeed returns what delivery observes on a cluster that passes every preflight and runs every component.
func succeed(cluster rollout.Cluster, order rollout.Order, now time.Time) rollout.Observation {
	observed := rollout.Observation{At: now, Components: map[string]rollout.ComponentHealth{}, Preflights: map[string]string{}}
	for _, preflight := range order.Preflights {
		observed.Preflights[preflight.ID] = ""
	}
	for _, c := range cluster.Inventory.Components {
		observed.Components[c.ID()] = rollout.ComponentHealth{State: rollout.Healthy, ChangedAt: rollout.ChangedAt(c)}
	}
	return observed
}

func orderedRemoval(clusters map[string]rollout.Cluster, orders map[string]rollout.Order) removal {
	result := removal{}
	for name, cluster := range clusters {
		deleted := rollout.ObjectIndex[bool]{}
		for _, ref := range orders[name].Removal.Delete {
			deleted.Add(ref, true)
		}
		result[name] = clusterRemoval{deleted: deleted, hasComponents: len(cluster.Inventory.Components) > 0}
	}
	return result
}
