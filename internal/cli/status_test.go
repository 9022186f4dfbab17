package cli

import (
	"bytes"
	"strings"
	"testing"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/view"
	"github.com/flotilla-oam/flotilla/internal/view/viewtest"
)

func at(revision, reason string, clusters ...v1alpha1.ClusterStatus) moment {
	return moment{app: viewtest.Application("ship"), rollouts: []v1alpha1.ClusterSetRollout{viewtest.Rollout("ship", revision, reason, clusters...)}}
}

func TestReadingCommands(t *testing.T) {
	t.Parallel()
	going, healthy := at("shop-v2", "Progressing"), at("shop-v2", "Healthy")
	reborn, foreign := at("shop-v2", "Healthy"), at("shop-v2", "Healthy")
	reborn.app.UID, foreign.rollouts[0].Spec.Application = "second", "other"
	failed := at("shop-v2", "ClustersFailed", viewtest.Cluster("eu-1", "prod", "Unreachable", ""), viewtest.Cluster("eu-2", "prod", "Pending", ""))
	failed.rollouts[0].Status.Waves[0].Unapproved = []string{"prod"}
	failed.rollouts[0].Status.History = []v1alpha1.RevisionRecord{{Revision: "shop-v2", Outcome: v1alpha1.OutcomeFailed}}
	const watch = "status HUB shop --watch"
	cases := map[string]struct {
		reason, line string
		moments      []moment
		want         result
	}{
		"Once":     {"Without --watch, showing a failure is no failure.", "status HUB shop", []moment{failed}, result{0, "Next: flotilla retry shop", ""}},
		"JSON":     {"Another Application's rollout is passed over.", "status HUB shop -o json", []moment{foreign}, result{0, `"rollouts": []`, ""}},
		"Missing":  {"A wrong name is not waited out.", watch, []moment{{}}, result{1, "", `no Application "shop" in namespace "default"`}},
		"Success":  {"The old failure does not end the watch.", watch, []moment{at("shop-v1", "RolledBack"), going, healthy}, result{0, "Succeeded", ""}},
		"Failure":  {"The old success does not end the watch.", watch, []moment{at("shop-v1", "Healthy"), failed}, result{1, "cluster eu-1: Unreachable", "shop-v2 failed"}},
		"Outage":   {"Neither is the Application's deletion.", watch, []moment{going, {cut: true}, {unserved: true}, healthy}, result{0, "Succeeded", "trying again"}},
		"Deleted":  {"Deletion ends the watch.", watch, []moment{going, {}}, result{1, "", "was deleted"}},
		"Replaced": {"A namesake's success is not this one's.", watch, []moment{going, reborn}, result{1, "", "was deleted"}},
		"Timeout":  {"The limit ends the watch.", watch + " --timeout 3s", []moment{going}, result{1, "", "not finished within 3s"}},
		"Stream":   {"Each report is a line.", watch + " -o json", []moment{going, healthy}, result{0, "}\n{\"application\":\"shop\"", ""}},
		"History":  {"It is the rollout's.", "history HUB shop -o json", []moment{failed}, result{0, `"outcome": "Failed"`, ""}},
		"NoPast":   {"An empty list is not null.", "history HUB shop -o json", []moment{going}, result{0, `"history": []`, ""}},
		"Names":    {"One with delegated components is not offered.", "__complete status HUB s", nil, result{0, "shop\n:4\n", ""}},
		"Sets":     {"Those that wait are offered.", "__complete approve HUB shop --set ''", []moment{failed}, result{0, "prod\n:4\n", ""}},
		"Clusters": {"Those that failed are offered.", "__complete retry HUB shop --cluster ''", []moment{failed}, result{0, "eu-1\n:4\n", ""}},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			got := (&mockHub{moments: c.moments}).run(t, c.line)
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
		m := at("shop-v2", reason, viewtest.Cluster("eu-1", "prod", "Pending", ""))
		screen.Reset()
		if err := d.show(view.StatusOf(m.app, m.rollouts)); err != nil {
			t.Fatal(err)
		}
		return screen.String()
	}
	if got := draw("Paused"); strings.Count(got, "\n") != 4 || !strings.Contains(got, "flotilla resume") {
		t.Errorf("the first drawing should fill the screen but for a row, and keep the next command: %q", got)
	}
	if got := draw("Paused"); got != "" {
		t.Errorf("nothing changed, yet: %q", got)
	}
	if got := draw("ClustersFailed"); !strings.HasPrefix(got, "\x1b[4A") || !strings.Contains(got, "eu-1") {
		t.Errorf("the last drawing should replace the first, and be whole: %q", got)
	}
}
