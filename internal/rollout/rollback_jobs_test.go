package rollout

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

func TestWhichJobsARollbackRuns(t *testing.T) {
	// A release is a revision, with the objects of its one component.
	type release []string
	cases := map[string]struct {
		reason string
		had    []release
		target []string
		want   []string
	}{
		"JoinedLater": {
			reason: "An old migration must not follow a new one.",
			had:    []release{{"v3", "Job/migrate-3@1", "Deployment/web@3"}}, target: []string{"Job/migrate-2@1", "Deployment/web@2"},
		},
		"JoinedLaterAndFailed": {
			reason: "A revision that failed since does not hide how far the cluster had come.",
			had:    []release{{"v3", "Job/migrate@3", "Deployment/web@3"}, {"v4", "Deployment/web@4", "Job/migrate@bad"}}, target: []string{"Job/migrate@2", "Deployment/web@2"},
		},
		"NewWorkload": {
			reason: "A workload that the cluster has never had needs its Job.",
			had:    []release{{"v3", "Deployment/web@3"}}, target: []string{"Job/setup@2", "Deployment/legacy@2"}, want: []string{"Job/setup@2"},
		},
		"Behind": {
			reason: "A cluster that missed the revision needs its Jobs and its upgrade hooks.",
			had:    []release{{"v1", "Deployment/web@1"}}, target: []string{"Job/hook@2 pre-upgrade", "Job/migrate@2", "Deployment/web@2"},
			want: []string{"Job/hook@2 pre-upgrade", "Job/migrate@2"},
		},
		"BehindAndFailed": {
			reason: "A cluster that only tried a later revision still needs the upgrade hooks.",
			had:    []release{{"v1", "Deployment/web@1"}, {"v3", "Deployment/web@3", "Job/migrate@bad"}}, target: []string{"Job/hook@2 pre-upgrade", "Deployment/web@2"},
			want: []string{"Job/hook@2 pre-upgrade"},
		},
		"InstalledThere": {
			reason: "Going back to where it began is no upgrade.",
			had:    []release{{"v2", "Job/hook@2 pre-upgrade", "Deployment/web@2"}, {"v3", "Deployment/web@3", "Job/migrate@bad"}}, target: []string{"Job/hook@2 pre-upgrade", "Deployment/web@2"},
		},
		"FirstTry": {
			reason: "A cluster that has only failed has no obsolete Jobs.",
			had:    []release{{"v3", "Deployment/web@3", "Job/migrate@bad"}}, target: []string{"Job/migrate@2", "Deployment/web@2"}, want: []string{"Job/migrate@2"},
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			var inventory v1alpha1.ClusterInventorySpec
			previous := ""
			for _, r := range tc.had {
				planned := plannedAs(r[1:]...)
				planned[0].Revision, planned[0].PreviousRevision, previous = r[0], previous, r[0]
				inventory, _ = deliverAll(removeAllDropped(Put(inventory, planned, epoch)))
			}
			s := &stepRollout{revision: &Revision{Name: "v2"}, decision: &decision{Input: Input{Now: epoch, Record: Record{
				Touched: map[string][]string{"a": nil}, History: []v1alpha1.RevisionRecord{{Revision: "v1"}, {Revision: "v2"}, {Revision: "v3"}, {Revision: "v4"}},
			}}}}
			s.lastGoodRollout = s
			_, ran := deliverAll(s.applyChange("a", inventory, change{put: plannedAs(tc.target...)}))
			if diff := cmp.Diff(tc.want, ran); diff != "" {
				t.Errorf("%s\n-want +got:\n%s", tc.reason, diff)
			}
		})
	}
}

func TestANewWorkloadNeedsAllThatItDependsOn(t *testing.T) {
	component := func(name, object string, dependsOn ...string) v1alpha1.InventoryComponent {
		c := plannedAs(object)[0]
		c.Name, c.DependsOn = name, dependsOn
		return c
	}
	web := component("web", "Deployment/web@1", "migrate")
	got := neededByNewWorkloads(v1alpha1.ClusterInventorySpec{Components: []v1alpha1.InventoryComponent{web}}, []v1alpha1.InventoryComponent{
		component("schema", "Job/schema@1"), component("seed", "Job/seed@1", "schema"), component("legacy", "Deployment/legacy@1", "seed"), component("migrate", "Job/migrate@1"), web,
	})
	if want := []string{"legacy", "seed", "schema"}; !slices.Equal(want, got) {
		t.Errorf("got %v, want %v", got, want)
	}
}
