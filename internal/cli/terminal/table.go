package terminal

import (
	"fmt"
	"unicode/utf8"
)

// A Row is a row of a table. Its Remark, if any, is printed on a line below it.
type Row struct {
	Tone   Tone
	Cells  []string
	Remark string
}

// Table returns the headings and rows, aligned in columns.
func Table(headings []string, rows []Row) []Line {
	cells := [][]string{headings}
	for _, row := range rows {
		cells = append(cells, row.Cells)
	}
	texts := aligned(cells)
	lines := []Line{line(Quiet, "%s", texts[0])}
	for i, row := range rows {
		lines = append(lines, line(row.Tone, "%s", texts[i+1]))
		if row.Remark != "" {
			lines = append(lines, line(Plain, "  %s", row.Remark))
		}
	}
	return lines
}

// aligned pads cells into columns. No row may have more cells than the first.
func aligned(rows [][]string) []string {
	if len(rows) == 0 {
		return nil
	}
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	texts := make([]string, len(rows))
	for n, row := range rows {
		for i, cell := range row {
			texts[n] += fmt.Sprintf("%-*s  ", widths[i], cell)
		}
	}
	return texts
}
