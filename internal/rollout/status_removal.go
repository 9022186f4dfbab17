package rollout

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/fleet/gateway"
	"github.com/flotilla-oam/flotilla/internal/input"
)

// departedStatuses returns the status of each cluster that a step no longer selects. The step is nil for an
// Application that has no step left.
func (d *decision) departedStatuses(from *Step) []v1alpha1.ClusterStatus {
	var clusters []v1alpha1.ClusterStatus
	for _, cluster := range d.clustersWithInventory() {
		dep, departed := d.departureOf(cluster)
		if !departed || dep.from != from || from != nil && from.selects(cluster) {
			continue
		}
		c := d.Clusters[cluster]
		present := c.status(cluster, dep.components)
		status := v1alpha1.ClusterStatus{
			Name: cluster, State: v1alpha1.ClusterComplete, Reason: v1alpha1.ReasonDeparted, Revision: c.recordedRevision(dep.components),
			Components: present.Components, URLs: present.URLs, Retained: d.retainedObjects(cluster), Detached: c.Membership == Detached,
		}
		prune := fmt.Sprintf("flotilla prune %s --cluster %s", d.Application.Name, cluster)
		switch waiting := d.pruneWaits[cluster]; {
		case slices.Contains(d.Record.Run.Pruning, cluster) || d.isLeaving(cluster):
			status.State, status.Reason, status.Message = v1alpha1.ClusterInProgress, v1alpha1.ReasonPruning, d.removingMessage(cluster)
		case from != nil && len(from.Problems) > 0 && len(from.Placements) == 0:
			status.Message = "not selected while the plan is invalid; its workloads stay"
		case len(waiting.approvals) > 0:
			status.Message = fmt.Sprintf("no longer selected, and to be pruned; %s; run %s", waiting.message, d.approveCommand(waiting.approvals[0]))
		case waiting.reason != "":
			status.Message = "no longer selected, and to be pruned; " + waiting.message
		case c.Membership == Detached:
			status.Message = "no longer registered, so its workloads stay and are not managed; to forget them, run " + prune
		case !dep.removable():
			status.Message = "no longer selected; only retained objects are left"
		default:
			status.Message = "no longer selected; its workloads stay until you run " + prune
			if c.Reach.Down != "" || c.asleep() || c.worstHealth(dep.components).State >= Progressing {
				status.Message += "; " + present.Message
			}
		}
		if d.isPaused(cluster) && !strings.Contains(status.Message, c.Blocked) {
			status.Message = c.Blocked + "; " + status.Message
		}
		status = d.withDepartedTraffic(status, dep.components)
		status.Message = Truncate(status.Message, maxClusterMessage)
		clusters = append(clusters, status)
	}
	return clusters
}

// withDepartedNamespaces adds to a selected cluster's status the components that remain in namespaces which
// the step no longer deploys to.
func (s *stepRollout) withDepartedNamespaces(status v1alpha1.ClusterStatus) v1alpha1.ClusterStatus {
	dep, _ := s.departureOf(status.Name)
	if dep.from != s.Step || len(dep.components) == 0 {
		return status
	}
	namespaces := sets.New[string]()
	for _, c := range dep.components {
		namespaces.Insert(c.Namespace)
	}
	status.DepartedNamespaces = sets.List(namespaces)
	status.Message = strings.TrimPrefix(fmt.Sprintf("%s; no longer selected for %s in %s, which stay until you run flotilla prune %s --cluster %s",
		status.Message, input.AbbreviateList(namesOf(dep.components)), input.AbbreviateList(status.DepartedNamespaces), s.Application.Name, status.Name), "; ")
	return status
}

// retainedObjects returns the dropped objects that delivery has found on a cluster, and that will stay there.
func (d *decision) retainedObjects(cluster string) []v1alpha1.RetainedObject {
	var retained []v1alpha1.RetainedObject
	for _, c := range d.Clusters[cluster].Inventory.Dropped {
		for _, o := range c.Objects {
			if o.Resource != "" && IsRetained(d.Application.GarbageCollect, c, o) && !d.isPlanned(cluster, o.ObjectReference) {
				retained = append(retained, v1alpha1.RetainedObject{
					ObjectReference: o.ObjectReference,
					Command:         "kubectl delete --raw " + rawPath(cluster, o),
				})
			}
		}
	}
	return retained
}

// isPlanned reports whether a plan may still include a dropped object. It may only be moving between two
// components, so the status must not suggest deleting it.
func (d *decision) isPlanned(cluster string, ref v1alpha1.ObjectReference) bool {
	revisions := []*Revision{d.Latest}
	if run := d.Record.Run; run.Rollback != nil {
		revisions = []*Revision{d.LastGood}
	} else if !run.Completed && d.LastGood != nil {
		revisions = append(revisions, d.LastGood)
	}
	return slices.ContainsFunc(revisions, func(r *Revision) bool {
		p := r.placement(cluster)
		return p.Waiting != "" || IndexObjects(p.Components).Has(ref)
	})
}

// rawPath returns the path at which the hub serves an object of any cluster.
func rawPath(cluster string, o v1alpha1.InventoryObject) string {
	parts := []string{gateway.Path(cluster), "apis", o.APIVersion}
	if o.OnHub {
		parts[0] = ""
	}
	if o.GroupVersionKind().Group == "" {
		parts[1] = "api"
	}
	if o.Namespace != "" {
		parts = append(parts, "namespaces", o.Namespace)
	}
	return path.Join("/", path.Join(parts...), o.Resource, o.Name)
}

func (d *decision) removingMessage(cluster string) string {
	c := d.Clusters[cluster]
	if c.Reach.Down != "" {
		return "the cluster is unreachable: " + c.Reach.Down
	}
	if c.asleep() && !d.abandons(cluster) {
		return cmp.Or(c.Blocked, "waking the cluster, to remove its workloads")
	}
	if d.awaitsTrafficReturn(cluster) {
		return cmp.Or(c.Blocked, "ending the traffic steps of the Knative Services that stay")
	}
	return cmp.Or(c.Blocked, c.Observation.Removing, "removing its workloads")
}

func (d *decision) deletingStatuses() []v1alpha1.ClusterStatus {
	var clusters []v1alpha1.ClusterStatus
	for _, cluster := range d.clustersWithInventory() {
		clusters = append(clusters, v1alpha1.ClusterStatus{
			Name:    cluster,
			State:   v1alpha1.ClusterInProgress,
			Reason:  v1alpha1.ReasonDeleting,
			Message: Truncate(d.removingMessage(cluster), maxClusterMessage),
		})
	}
	return clusters
}

func (d *decision) deletionMessage() string {
	var waiting, unreachable []string
	for _, cluster := range d.clustersWithInventory() {
		if c := d.Clusters[cluster]; c.Reach.Down != "" {
			waiting, unreachable = append(waiting, cluster), append(unreachable, cluster)
		} else {
			waiting = append(waiting, fmt.Sprintf("%s (%s)", cluster, Truncate(d.removingMessage(cluster), maxClusterMessage)))
		}
	}
	message := "waiting for the workloads to be removed from " + input.AbbreviateList(waiting)
	if len(unreachable) > 0 {
		message += fmt.Sprintf("; cannot reach %s; to give up on a cluster and leave its objects there, run vela cluster detach %s", input.AbbreviateList(unreachable), unreachable[0])
	}
	return message
}
