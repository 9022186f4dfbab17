package view

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/view/viewtest"
)

func TestApplications(t *testing.T) {
	cluster := func(name, reason string) v1alpha1.ClusterStatus { return viewtest.Cluster(name, "all", reason, "") }
	rollout := func(step, reason string, clusters ...v1alpha1.ClusterStatus) v1alpha1.ClusterSetRollout {
		r := viewtest.Rollout(step, "shop-v2", reason, clusters...)
		r.Status.Conditions[0].Message = "details"
		return r
	}
	first := rollout("first", v1alpha1.ReasonHealthy, cluster("a", v1alpha1.ReasonHealthy))
	old := cluster("old", v1alpha1.ReasonDeparted)
	old.Revision = "shop-v1"
	cases := map[string]struct {
		reason string
		edited bool
		second v1alpha1.ClusterSetRollout
		want   Application
	}{
		"Done": {
			reason: "A cluster in two steps counts once, and a departed cluster counts separately.",
			second: rollout("second", v1alpha1.ReasonHealthy, cluster("a", v1alpha1.ReasonHealthy), old),
			want:   Application{State: Succeeded, Running: []string{"shop-v2"}, Clusters: ClusterCounts{Total: 1, Complete: 1, Departed: 1}},
		},
		"Midway": {
			reason: "A cluster is complete only when it is complete in every step.",
			second: rollout("second", v1alpha1.ReasonAwaitingApproval, cluster("a", v1alpha1.ReasonAwaitingApproval)),
			want: Application{
				State: InProgress, WaitingFor: `step "second": AwaitingApproval: details`, Running: []string{"shop-v1", "shop-v2"}, Clusters: ClusterCounts{Total: 1},
			},
		},
		"Halted": {
			reason: "A failure says why.",
			second: rollout("second", v1alpha1.ReasonClustersFailed, cluster("b", v1alpha1.ReasonDeadlineExceeded)),
			want: Application{
				State: Failed, WaitingFor: `step "second": ClustersFailed: details`, Running: []string{"shop-v2"}, Clusters: ClusterCounts{Total: 2, Complete: 1, Failed: 1},
			},
		},
		"JustEdited": {
			reason: "The result of the previous edit does not count for this one.",
			edited: true, second: rollout("second", v1alpha1.ReasonClustersFailed, cluster("b", v1alpha1.ReasonDeadlineExceeded)),
			want: Application{
				State: InProgress, WaitingFor: "waiting for KubeVela to take up the latest change", Running: []string{"shop-v2"}, Clusters: ClusterCounts{Total: 2},
			},
		},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			app := viewtest.Application("first", "second")
			if c.edited {
				app.Generation++
			}
			got := Applications([]v1beta1.Application{*app}, []v1alpha1.ClusterSetRollout{first, c.second}, nil)
			ignored := cmpopts.IgnoreFields(Application{}, "Namespace", "Name", "Revision", "Message", "Next", "Images")
			if diff := cmp.Diff([]Application{c.want}, got, ignored); diff != "" {
				t.Errorf("%s\n-want +got:\n%s", c.reason, diff)
			}
		})
	}
}

func TestImagesAreThoseOfTheApplicationsOwnWorkloads(t *testing.T) {
	running := func(image string, departed bool) v1alpha1.InventoryComponent {
		return v1alpha1.InventoryComponent{Departed: departed, Objects: []v1alpha1.InventoryObject{{Images: []string{image}}}}
	}
	inventory := func(namespace string, dropped []v1alpha1.InventoryComponent, components ...v1alpha1.InventoryComponent) v1alpha1.ClusterInventory {
		return v1alpha1.ClusterInventory{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace},
			Spec:       v1alpha1.ClusterInventorySpec{Application: "shop", Components: components, Dropped: dropped},
		}
	}
	delegated := v1beta1.Application{ObjectMeta: metav1.ObjectMeta{
		Namespace: "default", Name: v1alpha1.NameForCluster("shop", "a"), Labels: map[string]string{v1alpha1.LabelParent: "shop", v1alpha1.LabelCluster: "a"},
	}}
	got := Applications([]v1beta1.Application{*viewtest.Application(), delegated}, nil, []v1alpha1.ClusterInventory{
		inventory("default", nil, running("web:2", false), running("departed:1", true)),
		inventory("default", nil, v1alpha1.InventoryComponent{Objects: []v1alpha1.InventoryObject{
			{Images: []string{"finished:3"}, Finished: true}, {Images: []string{"installer:1"}, Hooks: []v1alpha1.HookEvent{v1alpha1.HookPostInstall}},
		}}),
		inventory("default", []v1alpha1.InventoryComponent{running("dropped:1", false)}, running("web:2", false)),
		inventory("elsewhere", nil, running("other-namespace:1", false)),
	})
	if len(got) != 1 || !cmp.Equal(got[0].Images, []string{"dropped:1", "web:2"}) {
		t.Errorf("want shop alone, with dropped:1 and web:2, got %+v", got)
	}
}
