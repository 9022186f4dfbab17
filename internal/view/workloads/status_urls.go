package workloads

import (
	"maps"
	"slices"

	"github.com/flotilla-oam/flotilla/internal/view"
)

// A URLNote qualifies a URL in a rollout's status. The status has the URL that a cluster reports, which may not
// be reachable from outside that cluster. The fields mean the same as those of URL.
type URLNote struct {
	Cluster     string `json:"cluster"`
	Component   string `json:"component"`
	URL         string `json:"url"`
	Published   bool   `json:"published"`
	PortForward string `json:"portForward,omitempty"`
	Note        string `json:"note"`
}

// URLsInStatus returns the URLs that the clusters of an Application report, which are those of Knative Services.
func URLsInStatus(status view.Status) []URL {
	var urls []URL
	for _, rollout := range status.Rollouts {
		for _, c := range rollout.AllClusters() {
			for _, component := range slices.Sorted(maps.Keys(c.URLs)) {
				urls = append(urls, URL{Cluster: c.Name, Component: component, Kind: knativeKind.String(), URL: c.URLs[component], Published: true})
			}
		}
	}
	return urls
}

// Notes returns a note for each URL that has one after Publishing.Correct.
func Notes(urls []URL) []URLNote {
	var notes []URLNote
	for _, u := range urls {
		if u.Note != "" {
			notes = append(notes, URLNote{Cluster: u.Cluster, Component: u.Component, URL: u.URL, Published: u.Published, PortForward: u.PortForward, Note: u.Note})
		}
	}
	return notes
}
