package terminal

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/clustertemplate/git"
	"github.com/flotilla-oam/flotilla/internal/fleet/kubeconfig"
	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/view"
)

// Clusters returns a table of clusters. A cell is "?" if the user may not read its value.
func Clusters(r view.ClusterList, now time.Time) []Line {
	headings := []string{"NAME", "ORIGIN", "SETS", "STAGE", "ENDPOINT", "ADD-ONS", "EXPIRES", "USED BY"}
	templates := slices.ContainsFunc(r.Clusters, func(c view.Cluster) bool { return c.Template != nil })
	if templates {
		headings = append(headings, "TEMPLATE", "COMMIT", "BEHIND")
	}
	var rows []Row
	for _, c := range r.Clusters {
		stage, tone := stageCell(c)
		expires, urgency := expiryCell(c, now)
		addOns, users := addOnsCell(c), "-"
		if len(c.UsedBy) > 0 {
			users = input.AbbreviateList(c.UsedBy)
		}
		if slices.Contains(r.Unread, view.SourceRegistrations) && c.Origin != view.FromVela {
			addOns = "?"
		}
		if slices.Contains(r.Unread, view.SourceApplications) {
			users = "?"
		}
		row := Row{Tone: max(tone, urgency), Cells: []string{
			c.Name, string(c.Origin), cmp.Or(strings.Join(c.Sets, ","), "-"), stage, cmp.Or(c.Endpoint, "-"), addOns, expires, users,
		}}
		if templates {
			row.Cells = append(row.Cells, templateCells(c.Template)...)
		}
		if c.Stage != v1alpha1.StageReady {
			row.Remark = c.Message
		}
		rows = append(rows, row)
	}
	return Table(headings, rows)
}

func templateCells(t *view.Template) []string {
	switch {
	case t == nil:
		return []string{"-", "-", "-"}
	case t.Behind == nil:
		return []string{t.URL, git.Short(t.Commit), "?"}
	}
	return []string{t.URL, git.Short(t.Commit), strconv.Itoa(*t.Behind)}
}

func stageCell(c view.Cluster) (string, Tone) {
	switch {
	case c.Failed:
		return c.Stage + " (failed)", Bad
	case c.Stage == v1alpha1.StageReady || c.Stage == v1alpha1.StageAsleep || c.Stage == string(v1alpha1.StageJoined) && c.Message == "":
		return c.Stage, Plain
	}
	return c.Stage, Waiting
}

func addOnsCell(c view.Cluster) string {
	var names []string
	for _, a := range c.AddOns {
		if !a.Serving && c.Stage != v1alpha1.StageAsleep {
			a.Name += " (waiting)"
		}
		names = append(names, a.Name)
	}
	return cmp.Or(strings.Join(names, ","), "-")
}

func expiryCell(c view.Cluster, now time.Time) (string, Tone) {
	if c.CredentialsExpireAt == nil {
		return "-", Plain
	}
	day := c.CredentialsExpireAt.UTC().Format(time.DateOnly)
	switch left := c.CredentialsExpireAt.Sub(now); {
	case left <= 0:
		return day + " (expired)", Bad
	case left <= kubeconfig.ExpiryNotice:
		return day + " (in " + duration.ShortHumanDuration(left) + ")", Waiting
	}
	return day, Plain
}
