package view

import (
	"cmp"
	"slices"
)

// A Fleet is what needs a person, and a grid of Applications by ClusterSet.
type Fleet struct {
	// Attention has the most urgent first.
	Attention []Attention
	// Sets are the grid's columns, sorted. The last is empty if it is for clusters that are in no set.
	Sets []string
	// Rows are sorted by namespace and name.
	Rows []FleetRow

	// The remaining fields describe the whole fleet, even after a Filter.
	Namespaces, AllSets []string
	// Counts says how many Applications each value of Filter.Health selects. It has no zeros.
	Counts []HealthCount
	// Total and Clusters count the Applications and the clusters.
	Total, Clusters int

	// setsOf has each cluster's sets.
	setsOf map[string][]string
}

// A HealthCount is the number of Applications that have a health, or need attention for it.
type HealthCount struct {
	Health Health
	Count  int
}

// A FleetRow is one Application in the grid.
type FleetRow struct {
	Application
	// RolledBackTo is that of the Status. If it is set, a complete cluster does not have the latest revision.
	RolledBackTo string
	Health       Health
	Attention    []Attention
	// Cells has one for each of Fleet.Sets.
	Cells []Cell
}

// A Cell sums up an Application on the clusters of one set.
type Cell struct {
	Set string
	// Health is that of the worst cluster. It is empty if the Application has no cluster in the set.
	Health Health
	// Cluster is the first that has this health.
	Cluster  string
	Clusters ClusterCounts
	// Versions has the newest first. It leaves out departed clusters.
	Versions []Version
}

// A Version is a revision that some clusters run.
type Version struct {
	// Revision is empty for clusters that have none yet.
	Revision string
	// Images is sorted. It is empty if they are not known.
	Images   []string
	Clusters int
}

// Fleet returns the fleet page.
func (o *Overview) Fleet() Fleet { return o.fleet() }

func (o *Overview) buildFleet() Fleet {
	apps, clusters := o.apps(), o.clusters()
	f := Fleet{Total: len(apps), Clusters: len(clusters), Attention: clusterAttention(clusters), setsOf: map[string][]string{}}
	for _, c := range clusters {
		f.setsOf[c.Name] = c.Sets
	}
	cells := make([]map[string]*Cell, len(apps))
	for i, app := range apps {
		health, why := applicationHealth(app.Application, app.status)
		row := FleetRow{Application: app.summary(), RolledBackTo: app.status.RolledBackTo, Health: health, Attention: app.attention(health, why, o.now)}
		f.Rows, f.Attention, f.Namespaces = append(f.Rows, row), append(f.Attention, row.Attention...), addSorted(f.Namespaces, app.Namespace)
		cells[i] = app.cells(health, f.setsOf)
		for set := range cells[i] {
			f.Sets = addSorted(f.Sets, set)
		}
	}
	if f.AllSets = f.Sets; len(f.Sets) > 0 && f.Sets[0] == noSet {
		f.AllSets, f.Sets = f.Sets[1:], slices.Concat(f.Sets[1:], f.Sets[:1])
	}
	for i := range f.Rows {
		for _, set := range f.Sets {
			f.Rows[i].Cells = append(f.Rows[i].Cells, *cmp.Or(cells[i][set], &Cell{Set: set}))
		}
	}
	f.Attention, f.Counts = sortAttention(f.Attention), countHealths(f.Rows)
	return f
}

// noSet is the column of the clusters that are in no set.
const noSet = ""

// cells returns the cells of the sets that the Application has clusters in.
func (a *applicationObjects) cells(health Health, setsOf map[string][]string) map[string]*Cell {
	cells := map[string]*Cell{}
	for _, p := range a.placements(health) {
		sets := setsOf[p.cluster]
		if len(sets) == 0 {
			sets = []string{noSet}
		}
		for _, set := range sets {
			if cells[set] == nil {
				cells[set] = &Cell{Set: set}
			}
			a.addTo(cells[set], p)
		}
	}
	for _, cell := range cells {
		slices.SortFunc(cell.Versions, func(a, b Version) int { return compareRevisions(b.Revision, a.Revision) })
	}
	return cells
}

func (a *applicationObjects) addTo(cell *Cell, p placement) {
	if compareHealth(p.health, cell.Health) < 0 {
		cell.Health, cell.Cluster = p.health, p.cluster
	}
	if cell.Clusters.add(p.tally); p.tally == tallyDeparted {
		return
	}
	i := slices.IndexFunc(cell.Versions, func(v Version) bool { return v.Revision == p.revision })
	if i < 0 {
		i, cell.Versions = len(cell.Versions), append(cell.Versions, Version{Revision: p.revision})
	}
	version := &cell.Versions[i]
	version.Clusters, version.Images = version.Clusters+1, addImages(version.Images, a.inventories[p.cluster])
}

func countHealths(rows []FleetRow) []HealthCount {
	var counts []HealthCount
	for _, health := range Healths {
		count := HealthCount{Health: health}
		for i := range rows {
			if rows[i].has(health) {
				count.Count++
			}
		}
		if count.Count > 0 {
			counts = append(counts, count)
		}
	}
	return counts
}

func (r *FleetRow) has(health Health) bool {
	return r.Health == health || needsAttentionFor(r.Attention, health)
}

func needsAttentionFor(items []Attention, health Health) bool {
	return slices.ContainsFunc(items, func(a Attention) bool { return a.Health == health })
}
