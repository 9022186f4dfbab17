package view

import (
	"cmp"
	"context"
	"fmt"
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
	all := []Application{}
	for _, app := range groupByApplication(apps, rollouts, inventories) {
		all = append(all, app.summary())
	}
	return all
}

// applicationObjects are the hub's objects for one Application, with its status.
type applicationObjects struct {
	*v1beta1.Application
	rollouts []v1alpha1.ClusterSetRollout
	// inventories are by cluster.
	inventories map[string]*v1alpha1.ClusterInventory
	status      Status
}

// groupByApplication returns the objects of each Application that is not delegated, sorted by namespace and name.
func groupByApplication(apps []v1beta1.Application, rollouts []v1alpha1.ClusterSetRollout, inventories []v1alpha1.ClusterInventory) []*applicationObjects {
	var all []*applicationObjects
	byKey := map[client.ObjectKey]*applicationObjects{}
	for i := range apps {
		if _, _, delegated := v1alpha1.DelegatedBy(&apps[i]); !delegated {
			app := &applicationObjects{Application: &apps[i], inventories: map[string]*v1alpha1.ClusterInventory{}}
			all, byKey[client.ObjectKeyFromObject(app)] = append(all, app), app
		}
	}
	for _, r := range rollouts {
		if app := byKey[client.ObjectKey{Namespace: r.Namespace, Name: r.Spec.Application}]; app != nil && !isOfEarlierApplication(r, app.Application) {
			app.rollouts = append(app.rollouts, r)
		}
	}
	for i := range inventories {
		inventory := &inventories[i]
		if app := byKey[client.ObjectKey{Namespace: inventory.Namespace, Name: inventory.Spec.Application}]; app != nil {
			app.inventories[inventory.Spec.Cluster] = inventory
		}
	}
	for _, app := range all {
		app.status = StatusOf(app.Application, app.rollouts)
	}
	slices.SortFunc(all, func(a, b *applicationObjects) int { return a.compare(b.Namespace, b.Name) })
	return all
}

func (a *applicationObjects) compare(namespace, name string) int {
	return cmp.Or(cmp.Compare(a.Namespace, namespace), cmp.Compare(a.Name, name))
}

func (a *applicationObjects) summary() Application {
	status, images := a.status, []string{}
	for _, inventory := range a.inventories {
		images = addImages(images, inventory)
	}
	return Application{
		Namespace: a.Namespace, Name: a.Name, CreatedAt: a.CreationTimestamp,
		Revision: status.Revision, State: status.State, Message: status.Message, Next: status.Next,
		WaitingFor: waitingFor(status), Running: runningRevisions(status), Images: images, Clusters: countClusters(status),
	}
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
		for c := range r.eachCluster {
			if c.Revision != "" && !hasDeparted(*c) && !slices.Contains(revisions, c.Revision) {
				revisions = append(revisions, c.Revision)
			}
		}
	}
	slices.SortFunc(revisions, compareRevisions)
	return revisions
}

// compareRevisions orders the older first. Revision names differ only in the number, so comparing their lengths
// first puts shop-v9 before shop-v10.
func compareRevisions(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) }

// addImages adds the images that a cluster runs to a sorted list. It includes dropped workloads, which run until the
// revision that dropped them has completed everywhere. It leaves out finished Jobs, which may belong to any earlier
// revision, even one that was rolled back. The inventory may be nil.
func addImages(images []string, inventory *v1alpha1.ClusterInventory) []string {
	if inventory == nil {
		return images
	}
	for _, components := range [][]v1alpha1.InventoryComponent{inventory.Spec.Components, inventory.Spec.Dropped} {
		for _, component := range components {
			for _, object := range component.Objects {
				if !component.Departed && !object.Finished && !object.IsIdleHook() {
					images = addSorted(images, object.Images...)
				}
			}
		}
	}
	return images
}

// addSorted adds the values that a sorted list does not have yet.
func addSorted(list []string, values ...string) []string {
	for _, value := range values {
		if i, has := slices.BinarySearch(list, value); !has {
			list = slices.Insert(list, i, value)
		}
	}
	return list
}

// A tally is the field of ClusterCounts that a cluster counts in. A cluster in several steps counts in the highest.
type tally int

const (
	tallyDeparted tally = iota
	tallyComplete
	tallyInProgress
	tallyFailed
)

// tally counts a success or failure of an earlier edit as in progress.
func (r Rollout) tally(c *v1alpha1.ClusterStatus) tally {
	switch {
	case hasDeparted(*c):
		return tallyDeparted
	case r.Current && c.State == v1alpha1.ClusterComplete:
		return tallyComplete
	case r.Current && c.State == v1alpha1.ClusterFailed:
		return tallyFailed
	}
	return tallyInProgress
}

func (c *ClusterCounts) add(t tally) {
	switch t {
	case tallyDeparted:
		c.Departed++
		return
	case tallyComplete:
		c.Complete++
	case tallyFailed:
		c.Failed++
	}
	c.Total++
}

func countClusters(status Status) ClusterCounts {
	var counts ClusterCounts
	for _, p := range placementsOf(status) {
		counts.add(p.tally)
	}
	return counts
}
