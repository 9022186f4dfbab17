package ui

import (
	"slices"

	"github.com/flotilla-oam/flotilla/internal/view"
)

// These keep the page light, whatever the size of the fleet.
const (
	applicationsPerPage = 50
	maxColumns          = 12
	// Of the things that need attention, the first are shown, and the next are folded away.
	shownAttention, maxAttention = 8, 50
)

type fleetData struct {
	view.Fleet
	Here     link
	Filtered bool
	// Urgent and Folded are the start of Attention.
	Urgent, Folded []view.Attention
	Grid           paged[view.FleetRow]
	// Columns are indexes of Sets and of each row's Cells.
	Columns       []int
	HiddenColumns int
}

func (s *Server) fleetPage(v visit) page {
	filter := filterOf(v.here)
	d := fleetData{Fleet: v.hub.Fleet().Filter(filter), Here: v.here.With(pageParameter, ""), Filtered: filter != view.Filter{}}
	d.Urgent = firstOf(d.Attention, shownAttention)
	d.Folded = firstOf(d.Attention, maxAttention)[len(d.Urgent):]
	d.Grid = paginate(d.Rows, applicationsPerPage, v.here)

	// A set gets a column only if an Application on this page runs there.
	var used []int
	for i := range d.Sets {
		if slices.ContainsFunc(d.Grid.Items, func(row view.FleetRow) bool { return row.Cells[i].Health != "" }) {
			used = append(used, i)
		}
	}
	d.Columns = firstOf(used, maxColumns)
	d.HiddenColumns = len(used) - len(d.Columns)
	return page{Template: "fleet", Title: "Fleet", Data: d}
}

func filterOf(l link) view.Filter {
	return view.Filter{Query: l.Get("q"), Namespace: l.Get("namespace"), Set: l.Get("set"), Health: view.Health(l.Get("state"))}
}

// attentionLink returns the page on which to deal with something that needs attention.
func attentionLink(root link, a view.Attention) link {
	switch {
	case a.Application != "":
		return root.To("applications", a.Namespace, a.Application)
	case a.Cluster() != "":
		return root.To("clusters", a.Cluster())
	}
	return root.To("clusters").With("state", string(a.Health))
}
