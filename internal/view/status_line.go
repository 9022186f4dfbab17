package view

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Tone says how a line should stand out, where it can.
type Tone int

// The tones.
const (
	Plain Tone = iota
	Heading
	Quiet
	Good
	Waiting
	Bad
)

// A Line is one line of text, with no control characters.
type Line struct {
	Tone Tone
	Text string
	// pinned keeps it on a screen that is too short for everything.
	pinned bool
}

// line blanks control characters: messages come from member clusters, and a
// newline or an escape in one would spoil a display that is drawn in place.
func line(tone Tone, format string, args ...any) Line {
	text := strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, fmt.Sprintf(format, args...))
	return Line{Tone: tone, Text: strings.TrimRight(text, " ")}
}

// joined puts colons between the parts that are not empty.
func joined(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ": ")
}

// aligned pads cells into columns. Every row has as many as the first.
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

// Fit makes lines fit a screen, one to a row, so that they can be drawn over. It
// breaks long ones, and drops rows from the end but for the commands to run next.
func Fit(lines []Line, width, height int) []Line {
	var rows, pinned []Line
	for _, l := range lines {
		into := &rows
		if l.pinned {
			into = &pinned
		}
		if l.Text == "" {
			*into = append(*into, l)
		}
		for piece := range slices.Chunk([]rune(l.Text), max(width, 1)) {
			*into = append(*into, Line{Tone: l.Tone, Text: string(piece)})
		}
	}
	if len(rows)+len(pinned) > height {
		rows = append(rows[:max(height-len(pinned)-1, 0)], Line{Tone: Quiet, Text: "..."})
	}
	rows = append(rows, pinned...)
	return rows[:min(len(rows), max(height, 1))]
}

// foremost keeps the n items of lowest rank, in the order that they had.
func foremost[T any](items []T, n int, rank func(T) int) []T {
	order := make([]int, len(items))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return rank(items[a]) - rank(items[b]) })
	var kept []T
	for _, i := range slices.Sorted(slices.Values(order[:min(n, len(order))])) {
		kept = append(kept, items[i])
	}
	return kept
}
