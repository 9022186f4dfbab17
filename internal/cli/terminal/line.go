package terminal

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// A Tone says how a line should be highlighted, if the terminal has colours.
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
	// pinned keeps the line visible when the screen is too short for all lines.
	pinned bool
}

// line formats a Line from text that may have control characters.
func line(tone Tone, format string, args ...any) Line {
	return Line{Tone: tone, Text: strings.TrimRight(Printable(fmt.Sprintf(format, args...)), " ")}
}

// Printable replaces control characters with spaces. Messages come from member clusters and from the logs of
// checks, and a newline or escape sequence in one would break a display that is redrawn in place.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Cc, unicode.Bidi_Control) {
			return ' '
		}
		return r
	}, text)
}

// PrintableLines is Printable for text whose line breaks should stay.
func PrintableLines(text string) string {
	lines := strings.Split(text, "\n")
	for i := range lines {
		lines[i] = Printable(lines[i])
	}
	return strings.Join(lines, "\n")
}

// joined joins the parts that are not empty with colons.
func joined(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ": ")
}

// Fit returns lines that fit on a screen, so that they can be redrawn in place. It wraps long lines. If there are
// too many, it drops lines from the end, except for the commands to run next.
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

// lowestRanked returns the n items with the lowest rank, in their original order.
func lowestRanked[T any](items []T, n int, rank func(T) int) []T {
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
