package view

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// An Application is a summary of one Application's status.
type Application struct {
	Namespace string      `json:"namespace"`
	Name      string      `json:"name"`
	CreatedAt metav1.Time `json:"createdAt"`
	// Revision, State, Message and Next are those of flotilla status.
	Revision string   `json:"revision"`
	State    State    `json:"state"`
	Message  string   `json:"message"`
	Next     []string `json:"next"`
	// WaitingFor is the reason why it has not succeeded yet. It is empty after it has succeeded.
	WaitingFor string `json:"waitingFor,omitempty"`
	// Running lists the revisions that its clusters run, oldest first.
	Running []string `json:"running"`
	// Images are those of the workloads on its clusters, sorted.
	Images   []string      `json:"images"`
	Clusters ClusterCounts `json:"clusters"`
}

// ClusterCounts counts each cluster once, however many steps select it. A departed cluster is counted only in
// Departed.
type ClusterCounts struct {
	Total    int `json:"total"`
	Complete int `json:"complete"`
	Failed   int `json:"failed"`
	Departed int `json:"departed"`
}

// ListApplications returns the Applications of a namespace, or of all namespaces if it is empty. It makes three
// requests.
func ListApplications(ctx context.Context, hub client.Reader, namespace string) ([]Application, error) {
	var apps v1beta1.ApplicationList
	var rollouts v1alpha1.ClusterSetRolloutList
	var inventories v1alpha1.ClusterInventoryList
	// The order matters: each list is then at least as new as the status that refers to it.
	if err := hub.List(ctx, &apps, client.InNamespace(namespace)); err != nil {
		return nil, fmt.Errorf("cannot list Applications: %w", err)
	}
	if err := hub.List(ctx, &rollouts, client.InNamespace(namespace)); err != nil {
		return nil, fmt.Errorf("cannot list rollouts: %w", err)
	}
	if err := hub.List(ctx, &inventories, client.InNamespace(namespace)); err != nil {
		return nil, fmt.Errorf("cannot list what is deployed: %w", err)
	}
	return Applications(apps.Items, rollouts.Items, inventories.Items), nil
}

// Applications summarizes each Application, sorted by namespace and name. It leaves out those that Flotilla
// created for delegated components, because they are part of their parent.
func Applications(apps []v1beta1.Application, rollouts []v1alpha1.ClusterSetRollout, inventories []v1alpha1.ClusterInventory) []Application {
	rolloutsOf, inventoriesOf := map[client.ObjectKey][]v1alpha1.ClusterSetRollout{}, map[client.ObjectKey][]v1alpha1.ClusterInventory{}
	for _, r := range rollouts {
		owner := client.ObjectKey{Namespace: r.Namespace, Name: r.Spec.Application}
		rolloutsOf[owner] = append(rolloutsOf[owner], r)
	}
	for _, inventory := range inventories {
		owner := client.ObjectKey{Namespace: inventory.Namespace, Name: inventory.Spec.Application}
		inventoriesOf[owner] = append(inventoriesOf[owner], inventory)
	}
	all := []Application{}
	for i := range apps {
		app, key := &apps[i], client.ObjectKeyFromObject(&apps[i])
		if _, _, delegated := v1alpha1.DelegatedBy(app); delegated {
			continue
		}
		status := StatusOf(app, rolloutsOf[key])
		all = append(all, Application{
			Namespace: app.Namespace, Name: app.Name, CreatedAt: app.CreationTimestamp,
			Revision: status.Revision, State: status.State, Message: status.Message, Next: status.Next,
			WaitingFor: waitingFor(status), Running: runningRevisions(status), Images: images(inventoriesOf[key]), Clusters: countClusters(status),
		})
	}
	slices.SortFunc(all, func(a, b Application) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return all
}

// waitingFor prefers the message of the step in progress, because the status message only has that step's name.
func waitingFor(status Status) string {
	if status.State == Succeeded {
		return ""
	}
	for _, r := range status.Rollouts {
		ready := meta.FindStatusCondition(r.Conditions, v1alpha1.ConditionReady)
		if status.State == InProgress && r.Current && ready != nil && ready.Status != metav1.ConditionTrue && ready.Reason != v1alpha1.ReasonPending {
			return fmt.Sprintf("step %q: %s: %s", r.Step, ready.Reason, ready.Message)
		}
	}
	return status.Message
}

func runningRevisions(status Status) []string {
	revisions := []string{}
	for _, r := range status.Rollouts {
		for _, c := range r.AllClusters() {
			if c.Revision != "" && !hasDeparted(c) && !slices.Contains(revisions, c.Revision) {
				revisions = append(revisions, c.Revision)
			}
		}
	}
	// Revision names differ only in the number, so sorting by length first puts shop-v9 before shop-v10.
	slices.SortFunc(revisions, func(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) })
	return revisions
}

// images returns the images that the clusters run. It includes dropped workloads, which run until the revision
// that dropped them has completed everywhere. It leaves out finished Jobs, which may belong to any earlier
// revision, even one that was rolled back.
func images(inventories []v1alpha1.ClusterInventory) []string {
	all := []string{}
	for _, inventory := range inventories {
		for _, component := range slices.Concat(inventory.Spec.Components, inventory.Spec.Dropped) {
			if component.Departed {
				continue
			}
			for _, object := range component.Objects {
				if !object.Finished && !object.IsIdleHook() {
					all = append(all, object.Images...)
				}
			}
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// countClusters counts each cluster by its worst state in any step. A success or failure of an earlier edit counts
// as in progress.
func countClusters(status Status) ClusterCounts {
	const departed, complete, inProgress, failed = 0, 1, 2, 3
	worst := map[string]int{}
	for _, r := range status.Rollouts {
		for _, c := range r.AllClusters() {
			rank := inProgress
			switch {
			case hasDeparted(c):
				rank = departed
			case r.Current && c.State == v1alpha1.ClusterComplete:
				rank = complete
			case r.Current && c.State == v1alpha1.ClusterFailed:
				rank = failed
			}
			worst[c.Name] = max(worst[c.Name], rank)
		}
	}
	var counts [failed + 1]int
	for rank := range maps.Values(worst) {
		counts[rank]++
	}
	return ClusterCounts{Total: len(worst) - counts[departed], Complete: counts[complete], Failed: counts[failed], Departed: counts[departed]}
}
