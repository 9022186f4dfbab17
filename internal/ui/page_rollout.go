package ui

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/view"
	"github.com/flotilla-oam/flotilla/internal/view/details"
)

const (
	// clustersPerWave is how many clusters a wave's card shows. The most urgent come first.
	clustersPerWave = 6
	// shownLeftBehind limits the lists of departed clusters and of retained objects.
	shownLeftBehind = 50
	// noticeParameter carries the result of an action to the page that follows it.
	noticeParameter = "notice"
)

type rolloutData struct {
	view.RolloutPage
	Here    link
	Notice  string
	Actions actionBar
	Lanes   []lane
	// Searchable is true if the cards cannot show every cluster.
	Searchable bool
	// Listed is the wave whose clusters are all listed, if any.
	Listed *waveList
	// Chosen is the cluster that Logs and Changes are about. It is nil if the rollout has no clusters.
	Chosen  *view.ClusterProgress
	Logs    part[details.Logs]
	Changes part[changes]
}

// ShownDeparted returns the departed clusters that the page lists.
func (d *rolloutData) ShownDeparted() []view.Departure { return firstOf(d.Departed, shownLeftBehind) }

// ShownRetained returns the retained objects that the page lists.
func (d *rolloutData) ShownRetained() []view.Retained { return firstOf(d.Retained, shownLeftBehind) }

// A lane is a step, with its waves from left to right.
type lane struct {
	view.Step
	Progress progress
	Cards    []waveCard
}

// A progress counts the clusters of a step or a wave.
type progress struct {
	v1alpha1.RolloutSummary
	// RolledBackTo is set once a rollback has begun. A complete cluster is then no success of the latest revision, so
	// the page shows Restored, which counts the clusters that run RolledBackTo.
	RolledBackTo string
	Restored     int
}

type waveCard struct {
	view.Wave
	Progress progress
	// Shown is the start of the wave's clusters that match the search, and Matching counts them. All is set if there are more.
	Shown    []clusterItem
	Matching int
	All      *link
}

type clusterItem struct {
	view.ClusterProgress
	Link   link
	Chosen bool
}

type waveList struct {
	Name     string
	Clusters paged[clusterItem]
}

type changes struct {
	details.Changes
	Changed []objectChange
}

func (s *Server) rolloutPage(v visit) page {
	app := v.application()
	rollout, found := v.hub.Rollout(app.Namespace, app.Name)
	if !found {
		return noApplication(v)
	}
	d := rolloutData{RolloutPage: rollout, Here: v.here.With(noticeParameter, ""), Notice: v.here.Get(noticeParameter), Actions: s.actionBar(v, rollout.Status)}
	chosen, found := rollout.Select(v.here.Get("step"), v.here.Get("cluster"))
	if !found {
		chosen, found = rollout.Select("", "")
	}
	if found {
		d.Chosen = &chosen
		d.Logs = loadDetail(v, "logs", app, chosen.Name, v.version(chosen.Revision, chosen.Reason), s.Details.Logs)
		d.Changes = loadDetail(v, "changes", app, chosen.Name, v.version(rollout.Revision, chosen.Revision), s.readChanges)
	}
	for _, step := range rollout.Steps {
		d.addLane(step)
	}
	return page{Template: "rollout", Title: app.Name + ": " + rollout.Health.Label(), Data: &d}
}

func (d *rolloutData) addLane(step view.Step) {
	l := lane{Step: step, Progress: d.progressOf(step.Summary, step.Waves...)}
	for _, wave := range step.Waves {
		matching := slices.DeleteFunc(slices.Clone(wave.Clusters), func(c view.ClusterProgress) bool {
			return !strings.Contains(c.Name, strings.ToLower(strings.TrimSpace(d.Here.Get("q"))))
		})
		card := waveCard{Wave: wave, Progress: d.progressOf(wave.Summary, wave), Shown: d.items(firstOf(matching, clustersPerWave)), Matching: len(matching)}
		if len(matching) > clustersPerWave {
			card.All = new(d.Here.With(pageParameter, "").With("cluster", "").With("step", step.Name).With("wave", wave.Name))
		}
		if d.Here.Get("step") == step.Name && d.Here.Get("wave") == wave.Name {
			d.Listed = &waveList{wave.Name, paginate(d.items(matching), clustersPerPage, d.Here)}
		}
		d.Searchable = d.Searchable || len(wave.Clusters) > clustersPerWave || d.Here.Get("q") != ""
		l.Cards = append(l.Cards, card)
	}
	d.Lanes = append(d.Lanes, l)
}

func (d *rolloutData) progressOf(summary v1alpha1.RolloutSummary, waves ...view.Wave) progress {
	p := progress{RolloutSummary: summary, RolledBackTo: d.RolledBackTo}
	for _, wave := range waves {
		for _, c := range wave.Clusters {
			if c.Revision == p.RolledBackTo {
				p.Restored++
			}
		}
	}
	return p
}

func (d *rolloutData) items(clusters []view.ClusterProgress) []clusterItem {
	here := d.Here.With("wave", "").With(pageParameter, "")
	items := make([]clusterItem, len(clusters))
	for i, c := range clusters {
		items[i] = clusterItem{c, here.With("step", c.Step).With("cluster", c.Name), d.Chosen != nil && d.Chosen.Step == c.Step && d.Chosen.Name == c.Name}
	}
	return items
}

func (s *Server) readChanges(ctx context.Context, app client.ObjectKey, cluster string) changes {
	read := s.Details.Changes(ctx, app, cluster)
	return changes{read, objectChanges(read.Objects)}
}

func noApplication(v visit) page {
	app := v.application()
	message := fmt.Sprintf("Namespace “%s” has no Application “%s”. It may have been deleted. Look for it in the fleet.", app.Namespace, app.Name)
	if shown := v.hub.Namespace; shown != "" && shown != app.Namespace {
		message = fmt.Sprintf("This view shows only namespace “%s”. To see %s, run flotilla ui -n %s.", shown, app, app.Namespace)
	}
	return errorPage(http.StatusNotFound, "There is no such Application", message)
}
