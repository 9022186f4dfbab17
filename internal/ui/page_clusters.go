package ui

import (
	"maps"
	"slices"

	"github.com/flotilla-oam/flotilla/internal/view"
)

const clustersPerPage = 100

type clustersData struct {
	Here link
	Rows paged[view.ClusterRow]
	// Total, Sets and Counts describe all clusters, for the filters.
	Total  int
	Sets   []string
	Counts []view.HealthCount
}

func (s *Server) clustersPage(v visit) page {
	all := v.hub.Clusters()
	sets, counts := map[string]bool{}, map[view.Health]int{}
	for _, c := range all {
		counts[c.Health]++
		for _, set := range c.Sets {
			sets[set] = true
		}
	}
	d := clustersData{
		Here:  v.here.With(pageParameter, ""),
		Rows:  paginate(view.FilterClusters(all, filterOf(v.here)), clustersPerPage, v.here),
		Total: len(all),
		Sets:  slices.Sorted(maps.Keys(sets)),
	}
	for _, health := range view.Healths {
		if counts[health] > 0 {
			d.Counts = append(d.Counts, view.HealthCount{Health: health, Count: counts[health]})
		}
	}
	return page{Template: "clusters", Title: "Clusters", Data: d}
}
