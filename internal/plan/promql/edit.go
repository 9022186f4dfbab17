package promql

import (
	"cmp"
	"slices"
	"strings"

	"github.com/prometheus/prometheus/promql/parser/posrange"
)

// An edit replaces a part of a query's text.
type edit struct {
	at   posrange.PositionRange
	text string
}

// edited applies edits that do not overlap.
func edited(text string, edits []edit) string {
	slices.SortFunc(edits, func(a, b edit) int { return cmp.Compare(a.at.Start, b.at.Start) })
	var out strings.Builder
	var done posrange.Pos
	for _, e := range edits {
		out.WriteString(text[done:e.at.Start])
		out.WriteString(e.text)
		done = e.at.End
	}
	return out.String() + text[done:]
}
