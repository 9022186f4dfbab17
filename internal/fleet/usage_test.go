package fleet

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

func TestUsers(t *testing.T) {
	type apps = []v1beta1.Application
	builtIn := func(name, cluster string) v1beta1.Application {
		return v1beta1.Application{
			ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: name},
			Status:     common.AppStatus{AppliedResources: []common.ClusterObjectReference{{Cluster: cluster}}},
		}
	}
	delegateOf := func(name, cluster string) v1beta1.Application {
		app := builtIn(v1alpha1.NameForCluster(name, cluster), cluster)
		app.Labels = map[string]string{v1alpha1.LabelParent: name, v1alpha1.LabelCluster: cluster}
		return app
	}
	parent := builtIn("shop", "")
	deleted := func(app v1beta1.Application, phase common.ApplicationPhase) v1beta1.Application {
		app.DeletionTimestamp, app.Status.Phase = &metav1.Time{}, phase
		return app
	}
	shop := []string{"team/shop"}
	cases := map[string]struct {
		reason string
		apps   apps
		// inventory is the cluster that the Application shop has one for.
		inventory   string
		unreachable bool
		want        []string
	}{
		"Elsewhere":            {reason: "Users of other clusters do not count.", apps: apps{builtIn("blog", "core"), delegateOf("shop", "core")}, inventory: "core"},
		"Inventory":            {reason: "An inventory is use, whatever is in it.", apps: apps{parent}, inventory: "edge", want: shop},
		"InventoryInOutage":    {reason: "An outage does not end it.", apps: apps{parent}, inventory: "edge", unreachable: true, want: shop},
		"InventoryDeleting":    {reason: "Workloads are gone before their cluster is detached.", apps: apps{deleted(parent, common.ApplicationDeleting)}, inventory: "edge", want: shop},
		"InventoryUnreachable": {reason: "Only detaching an unreachable cluster lets the Application go.", apps: apps{deleted(parent, common.ApplicationRunning), delegateOf("shop", "edge")}, inventory: "edge", unreachable: true},
		"Delegated":            {reason: "It counts as its parent.", apps: apps{delegateOf("shop", "edge")}, want: shop},
		"Several": {
			reason: "Each user is named once, in order.",
			apps:   apps{delegateOf("shop", "edge"), builtIn("blog", "edge"), builtIn("shop", "edge")}, want: []string{"team/blog", "team/shop"},
		},
		"Outage":               {reason: "An outage does not free a cluster of live users.", apps: apps{builtIn("shop", "edge")}, unreachable: true, want: shop},
		"JustDeleted":          {reason: "KubeVela has yet to delete the objects.", apps: apps{deleted(builtIn("shop", "edge"), common.ApplicationRunning)}, want: shop},
		"Deleting":             {reason: "It may be waiting for this very registration.", apps: apps{deleted(builtIn("shop", "edge"), common.ApplicationDeleting)}},
		"DelegatedDeleting":    {reason: "Workloads are gone before their cluster is detached.", apps: apps{deleted(delegateOf("shop", "edge"), common.ApplicationDeleting)}, want: shop},
		"DelegatedUnreachable": {reason: "Only detaching an unreachable cluster lets it go.", apps: apps{deleted(delegateOf("shop", "edge"), common.ApplicationDeleting)}, unreachable: true},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			usage := Usage{Applications: v1beta1.ApplicationList{Items: tc.apps}}
			if tc.inventory != "" {
				usage.Inventories.Items = []v1alpha1.ClusterInventory{{ObjectMeta: metav1.ObjectMeta{Namespace: "team"}, Spec: v1alpha1.ClusterInventorySpec{Application: "shop", Cluster: tc.inventory}}}
			}
			if diff := cmp.Diff(tc.want, usage.Users("edge", !tc.unreachable)); diff != "" {
				t.Errorf("%s\n-want, +got:\n%s", tc.reason, diff)
			}
		})
	}
}
