package view

// A Row of a table may have a remark, which goes on a line of its own.
type Row struct {
	Tone   Tone
	Cells  []string
	Remark string
}

// Table lays rows out under their headings.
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
