package doctor

import (
	"testing"

	"github.com/oam-dev/kubevela/pkg/oam"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

func TestWhichReleasesAreStray(t *testing.T) {
	const owner = "shop-20260101"
	record := metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{oam.LabelAppName: owner, oam.LabelAppComponent: "db"}}}
	named := metav1.ObjectMeta{Name: owner}
	running := []metav1.PartialObjectMetadata{{ObjectMeta: named}}
	inventory := func(cluster string, delegated bool) []v1alpha1.ClusterInventory {
		return []v1alpha1.ClusterInventory{{ObjectMeta: named, Spec: v1alpha1.ClusterInventorySpec{Cluster: cluster, Components: []v1alpha1.InventoryComponent{{Name: "db", Delegated: delegated}}}}}
	}
	for name, tc := range map[string]struct {
		facts releaseFacts
		want  bool
	}{
		"ChildWasDeleted":            {releaseFacts{}, true},
		"ComponentNoLongerDelegated": {releaseFacts{applications: running, inventories: inventory("a", false)}, true},
		"StillDelegated":             {releaseFacts{applications: running, inventories: inventory("a", true)}, false},
		"OnlyNamedLikeAChild":        {releaseFacts{applications: running}, false},
		"DeployedToTheHubItself":     {releaseFacts{inventories: inventory("local", false)}, false},
	} {
		if got := tc.facts.isStray(record); got != tc.want {
			t.Errorf("%s: got %t, want %t", name, got, tc.want)
		}
	}
}
