package rollout

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// plannedAs returns a component with objects that are written as KIND/NAME@VERSION, and for a hook its events after spaces.
func plannedAs(objects ...string) []v1alpha1.InventoryComponent {
	c := v1alpha1.InventoryComponent{Name: "shop", Namespace: "ns", Digest: strings.Join(objects, ",")}
	for _, text := range objects {
		words := strings.Fields(text)
		identity, _, _ := strings.Cut(words[0], "@")
		o := v1alpha1.InventoryObject{ObjectReference: v1alpha1.ObjectReference{APIVersion: "v1", Namespace: "ns"}, Digest: words[0]}
		if o.Kind, o.Name, _ = strings.Cut(identity, "/"); o.Kind == "Job" {
			o.JobDigest = words[0]
		} else if o.Kind == "Deployment" {
			o.APIVersion = "apps/v1"
		}
		for _, event := range words[1:] {
			o.Hooks = append(o.Hooks, v1alpha1.HookEvent(event))
		}
		c.Objects = append(c.Objects, o)
	}
	return []v1alpha1.InventoryComponent{c}
}

// deliverAll applies what is pending, and returns the Jobs and hooks that ran. It stops at a Job whose version is "bad".
func deliverAll(inventory v1alpha1.ClusterInventorySpec) (v1alpha1.ClusterInventorySpec, []string) {
	var receipts Receipts
	var ran []string
	for _, o := range inventory.Components[0].Objects {
		if o.Applied {
			continue
		}
		runs, fails := o.JobDigest != "" || o.DueAt != "", strings.HasSuffix(o.Digest, "@bad")
		if runs && !o.Finished && (!o.WasApplied || o.JobDigest == "") {
			ran = append(ran, strings.TrimSpace(o.Digest+" "+string(o.DueAt)))
		}
		o.Applied, o.WasApplied, o.Finished = true, false, runs && !fails
		if receipts.Objects = append(receipts.Objects, o); fails {
			break
		}
	}
	return Acknowledge(inventory, receipts), ran
}

func removeAllDropped(inventory v1alpha1.ClusterInventorySpec) v1alpha1.ClusterInventorySpec {
	var receipts Receipts
	for _, c := range inventory.Dropped {
		for _, o := range c.Objects {
			receipts.Gone = append(receipts.Gone, o.ObjectReference)
		}
	}
	return Acknowledge(inventory, receipts)
}

func TestEachVersionOfAJobRunsOnceInAnyOrderOfRevisions(t *testing.T) {
	for seed := range uint64(100) {
		random, runs, wanted := rand.New(rand.NewPCG(seed, 0)), map[string]int{}, map[string]int{}
		var inventory v1alpha1.ClusterInventorySpec
		for range 30 {
			n := random.IntN(10)
			jobs := []string{fmt.Sprint("Job/migrate@", n), fmt.Sprintf("Job/migrate-%d@1", n), "Job/seed@1"}[:random.IntN(4)]
			rollingBack := random.IntN(2) == 0
			var ran []string
			if inventory, ran = deliverAll(putComponents(inventory, plannedAs(append(slices.Clip(jobs), fmt.Sprint("Deployment/web@", n))...), epoch, rollingBack)); random.IntN(2) == 0 {
				inventory = removeAllDropped(inventory)
			}
			for _, job := range jobs {
				wanted[job] = 1
			}
			for _, job := range ran {
				runs[job]++
			}
		}
		if diff := cmp.Diff(wanted, runs); diff != "" {
			t.Fatalf("seed %d: -want +got:\n%s", seed, diff)
		}
	}
}

func TestAJobThatIsStillDeployedIsNeverForgotten(t *testing.T) {
	var inventory v1alpha1.ClusterInventorySpec
	for n := range maxCompletedJobs + 1 {
		inventory, _ = deliverAll(Put(inventory, plannedAs("Job/seed@1", fmt.Sprint("Job/migrate@", n)), epoch))
	}
	inventory = removeAllDropped(Put(inventory, plannedAs("Deployment/web@1"), epoch))
	inventory, ran := deliverAll(putComponents(inventory, plannedAs("Job/seed@1", fmt.Sprint("Job/migrate@", maxCompletedJobs-10)), epoch, true))
	if len(ran) > 0 || len(inventory.CompletedJobs) != maxCompletedJobs {
		t.Errorf("%v ran again, and %d Jobs are remembered", ran, len(inventory.CompletedJobs))
	}
}

