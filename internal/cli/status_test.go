package cli

import (
	"bytes"
	"strings"
	"testing"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/view"
	"github.com/flotilla-oam/flotilla/internal/view/viewtest"
)

func stateAt(revision, reason string, clusters ...v1alpha1.ClusterStatus) hubState {
	return hubState{app: viewtest.Application("ship"), rollouts: []v1alpha1.ClusterSetRollout{viewtest.Rollout("ship", revision, reason, clusters...)}}
}

func TestReadingCommands(t *testing.T) {
	t.Parallel()
	going, healthy := stateAt("shop-v2", "Progressing"), stateAt("shop-v2", "Healthy")
	recreated, foreign := stateAt("shop-v2", "Healthy"), stateAt("shop-v2", "Healthy")
	recreated.app.UID, foreign.rollouts[0].Spec.Application = "second", "other"
	failed := stateAt("shop-v2", "ClustersFailed", viewtest.Cluster("eu-1", "prod", "Unreachable", ""), viewtest.Cluster("eu-2", "prod", "Pending", ""))
	failed.rollouts[0].Status.Waves[0].Unapproved = []string{"prod"}
	failed.rollouts[0].Status.History = []v1alpha1.RevisionRecord{{Revision: "shop-v2", Outcome: v1alpha1.OutcomeFailed}}
	checking := stateAt("shop-v2", "Progressing", viewtest.Cluster("eu-1", "prod", "Checking", ""))
	checking.rollouts[0].Status.Clusters[0].Checks = []v1alpha1.CheckStatus{{Name: "home", State: "Running", Value: "status 200", Limit: "status 200"}}
	checkFailed := stateAt("shop-v2", "ClustersFailed", viewtest.Cluster("eu-1", "prod", "CheckFailed", ""))
	checkFailed.rollouts[0].Status.Conditions[0].Message = "the log\x1b[2Jends"
	const watch = "status HUB shop --watch"
	cases := map[string]struct {
		reason, line string
		moments      []hubState
		want         result
	}{
		"Once":      {"Without --watch, a failed rollout still gives status 0.", "status HUB shop", []hubState{failed}, result{0, "Next: flotilla retry shop", ""}},
		"JSON":      {"Another Application's rollout is ignored.", "status HUB shop -o json", []hubState{foreign}, result{0, `"rollouts": []`, ""}},
		"Missing":   {"A wrong name is not retried.", watch, []hubState{{}}, result{1, "", `no Application "shop" in namespace "default"`}},
		"Success":   {"The old failure does not end the watch.", watch, []hubState{stateAt("shop-v1", "RolledBack"), going, healthy}, result{0, "Succeeded", ""}},
		"Failure":   {"The old success does not end the watch.", watch, []hubState{stateAt("shop-v1", "Healthy"), failed}, result{1, "cluster eu-1: Unreachable", "shop-v2 failed"}},
		"Outage":    {"A truncated response or a plain 404 does not mean that the Application was deleted.", watch, []hubState{going, {truncated: true}, {kindMissing: true}, healthy}, result{0, "Succeeded", "trying again"}},
		"Deleted":   {"Deletion ends the watch.", watch, []hubState{going, {}}, result{1, "", "was deleted"}},
		"Replaced":  {"The success of a new Application with the same name does not count.", watch, []hubState{going, recreated}, result{1, "", "was deleted"}},
		"Timeout":   {"The limit ends the watch.", watch + " --timeout 3s", []hubState{going}, result{1, "", "not finished within 3s"}},
		"Waits":     {"A closed window and checks do not end the watch.", watch, []hubState{stateAt("shop-v2", "OutsideWindow"), checking, healthy}, result{0, "Succeeded", ""}},
		"Check":     {"A failed check ends it, and its log stays text.", watch, []hubState{checking, checkFailed}, result{1, "CheckFailed", "the log [2Jends"}},
		"CheckJSON": {"A check's value is in the JSON.", "status HUB shop -o json", []hubState{checking}, result{0, `"value": "status 200"`, ""}},
		"Stream":    {"Each report is a line.", watch + " -o json", []hubState{going, healthy}, result{0, "}\n{\"application\":\"shop\"", ""}},
		"History":   {"It is the rollout's.", "history HUB shop -o json", []hubState{failed}, result{0, `"outcome": "Failed"`, ""}},
		"NoHistory": {"An empty list is not null.", "history HUB shop -o json", []hubState{going}, result{0, `"history": []`, ""}},
		"Names":     {"One with delegated components is not offered.", "__complete status HUB s", nil, result{0, "shop\n:4\n", ""}},
		"Sets":      {"Those that wait are offered.", "__complete approve HUB shop --set ''", []hubState{failed}, result{0, "prod\n:4\n", ""}},
		"Clusters":  {"Those that failed are offered.", "__complete retry HUB shop --cluster ''", []hubState{failed}, result{0, "eu-1\n:4\n", ""}},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			got := (&mockHub{states: c.moments}).run(t, c.line)
			got.check(t, c.reason, c.want)
			if strings.Contains(got.stdout, "\x1b") {
				t.Errorf("escape sequences off a terminal: %q", got.stdout)
			}
		})
	}
}

func TestRedrawing(t *testing.T) {
	var screen bytes.Buffer
	d := &display{out: &screen, size: func() (int, int, error) { return 80, 5, nil }}
	draw := func(reason string) string {
		m := stateAt("shop-v2", reason, viewtest.Cluster("eu-1", "prod", "Pending", ""))
		screen.Reset()
		if err := d.show(view.StatusOf(m.app, m.rollouts)); err != nil {
			t.Fatal(err)
		}
		return screen.String()
	}
	if got := draw("Paused"); strings.Count(got, "\n") != 4 || !strings.Contains(got, "flotilla resume") {
		t.Errorf("the first drawing should fill the screen except for one row, and keep the next command: %q", got)
	}
	if got := draw("Paused"); got != "" {
		t.Errorf("nothing changed, but the display printed %q", got)
	}
	if got := draw("ClustersFailed"); !strings.HasPrefix(got, "\x1b[4A") || !strings.Contains(got, "eu-1") {
		t.Errorf("the last drawing should replace the first, and be whole: %q", got)
	}
}

func TestStatusSaysWhichURLsAreNotPublished(t *testing.T) {
	t.Parallel()
	const status = "status HUB shop -o json"
	hub := staticHub{
		shopApp:        "metadata: {name: shop, namespace: default, deletionTimestamp: '2026-01-01T00:00:00Z'}", // So that a watch ends.
		fleetConfigMap: fleetWith(`{"prod": {}}`),
		"/apis/flotilla.oam.dev/v1alpha1/namespaces/default/clustersetrollouts": `items: [{spec: {application: shop},
			status: {clusters: [{name: prod, urls: {front: "http://front.example.com"}}]}}]`,
	}
	hub.runCases(t, map[string]staticCase{
		"NotPublished": {"The note is that of flotilla urls.", status, nil, result{0, `"note": "not published: the vCluster has no publish"`, ""}},
		"Watch": {
			"A watch has the notes too.", status + " --watch", nil,
			result{1, `"urlNotes":[{"cluster":"prod","component":"front","url":"http://front.example.com","published":false,"portForward":"flotilla port-forward shop --cluster prod -n default"`, ""},
		},
		"Forbidden":   {"A URL that cannot be checked has a note.", status, staticHub{fleetConfigMap: forbidden}, result{0, "may not be published", ""}},
		"NotVCluster": {"Another cluster's URL needs no note.", status, staticHub{fleetConfigMap: fleetWith("{}")}, result{0, "\"retained\": []\n}", ""}},
	})
}
