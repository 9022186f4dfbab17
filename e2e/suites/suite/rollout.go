package suite

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/user"
)

// Rollout waits until a rollout's status is about its current spec and passes a check, and returns the rollout.
func (t Test) Rollout(name string, check func(*v1alpha1.ClusterSetRollout) error) *v1alpha1.ClusterSetRollout {
	t.Helper()
	var r *v1alpha1.ClusterSetRollout
	t.Eventually(func() error {
		r = &v1alpha1.ClusterSetRollout{}
		if err := t.User.Hub.Get(t.Context(), types.NamespacedName{Namespace: user.Namespace, Name: name}, r); err != nil {
			return err
		}
		err := errors.New("the status is not about the current spec")
		if r.Status.ObservedGeneration == r.Generation {
			err = check(r)
		}
		if err != nil {
			return fmt.Errorf("%w\n%s", err, DescribeRollout(r))
		}
		return nil
	})
	return r
}

// RolloutStatus waits until a rollout's Ready condition has the reason and a message that contains every fragment, and
// returns the status.
func (t Test) RolloutStatus(rollout, reason string, fragments ...string) v1alpha1.ClusterSetRolloutStatus {
	t.Helper()
	return t.Rollout(rollout, func(r *v1alpha1.ClusterSetRollout) error {
		ready := meta.FindStatusCondition(r.Status.Conditions, v1alpha1.ConditionReady)
		if ready == nil || ready.Reason != reason {
			return fmt.Errorf("the rollout's reason is not %s", reason)
		}
		return Contains(ready.Message, fragments...)
	}).Status
}

// ClusterStatus waits until a cluster in a rollout has the state, the reason and a message that contains every
// fragment, and returns the cluster's entry.
func (t Test) ClusterStatus(rollout, cluster string, state v1alpha1.ClusterState, reason string, fragments ...string) v1alpha1.ClusterStatus {
	t.Helper()
	var found v1alpha1.ClusterStatus
	t.Rollout(rollout, func(r *v1alpha1.ClusterSetRollout) error {
		if found = Entry(r.Status, cluster); found.State != state || found.Reason != reason {
			return fmt.Errorf("%s is not %s for reason %s", cluster, state, reason)
		}
		return Contains(found.Message, fragments...)
	})
	return found
}

// Entry returns a cluster's entry in a status, or an empty entry if the cluster is not listed.
func Entry(status v1alpha1.ClusterSetRolloutStatus, cluster string) v1alpha1.ClusterStatus {
	all := status.AllClusters()
	if i := slices.IndexFunc(all, func(c v1alpha1.ClusterStatus) bool { return c.Name == cluster }); i >= 0 {
		return all[i]
	}
	return v1alpha1.ClusterStatus{}
}

// DescribeRollout returns a rollout's name and revision, and its status as YAML.
func DescribeRollout(r *v1alpha1.ClusterSetRollout) string {
	status, _ := yaml.Marshal(r.Status) // Encoding an object that was just decoded cannot fail.
	return fmt.Sprintf("rollout %s of %s, generation %d:\n%s", r.Name, r.Spec.Revision, r.Generation, status)
}

// Inventory returns the record of what an Application has on a cluster.
func (t Test) Inventory(application, cluster string) (*v1alpha1.ClusterInventory, error) {
	inventory := &v1alpha1.ClusterInventory{}
	key := types.NamespacedName{Namespace: user.Namespace, Name: v1alpha1.NameForCluster(application, cluster)}
	return inventory, t.User.Hub.Get(t.Context(), key, inventory)
}

// DescribeInventory returns an inventory as YAML, without the compressed manifests.
func DescribeInventory(inventory *v1alpha1.ClusterInventory) string {
	spec := inventory.Spec.DeepCopy()
	for _, components := range [][]v1alpha1.InventoryComponent{spec.Components, spec.Dropped} {
		for i := range components {
			components[i].Content = nil
		}
	}
	text, _ := yaml.Marshal(spec) // Encoding an object that was just decoded cannot fail.
	return fmt.Sprintf("inventory %s:\n%s", inventory.Name, text)
}

// ExplainFailure logs, if the test fails, the state of an Application, of the Applications that it delegates to, and
// of its rollouts and inventories.
func (t Test) ExplainFailure(application string) {
	t.Cleanup(func() {
		if !t.Failed() {
			return
		}
		var apps v1beta1.ApplicationList
		var rollouts v1alpha1.ClusterSetRolloutList
		var inventories v1alpha1.ClusterInventoryList
		for _, list := range []client.ObjectList{&apps, &rollouts, &inventories} {
			if err := t.User.Hub.List(context.WithoutCancel(t.Context()), list, client.InNamespace(user.Namespace)); err != nil {
				t.Log(err)
			}
		}
		for _, app := range apps.Items {
			if app.Name == application || app.Labels[v1alpha1.LabelParent] == application {
				t.Log(user.Describe(&app))
			}
		}
		for _, r := range rollouts.Items {
			if r.Spec.Application == application {
				t.Log(DescribeRollout(&r))
			}
		}
		for _, inventory := range inventories.Items {
			if inventory.Spec.Application == application {
				t.Log(DescribeInventory(&inventory))
			}
		}
	})
}
