package view

import (
	"slices"
	"strings"
)

// A Filter selects a part of the fleet. An empty field selects everything.
type Filter struct {
	// Query is words that must all occur, in any case.
	Query          string
	Namespace, Set string
	// Health selects what has this health, or needs attention for it.
	Health Health
}

// Filter returns the rows, columns and items that a filter selects. The query is looked for in an Application's
// namespace and name, revisions, images, sets and health, and in the clusters and reasons of its items.
func (f Fleet) Filter(by Filter) Fleet {
	rows, selected := f.Rows, map[[2]string]bool{}
	f.Rows = nil
	for _, row := range rows {
		if by.selectsRow(&row) {
			f.Rows, selected[[2]string{row.Namespace, row.Name}] = append(f.Rows, row), true
		}
	}
	f.Attention = slices.DeleteFunc(slices.Clone(f.Attention), func(a Attention) bool {
		inSet := by.Set == "" || slices.ContainsFunc(a.Clusters, func(cluster string) bool { return slices.Contains(f.setsOf[cluster], by.Set) })
		switch {
		case by.Health != "" && a.Health != by.Health:
			return true
		case a.Application != "":
			return !selected[[2]string{a.Namespace, a.Application}] || len(a.Clusters) > 0 && !inSet
		}
		return by.Namespace != "" || !inSet || !by.Finds(a.words())
	})
	return f.withColumns(func(column int) bool {
		return (by.Set == "" || f.Sets[column] == by.Set) && slices.ContainsFunc(f.Rows, func(row FleetRow) bool { return row.Cells[column].Health != "" })
	})
}

func (f Fleet) withColumns(keep func(column int) bool) Fleet {
	var sets []string
	cells := make([][]Cell, len(f.Rows))
	for column, set := range f.Sets {
		if keep(column) {
			sets = append(sets, set)
			for i, row := range f.Rows {
				cells[i] = append(cells[i], row.Cells[column])
			}
		}
	}
	for i := range f.Rows {
		f.Rows[i].Cells = cells[i]
	}
	f.Sets = sets
	return f
}

func (by Filter) selectsRow(row *FleetRow) bool {
	var sets []string
	for _, cell := range row.Cells {
		if cell.Health != "" {
			sets = append(sets, cell.Set)
		}
	}
	if by.Namespace != "" && row.Namespace != by.Namespace || by.Set != "" && !slices.Contains(sets, by.Set) || by.Health != "" && !row.has(by.Health) {
		return false
	}
	texts := slices.Concat([]string{row.Namespace + "/" + row.Name, row.Revision, row.Health.Label()}, row.Running, row.Images, sets)
	for _, item := range row.Attention {
		texts = append(texts, item.words()...)
	}
	return by.Finds(texts)
}

func (a Attention) words() []string { return append([]string{a.Health.Label(), a.Why}, a.Clusters...) }

// FilterClusters returns the clusters that a filter selects. The query is looked for in a cluster's name, sets,
// labels (as key=value), health and Applications.
func FilterClusters(clusters []ClusterRow, by Filter) []ClusterRow {
	return slices.DeleteFunc(slices.Clone(clusters), func(c ClusterRow) bool {
		texts := slices.Concat([]string{c.Name, c.Health.Label()}, c.Sets, c.UsedBy)
		for key, value := range c.Labels {
			texts = append(texts, key+"="+value)
		}
		return by.Set != "" && !slices.Contains(c.Sets, by.Set) ||
			by.Health != "" && c.Health != by.Health && !needsAttentionFor(c.attention, by.Health) ||
			by.Namespace != "" && !slices.ContainsFunc(c.UsedBy, func(user string) bool { return strings.HasPrefix(user, by.Namespace+"/") }) ||
			!by.Finds(texts)
	})
}

// Finds reports whether each word of the query occurs in one of the texts.
func (by Filter) Finds(texts []string) bool {
	for word := range strings.FieldsSeq(strings.ToLower(by.Query)) {
		if !slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(strings.ToLower(text), word) }) {
			return false
		}
	}
	return true
}
