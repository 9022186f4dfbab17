package terminal

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/view"
	"github.com/flotilla-oam/flotilla/internal/view/viewtest"
)

type rollouts = []v1alpha1.ClusterSetRollout

func text(lines []Line) string {
	all := "\n"
	for _, l := range lines {
		all += l.Text + "\n"
	}
	return all
}

func expect(t *testing.T, lines []Line, want string) {
	t.Helper()
	if diff := cmp.Diff(want, text(lines)); diff != "" {
		t.Errorf("-want +got:\n%s\nwhole:%s", diff, text(lines))
	}
}

func statusWith(reason string, clusters ...v1alpha1.ClusterStatus) view.Status {
	return view.StatusOf(viewtest.Application("ship"), rollouts{viewtest.Rollout("ship", "shop-v2", reason, clusters...)})
}

func TestStatus(t *testing.T) {
	expect(t, Status(statusWith("ClustersFailed",
		viewtest.Cluster("staging-1", "canaries", "Healthy", ""),
		viewtest.Cluster("prod-ap-1", "prod", "Pending", "waits its turn"),
		viewtest.Cluster("prod-eu-1", "prod", "Progressing", "web: 0/2 ready"),
		viewtest.Cluster("prod-us-1", "prod", "DeadlineExceeded", "web: exit 1\npanic"),
	), false), `
default/shop at shop-v2: Failed: step "ship": ClustersFailed

Step ship: ClustersFailed
  canaries  [####################]  1/1 complete
  prod      [!!!!!!--------------]  0/3 complete, 1 failed

  CLUSTER    WAVE      REVISION  REASON                     web
  prod-us-1  prod      shop-v2   DeadlineExceeded (failed)  timeout
    web: exit 1 panic
  prod-eu-1  prod      shop-v2   Progressing                nonCompliant
    web: 0/2 ready
  prod-ap-1  prod      shop-v1   Pending                    notApplied
  staging-1  canaries  shop-v2   Healthy                    compliant

Next: flotilla retry shop -n default --revision shop-v2
`)
}

func TestDepartedClustersAndRetainedObjects(t *testing.T) {
	here, old := viewtest.Cluster("here", "all", "Healthy", ""), viewtest.Cluster("old", "", "Departed", "it stays until you run flotilla prune")
	app := viewtest.Application("ship", "more")
	before := view.StatusOf(app, rollouts{viewtest.Rollout("ship", "shop-v2", "Healthy", here, old), viewtest.Rollout("more", "shop-v2", "Healthy", here)})
	here.Retained = []v1alpha1.RetainedObject{{ObjectReference: v1alpha1.ObjectReference{Kind: "Namespace", Name: "shop"}, Command: "kubectl delete it"}}
	after := view.StatusOf(app, rollouts{viewtest.Rollout("ship", "shop-v2", "Healthy", here, old), viewtest.Rollout("more", "shop-v2", "Healthy", here)})
	expect(t, Status(after, false), `
default/shop at shop-v2: Succeeded: every rollout is ready

Step ship: Healthy
  all  [####################]  1/1 complete

  CLUSTER  WAVE  REVISION  REASON    web
  old      -     shop-v2   Departed  compliant
    it stays until you run flotilla prune
  here     all   shop-v2   Healthy   compliant

Step more: Healthy
  all  [####################]  1/1 complete

  CLUSTER  WAVE  REVISION  REASON   web
  here     all   shop-v2   Healthy  compliant

Retained objects, each with the command that deletes it:
  here: Namespace shop
    kubectl delete it
`)
	expect(t, StatusChanges(after, before, false), "\nCluster here: Namespace shop is retained; to delete it, run kubectl delete it\n")
	want := []view.Departure{{Cluster: "old", Step: "ship", Components: []string{"web"}, Message: old.Message, Command: "flotilla prune shop --cluster old -n default"}}
	if diff := cmp.Diff(want, after.Departed); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
	if stale := view.StatusOf(app, rollouts{viewtest.Rollout("ship", "shop-v1", "Healthy", here, old)}); len(stale.Departed)+len(stale.Retained) > 0 {
		t.Errorf("the latest revision may want these again: %v, %v", stale.Departed, stale.Retained)
	}
}

func TestAnOldResultIsNotShown(t *testing.T) {
	old := viewtest.Rollout("ship", "shop-v1", "RolledBack", viewtest.Cluster("a", "all", "DeadlineExceeded", ""))
	expect(t, Status(view.StatusOf(viewtest.Application("ship"), rollouts{old}), false), `
default/shop at shop-v2: InProgress: waiting for the workflow

Step ship: no status for the latest change yet; its rollout is at shop-v1
`)
}

func thousandClusters(describe func(i int, name string) v1alpha1.ClusterStatus) view.Status {
	clusters := make([]v1alpha1.ClusterStatus, 1000)
	for i := range clusters {
		clusters[i] = describe(i, fmt.Sprintf("edge-%03d", i))
	}
	return statusWith("Progressing", clusters...)
}

func TestSimilarClustersShareARow(t *testing.T) {
	expect(t, Status(thousandClusters(func(i int, name string) v1alpha1.ClusterStatus {
		switch {
		case i%100 == 7 && i < 600:
			return viewtest.Cluster(name, "all", "Unreachable", name+" does not answer")
		case i < 600:
			return viewtest.Cluster(name, "all", "Healthy", "")
		case i < 650:
			return viewtest.Cluster(name, "all", "Progressing", "web: 0/2 ready")
		}
		return viewtest.Cluster(name, "all", "Pending", "")
	}), false), `
default/shop at shop-v2: InProgress: waiting for step "ship"

Step ship: Progressing
  all  [###########!--------]  594/1000 complete, 6 failed

  CLUSTER                WAVE  REVISION  REASON                web
  edge-007 and 5 more    all   shop-v2   Unreachable (failed)  timeout
    edge-007: edge-007 does not answer
  edge-600 and 49 more   all   shop-v2   Progressing           nonCompliant
    web: 0/2 ready
  edge-650 and 349 more  all   shop-v1   Pending               notApplied
  edge-000 and 593 more  all   shop-v2   Healthy               compliant
`)
}

