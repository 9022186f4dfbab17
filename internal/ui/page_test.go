package ui

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/delivery/diff"
	"github.com/flotilla-oam/flotilla/internal/view"
	"github.com/flotilla-oam/flotilla/internal/view/details"
	"github.com/flotilla-oam/flotilla/internal/view/explain"
	"github.com/flotilla-oam/flotilla/internal/view/live"
	"github.com/flotilla-oam/flotilla/internal/view/steer"
	"github.com/flotilla-oam/flotilla/internal/view/viewtest"
	"github.com/flotilla-oam/flotilla/internal/view/workloads"
)

// hostile returns text that would leave an attribute and become an element. Each place has its own word.
func hostile(place string) string { return `"'><img src=x>` + place }

func TestHostileTextStaysText(t *testing.T) {
	records := awaitingProd()
	status := &records.Rollouts[0].Status
	status.Steering.RollbackTargets = []string{"shop-v1"}
	status.Conditions[0].Message = hostile("condition")
	status.Clusters[1] = viewtest.Cluster("prod-1", "prod", v1alpha1.ReasonCheckFailed, hostile("cause"))
	status.Clusters[1].Traffic = &v1alpha1.TrafficStatus{Percent: 10, NextStepAt: new(metav1.Now())}
	check := v1alpha1.CheckStatus{Name: hostile("check"), State: v1alpha1.CheckFailed, Value: hostile("value"), Series: &v1alpha1.CheckSeries{
		Max: v1alpha1.CheckNumbers{Value: "1"}, Samples: []v1alpha1.CheckSample{{CheckNumbers: v1alpha1.CheckNumbers{Value: "2"}, Failed: true}},
	}}
	status.Clusters[1].Checks = []v1alpha1.CheckStatus{check}
	status.Clusters[1].Retained = []v1alpha1.RetainedObject{{ObjectReference: v1alpha1.ObjectReference{Name: hostile("retained")}}}
	status.Clusters = append(status.Clusters, viewtest.Cluster("old-1", "", v1alpha1.ReasonDeparted, hostile("departed")))
	status.Drift = []v1alpha1.DriftRecord{{Cluster: "prod-1", Message: hostile("drift"), RepairedAt: metav1.Now()}}
	status.History = []v1alpha1.RevisionRecord{{
		Revision: "shop-v2", Outcome: v1alpha1.OutcomeFailed, Message: hostile("history"), EndedAt: new(metav1.Now()),
		Checks:  []v1alpha1.CheckRecord{{CheckStatus: check}},
		Actions: []v1alpha1.ActionRecord{{Action: v1alpha1.ActionBypass, User: hostile("actor"), Reason: hostile("reason"), Outcome: v1alpha1.OutcomeCompleted}},
	}}
	records.Published[0].Labels = map[string]string{"team": hostile("label"), v1alpha1.LabelClusterSet: hostile("set")}

	objects := []diff.Object{{Action: diff.Changed, Identity: diff.Identity{Name: hostile("name")}, Fields: []diff.Field{{Path: hostile("path"), New: "<img src=x>"}}}}
	f := &fake{
		snapshot: snapshotOf(records), user: hostile("user"),
		logs:    func(context.Context, string) details.Logs { return logsOf(hostile("log")) },
		changes: details.Changes{From: "shop-v1", Objects: objects, Notes: []string{hostile("note")}, Problem: &view.Problem{Message: hostile("problem")}},
		urls:    details.URLs{URLs: []workloads.URL{{URL: hostile("url"), Published: true}}},
		preview: steer.Preview{Message: hostile("preview"), Differences: &diff.Report{Groups: []diff.Group{{Objects: objects}}}},
		explanation: details.Explanation{Explanation: explain.Explanation{
			Steps:   []explain.Step{{Excluded: []explain.Exclusion{{Component: hostile("excluded")}}}},
			Objects: []explain.Object{{Fields: []explain.Field{{Base: 0, Writes: []explain.Write{{Rule: explain.Rule{Policy: hostile("policy")}, Value: "<img src=x>", Winner: true}}}}}},
		}},
	}
	s := serve(t, f)
	s.open("/").await("user<")
	for path, places := range map[string]string{
		"/":                                    "user set condition drift",
		"/?q=" + url.QueryEscape(hostile("q")): "q",
		"/clusters":                            "set",
		"/clusters/" + url.PathEscape(hostile("x")):                "x",
		"/clusters/prod-1":                                         "label set drift log url policy excluded",
		shopPath + "/rollback":                                     "user preview name path",
		shopPath + "?notice=" + url.QueryEscape(hostile("notice")): "notice condition cause check value retained departed drift history actor reason log name path note problem",
	} {
		page := s.open(s.get(path).path).settled()
		expect(t, page, "!<img src=x")
		for place := range strings.FieldsSeq(places) {
			expect(t, page, "&#34;&#39;&gt;&lt;img src=x&gt;"+place)
		}
	}
}

