package rollout

import (
	"slices"
	"testing"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// recreate replaces a cluster with an empty one, unless it is paused or may be about to be.
func (s *simulation) recreate(cluster string) {
	if _, paused := s.record.PausedClusters[cluster]; !paused && len(s.app.Requests) == 0 {
		s.clusters[cluster].uid = s.newName("uid")
		clear(s.clusters[cluster].objects)
		s.seen["recreated cluster"]++
	}
}

func TestARecreatedClusterTakesATurn(t *testing.T) {
	s := newScenario(t)
	b := s.clusters["b"]
	b.inventory.ClusterUID = "" // As the upgrade from 0.3.0 leaves it.
	s.await("the UID", func() bool { return b.inventory.ClusterUID == "first" })
	if anyPending(b.inventory.Components) || len(b.inventory.Components) != 2 {
		t.Fatalf("learning the UID changed the inventory: %+v", b.inventory)
	}

	s.answerTo(v1alpha1.RolloutRequestSpec{Action: v1alpha1.ActionPause})
	s.recreate("b")
	s.awaitObjectsOn("b", v1alpha1.ReasonPaused, 0)
	s.answerTo(v1alpha1.RolloutRequestSpec{Action: v1alpha1.ActionResume})
	s.awaitObjectsOn("b", v1alpha1.ReasonHealthy, 4)
}

func TestARecreatedClusterRunsItsJobsAndInstallHooks(t *testing.T) {
	planned := plannedAs("Job/migrate@1", "Job/on-hub@1", "Deployment/web@1", "Job/seed@1 post-install", "Job/backup@1 pre-upgrade")
	planned[0].Objects[1].OnHub = true
	inventory, _ := deliverAll(Put(v1alpha1.ClusterInventorySpec{}, planned, epoch))
	_, ran := deliverAll(Put(resetInventory(inventory), planned, epoch))
	if !slices.Equal(ran, []string{"Job/migrate@1", "Job/seed@1 post-install"}) {
		t.Errorf("%v ran", ran)
	}
}