func TestRowsOfDifferentClustersAreLimited(t *testing.T) {
	r := thousandClusters(func(i int, name string) v1alpha1.ClusterStatus {
		c := viewtest.Cluster(name, fmt.Sprint("set-", i/10), "Healthy", "")
		if i == 999 {
			c = viewtest.Cluster(name, c.Wave, "DeadlineExceeded", "the rare one")
		} else if i%2 == 0 {
			c = viewtest.Cluster(name, c.Wave, "Unreachable", fmt.Sprint("error ", i))
		}
		for n := range 30 {
			c.Components[fmt.Sprint("part-", n)] = v1alpha1.ComponentCompliant
		}
		return c
	})
	shown := Status(r, false)
	if len(shown) > 45 {
		t.Errorf("%d lines:%s", len(shown), text(shown))
	}
	for _, want := range []string{"the rare one", "  web\n", "90 more of 100 waves", "27 more of 31 components", "952 more (459 Healthy, 493 Unreachable)"} {
		if !strings.Contains(text(shown), want) {
			t.Errorf("no %q in:%s", want, text(shown))
		}
	}
	if rows := strings.Count(text(Status(r, true)), "\n  edge-"); rows != 1000 {
		t.Errorf("all shows %d clusters", rows)
	}
}

func TestBar(t *testing.T) {
	for summary, want := range map[v1alpha1.RolloutSummary]string{
		{}:                                      "[####################]",
		{Total: 1000, Complete: 999}:            "[###################-]",
		{Total: 1000, Complete: 999, Failed: 1}: "[###################!]",
		{Total: 1000, Failed: 999}:              "[!!!!!!!!!!!!!!!!!!!-]",
		{Total: 1000, Failed: 1}:                "[!-------------------]",
		{Total: 2, Failed: 2}:                   "[!!!!!!!!!!!!!!!!!!!!]",
	} {
		if got := bar(summary); got != want {
			t.Errorf("%+v: got %s, want %s", summary, got, want)
		}
	}
}

func TestStatusChanges(t *testing.T) {
	pending := viewtest.Cluster("c", "prod", "Pending", "")
	before := statusWith("Progressing", viewtest.Cluster("a", "staging", "Healthy", ""), viewtest.Cluster("b", "prod", "Progressing", ""), pending)
	after := statusWith("ClustersFailed", viewtest.Cluster("a", "staging", "Healthy", ""), viewtest.Cluster("b", "prod", "DeadlineExceeded", "crash"), pending)
	expect(t, StatusChanges(after, after, false), "\n")
	expect(t, StatusChanges(after, before, false), `
Step ship: cluster b: DeadlineExceeded (failed): crash
Step ship: wave prod: 0/2 complete, 1 failed
Step ship: ClustersFailed
default/shop at shop-v2: Failed: step "ship": ClustersFailed
Next: flotilla retry shop -n default --revision shop-v2
`)
	all := func(reason string) view.Status {
		return thousandClusters(func(_ int, name string) v1alpha1.ClusterStatus { return viewtest.Cluster(name, "all", reason, "") })
	}
	expect(t, StatusChanges(all("Progressing"), all("Pending"), false), "\nStep ship: cluster edge-000 and 999 more: Progressing\n")
}

func TestFit(t *testing.T) {
	lines := []Line{{Text: "0123456789ab"}, {}, {Text: "x"}, {Text: "y"}, nextLine("go")}
	expect(t, Fit(lines, 10, 6), "\n0123456789\nab\n\nx\ny\nNext: go\n")
	expect(t, Fit(lines, 10, 4), "\n0123456789\nab\n...\nNext: go\n")
	expect(t, Fit(lines, 10, 1), "\n...\n")
}

func TestHistory(t *testing.T) {
	at := func(minute int) metav1.Time { return metav1.NewTime(time.Date(2026, 3, 2, 9, minute, 0, 0, time.UTC)) }
	end := at(12)
	records := []v1alpha1.RevisionRecord{
		{Revision: "shop-v1", Outcome: "RolledBack", Message: "prod-us-1 failed", StartedAt: at(0), EndedAt: &end, Actions: []v1alpha1.ActionRecord{
			{Action: "approve", Set: "prod", User: "ada", At: at(5)},
		}},
		{Revision: "shop-v2", Outcome: "InProgress", StartedAt: at(20)},
	}
	older, newer := viewtest.Rollout("a", "shop-v1", "Healthy"), viewtest.Rollout("ship", "shop-v2", "Progressing")
	older.Status.History, newer.Status.History = records[:1], records
	for _, latest := range []string{"shop-v2", "shop-v3"} {
		expect(t, History(view.HistoryOf(latest, rollouts{older, newer, older})), `
REVISION  OUTCOME     STARTED               ENDED                 TOOK
shop-v1   RolledBack  2026-03-02T09:00:00Z  2026-03-02T09:12:00Z  12m0s
  prod-us-1 failed
  2026-03-02T09:05:00Z  approve --set prod, by ada
shop-v2   InProgress  2026-03-02T09:20:00Z  -                     -
`)
	}
}