func TestOnlyPublishedWebAddressesBecomeLinks(t *testing.T) {
	f := &fake{snapshot: snapshotOf(awaitingProd()), urls: details.URLs{URLs: []workloads.URL{
		{URL: "https://shop.example.com", Published: true},
		{URL: "javascript:alert(1)", Published: true},
		{URL: "mailto:shop@example.com", Published: true},
		{URL: "/clusters/relative", Published: true},
		{URL: "http://web.default.svc", Internal: true},
		{URL: "http://unpublished.example.com", PortForward: "flotilla port-forward shop"},
	}}}
	expect(t, serve(t, f).open("/clusters/prod-1").settled(),
		`<a href="https://shop.example.com" target="_blank" rel="noopener noreferrer">`,
		"<code>javascript:alert(1)</code>", "<code>mailto:shop@example.com</code>", "<code>/clusters/relative</code>", "<code>http://web.default.svc</code>",
		"flotilla port-forward shop", "!unpublished.example.com")
}

func TestEmptyAndErrorStatesSayWhatToDo(t *testing.T) {
	oneNamespace := snapshotOf(awaitingProd())
	oneNamespace.Namespace, oneNamespace.Gaps = "default", []view.Problem{{Message: "You may not list the ClusterSets."}}
	for name, c := range map[string]struct {
		hub    *live.Snapshot
		path   string
		status int
		want   string
	}{
		"NoApplications":   {snapshotOf(view.Records{}), "/", http.StatusOK, "vela up"},
		"NoClusters":       {snapshotOf(view.Records{}), "/clusters", http.StatusOK, "flotilla cluster join"},
		"NoMatch":          {oneNamespace, "/?q=nothing", http.StatusOK, "clear the filters"},
		"NoMatchingState":  {oneNamespace, "/clusters?state=failed", http.StatusOK, "clear the filters"},
		"PartlyReadable":   {oneNamespace, "/", http.StatusOK, "You may not list the ClusterSets."},
		"AnotherNamespace": {oneNamespace, "/applications/blog/web", http.StatusNotFound, "flotilla ui -n blog"},
		"NoSuchCluster":    {oneNamespace, "/clusters/nothing", http.StatusNotFound, "list of clusters"},
		"NoSuchAction":     {oneNamespace, shopPath + "/delete", http.StatusNotFound, "There is no such action"},
		"ActionNotDue":     {oneNamespace, shopPath + "/retry", http.StatusOK, "Back to the rollout"},
		"NeverConnected":   {&live.Snapshot{Lost: &live.Outage{Message: "Log in again."}}, "/", http.StatusOK, "Log in again."},
		"NotInstalled":     {&live.Snapshot{Loaded: true, Problem: &view.Problem{Message: "Enable the addon."}}, "/", http.StatusOK, "Enable the addon."},
	} {
		t.Run(name, func(t *testing.T) {
			got := serve(t, &fake{snapshot: c.hub}).get(c.path)
			expect(t, got.body, c.want)
			if got.status != c.status {
				t.Errorf("got the status %d, want %d", got.status, c.status)
			}
		})
	}
}

