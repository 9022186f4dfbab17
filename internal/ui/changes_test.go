package ui

import (
	"strings"
	"testing"

	"github.com/flotilla-oam/flotilla/internal/delivery/diff"
)

func TestAChangedFieldAsLines(t *testing.T) {
	for name, c := range map[string]struct {
		old, new any
		want     string
	}{
		"Value":    {"web:1", "web:2", "-web:1 +web:2"},
		"Type":     {5, "5", `-5 +"5"`},
		"Added":    {nil, false, "+false"},
		"Secret":   {diff.Masked, diff.Masked, "-" + diff.Masked + " +" + diff.Masked},
		"Item":     {[]any{"a", "b"}, []any{"a", "c"}, "- a -- b +- c"},
		"LongFile": {"a\nb\nc\nd\ne\nf\nold\n", "a\nb\nc\nd\ne\nf\nnew\n", "| a … e f - old + new"},
	} {
		var lines []string
		for _, line := range objectChanges([]diff.Object{{Fields: []diff.Field{{Old: c.old, New: c.new}}}})[0].Hunks[0].Lines {
			lines = append(lines, strings.Fields(map[diff.Action]string{diff.Added: "+", diff.Removed: "-"}[line.Action]+line.Text)...)
		}
		if got := strings.Join(lines, " "); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