func TestWhichHooksRun(t *testing.T) {
	const (
		account = "ServiceAccount/hooks@1 pre-install pre-upgrade"
		seed    = "Job/seed@1 post-install"
	)
	chart := func(migration, web string) []string {
		return []string{account, "Job/migrate@" + migration + " pre-install pre-upgrade", "Deployment/web@" + web, seed}
	}
	installed := []string{"ServiceAccount/hooks@1 pre-install", "Job/migrate@1 pre-install", "Job/seed@1 post-install"}
	cases := map[string]struct {
		reason      string
		before      [][]string
		next        []string
		rollingBack bool
		want        []string
	}{
		"Install":   {reason: "Install hooks run when the cluster first gets the chart.", next: chart("1", "1"), want: installed},
		"Unchanged": {reason: "An unchanged hook does not run for a change to something else.", before: [][]string{chart("1", "1")}, next: chart("1", "2")},
		"Upgrade": {
			reason: "A changed Job gets the hooks that it may need.", before: [][]string{chart("1", "1")}, next: chart("2", "2"),
			want: []string{"ServiceAccount/hooks@1 pre-upgrade", "Job/migrate@2 pre-upgrade"},
		},
		"FirstUpgrade": {
			reason: "An unchanged hook that has never run runs now.", before: [][]string{{"Job/backup@1 pre-upgrade", "Deployment/web@1"}},
			next: []string{"Job/backup@1 pre-upgrade", "Deployment/web@2"}, want: []string{"Job/backup@1 pre-upgrade"},
		},
		"Rollback": {
			reason: "A rollback runs none, though this one never ran, and puts settings back.", rollingBack: true,
			before: [][]string{{"Job/backup@1 pre-upgrade", "Deployment/web@1"}, {"ConfigMap/c@2 pre-upgrade", "Job/backup@2 pre-upgrade", "Deployment/web@2"}},
			next:   []string{"ConfigMap/c@1 pre-upgrade", "Job/backup@1 pre-upgrade", "Deployment/web@1"}, want: []string{"ConfigMap/c@1 pre-upgrade"},
		},
		"AgainAfterRollback":    {reason: "A hook that has completed does not run again.", before: [][]string{chart("1", "1"), chart("2", "2"), chart("1", "1")}, next: chart("2", "2")},
		"RollbackOnANewCluster": {reason: "The chart must be installed there.", next: chart("1", "1"), rollingBack: true, want: installed},
		"FailedInstall":         {reason: "The next try is still an installation.", before: [][]string{chart("bad", "1")}, next: chart("1", "1"), want: installed},
		"HalfInstalled": {
			reason: "A hook that was never reached is still owed.", before: [][]string{{"Deployment/web@1", "Job/check@bad", seed}},
			next: []string{"Deployment/web@2", seed}, want: []string{"Job/seed@1 post-install"},
		},
		"FailedUpgrade": {
			reason: "The next try is still an upgrade.", before: [][]string{chart("1", "1"), chart("bad", "2")}, next: chart("3", "3"),
			want: []string{"ServiceAccount/hooks@1 pre-upgrade", "Job/migrate@3 pre-upgrade"},
		},
		"Reinstall": {reason: "What its hooks did went with the chart.", before: [][]string{chart("1", "1"), {"ConfigMap/other@1"}}, next: chart("1", "1"), want: installed},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			var inventory v1alpha1.ClusterInventorySpec
			for _, objects := range tc.before {
				inventory, _ = deliverAll(removeAllDropped(Put(inventory, plannedAs(objects...), epoch)))
			}
			_, ran := deliverAll(putComponents(inventory, plannedAs(tc.next...), epoch, tc.rollingBack))
			if diff := cmp.Diff(tc.want, ran); diff != "" {
				t.Errorf("%s\n-want +got:\n%s", tc.reason, diff)
			}
		})
	}
}

func TestAFailedJobRunsOnceForEachRetryOfItsCluster(t *testing.T) {
	s, planned := &stepRollout{decision: &decision{Input: Input{Now: epoch}}}, plannedAs("Job/seed@1", "Job/migrate@bad")
	inventory, _ := deliverAll(s.applyChange("a", v1alpha1.ClusterInventorySpec{}, change{put: planned}))
	for _, retried := range []string{"b", "a", "b", "a"} {
		s.Record.Run.retryJobs([]string{retried})
		s.Record.Run.Retries++
		s.Now = s.Now.Add(time.Minute)
		var want, ran []string
		if retried == "a" {
			want = []string{"Job/migrate@bad"}
		}
		if owed := s.needsRetry("a", inventory.Components); owed != (want != nil) {
			t.Errorf("after a retry of %s, one is owed: %t", retried, owed)
		}
		// What was seen before the retry may be recorded after it.
		late := Receipts{Objects: inventory.Components[0].Objects}
		if inventory, ran = deliverAll(Acknowledge(s.applyChange("a", inventory, change{put: planned}), late)); !slices.Equal(want, ran) || s.needsRetry("a", inventory.Components) {
			t.Errorf("after a retry of %s, %v ran, and the inventory is %+v", retried, ran, inventory)
		}
	}
}

func TestAClusterThatWasEmptiedRunsItsJobsAgain(t *testing.T) {
	for retained, want := range map[string][]string{"": {"Job/migrate@1"}, "Namespace": {"Job/migrate@1"}, "PersistentVolumeClaim": nil} {
		planned := plannedAs("Namespace/shop@1", "PersistentVolumeClaim/data@1", "Job/migrate@1")
		inventory, _ := deliverAll(Put(v1alpha1.ClusterInventorySpec{}, planned, epoch))
		var pruned Receipts
		for _, o := range planned[0].Objects {
			if o.Kind != retained {
				pruned.Gone = append(pruned.Gone, o.ObjectReference)
			}
		}
		if _, ran := deliverAll(Put(Acknowledge(drop(inventory, inventory.Components), pruned), planned, epoch)); !slices.Equal(want, ran) {
			t.Errorf("with %q retained, %v ran, want %v", retained, ran, want)
		}
	}
}