// rolledBack returns shop-v2, which failed on prod-1, so that every cluster has shop-v1 again.
func rolledBack() view.Records {
	restored := func(name, wave string, state v1alpha1.ClusterState) v1alpha1.ClusterStatus {
		c := viewtest.Cluster(name, wave, v1alpha1.ReasonHealthy, "")
		c.Revision, c.State, c.Reason = "shop-v1", state, v1alpha1.ReasonRolledBack
		return c
	}
	records := awaitingProd()
	records.Rollouts[0] = viewtest.Rollout("ship", "shop-v2", v1alpha1.ReasonRolledBack,
		restored("staging-1", "staging", v1alpha1.ClusterComplete), restored("prod-1", "prod", v1alpha1.ClusterFailed))
	records.Rollouts[0].Status.RolledBackTo = "shop-v1"
	return records
}

func TestARollbackDoesNotLookLikeASuccess(t *testing.T) {
	s := serve(t, &fake{snapshot: snapshotOf(rolledBack())})
	expect(t, s.get("/").body, "rollback from v2 to v1", "! complete")
	expect(t, s.get(shopPath).body, "2 of 2 on shop-v1, 1 failed", "The latest revision failed here", "! complete", `!<rect class="good"`,
		"<dd>Rolled back</dd>", "<dd>Ready</dd>", "<span>--revision</span> <span>shop-v2</span>")
}

// largeFleet returns 100 Applications. The first is on 1,000 clusters in 20 sets, and has failed on the last.
func largeFleet() view.Records {
	var records view.Records
	var clusters []v1alpha1.ClusterStatus
	for i := range 1000 {
		name := fmt.Sprintf("edge-%03d", i)
		clusters = append(clusters, viewtest.Cluster(name, "all", v1alpha1.ReasonHealthy, ""))
		records.Published = append(records.Published, member(name, fmt.Sprintf("set-%02d", i%20)))
	}
	clusters[999] = viewtest.Cluster("edge-999", "all", v1alpha1.ReasonCheckFailed, "the check failed")
	for i := range 100 {
		app, r := viewtest.Application("ship"), viewtest.Rollout("ship", "shop-v2", v1alpha1.ReasonClustersFailed, clusters[min(i, 1)*980:]...)
		app.Name = fmt.Sprintf("app-%02d", i)
		r.Spec.Application = app.Name
		records.Applications, records.Rollouts = append(records.Applications, *app), append(records.Rollouts, r)
	}
	return records
}

func TestALargeFleetIsSummarisedAndPaged(t *testing.T) {
	s := serve(t, &fake{snapshot: snapshotOf(largeFleet())})
	const first = "/applications/default/app-00"
	for path, want := range map[string][]string{
		"/":                                  {"1 to 50 of 100", "no room for 8 more sets", `!id="row-default/app-50"`},
		"/?page=7":                           {"51 to 100 of 100", `id="row-default/app-99"`},
		"/?set=set-19":                       {`data-set="set-19"`, `!data-set="set-00"`},
		"/clusters?page=10":                  {"901 to 1000 of 1000", "!edge-899"},
		"/clusters/edge-999?page=2":          {"26 to 50 of 100", "app-25 on edge-999"},
		first:                                {"999 of 1000 complete, 1 failed", `data-cluster="edge-999"`, "Show all 1000", "!edge-500"},
		first + "?q=edge-50":                 {`data-cluster="edge-500"`, `!data-cluster="edge-999"`},
		first + "?step=ship&wave=all&page=2": {"101 to 200 of 1000", `id="row-edge-150"`},
	} {
		page := s.get(path).body
		expect(t, page, want...)
		if len(page) > 500<<10 {
			t.Errorf("%s has %d KiB", path, len(page)>>10)
		}
	}
}
