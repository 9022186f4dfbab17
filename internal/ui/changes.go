package ui

import (
	"slices"
	"strings"

	linediff "github.com/kylelemons/godebug/diff"

	"github.com/flotilla-oam/flotilla/internal/delivery/diff"
	"github.com/flotilla-oam/flotilla/internal/input"
)

const (
	// contextLines is how many unchanged lines are shown beside a change.
	contextLines = 2
	// maxCompared limits the lines that are matched up, which takes memory by the square of their number.
	maxCompared = 2000
)

// An objectChange is a changed object, as lines of text.
type objectChange struct {
	diff.Object
	Hunks []hunk
}

// A hunk is the change to one field, or to the whole object if Path is empty.
type hunk struct {
	Path      string
	Reordered bool
	Lines     []diffLine
}

// A diffLine is unchanged if it has no Action.
type diffLine struct {
	Action diff.Action
	Text   string
}

func objectChanges(objects []diff.Object) []objectChange {
	changes := make([]objectChange, len(objects))
	for i, o := range objects {
		changes[i].Object = o
		if o.Action == diff.Added {
			changes[i].Hunks = []hunk{{Lines: marked(diff.Added, valueLines(o.Manifest))}}
		}
		for _, f := range o.Fields {
			changes[i].Hunks = append(changes[i].Hunks, hunk{f.Path, f.Action == diff.Reordered, compareLines(valueLines(f.Old), valueLines(f.New))})
		}
	}
	return changes
}

func compareLines(was, is []string) []diffLine {
	// A Secret's old and new values are masked alike, and have still changed.
	if slices.Equal(was, is) || len(was)+len(is) > maxCompared {
		return append(marked(diff.Removed, was), marked(diff.Added, is)...)
	}
	var lines []diffLine
	for _, chunk := range linediff.DiffChunks(was, is) {
		same := chunk.Equal
		if len(same) > 2*contextLines+1 {
			same = slices.Concat(same[:contextLines], []string{"…"}, same[len(same)-contextLines:])
		}
		lines = slices.Concat(lines, marked(diff.Removed, chunk.Deleted), marked(diff.Added, chunk.Added), marked("", same))
	}
	return lines
}

func marked(action diff.Action, texts []string) []diffLine {
	lines := make([]diffLine, len(texts))
	for i, text := range texts {
		lines[i] = diffLine{action, text}
	}
	return lines
}

func valueLines(value any) []string {
	if value == nil {
		return nil
	}
	return strings.Split(valueText(value), "\n")
}

// valueText formats a value as YAML, in which 5 and "5" look different.
func valueText(value any) string {
	if value == diff.Masked {
		return diff.Masked
	}
	text, err := input.MarshalYAML(value)
	if err != nil {
		return diff.Text(value)
	}
	return strings.TrimSuffix(string(text), "\n")
}
