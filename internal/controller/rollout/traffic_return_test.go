package rollout

import (
	"maps"
	"testing"
	"testing/synctest"
	"time"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

func TestOnlyARollbackMovesTrafficBeforeItsInventoryIsWritten(t *testing.T) {
	inventory := func(digest string) v1alpha1.ClusterInventorySpec {
		return v1alpha1.ClusterInventorySpec{Components: []v1alpha1.InventoryComponent{{Name: "web", Namespace: "shop", Digest: digest}}}
	}
	holding := rollout.TrafficOrder{Percent: 100}
	for name, c := range map[string]struct {
		rollingBack bool
		next        v1alpha1.ClusterInventorySpec
		want        rollout.TrafficOrder
	}{
		"Replaced":     {rollingBack: true, next: inventory("old")},
		"Dropped":      {rollingBack: true},
		"Unchanged":    {rollingBack: true, next: inventory("new"), want: holding},
		"NextRevision": {next: inventory("newer"), want: holding},
	} {
		cluster := newTarget(shop, "a")
		cluster.inventory.Spec, cluster.job = inventory("new"), &job{Order: rollout.Order{Traffic: map[string]rollout.TrafficOrder{"shop/web": holding}}}
		got := cluster.trafficBeforeChange(rollout.Order{RollingBack: c.rollingBack}, c.next)
		if want := map[string]rollout.TrafficOrder{"shop/web": c.want}; !maps.Equal(got, want) {
			t.Errorf("%s: got %+v, want %+v", name, got, want)
		}
	}
}

func TestARollbackWaitsForReturnsButNotForAClusterThatHangs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const patience = time.Second
		for count, want := range map[int]time.Duration{0: 0, 3: 3 * patience / 2, 4: 5 * patience / 2} {
			returned, began := make(chan struct{}, 3), time.Now()
			for i := range min(count, 3) {
				time.AfterFunc(time.Duration(i+1)*patience/2, func() { returned <- struct{}{} })
			}
			if awaitReturns(t.Context(), returned, count, patience); time.Since(began) != want {
				t.Errorf("with %d clusters, of which up to three answer, it waited %s, want %s", count, time.Since(began), want)
			}
		}
	})
}
