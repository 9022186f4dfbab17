package terminal

import (
	"slices"

	"github.com/flotilla-oam/flotilla/internal/view"
)

// maxRetained is the most retained objects that are shown without --all.
const maxRetained = 5

func retainedLines(retained []view.Retained, all bool) []Line {
	if len(retained) == 0 {
		return nil
	}
	shown := retained
	if !all {
		shown = retained[:min(len(retained), maxRetained)]
	}
	lines := []Line{{}, line(Heading, "Retained objects, each with the command that deletes it:")}
	for _, r := range shown {
		lines = append(lines, line(Plain, "  %s: %s", r.Cluster, r.ObjectReference), line(Plain, "    %s", r.Command))
	}
	if hidden := len(retained) - len(shown); hidden > 0 {
		lines = append(lines, line(Quiet, "  ... and %d more of %d objects; %s", hidden, len(retained), allHint))
	}
	return lines
}

func retainedSince(r, earlier view.Status, all bool) []Line {
	known := map[view.Retained]bool{}
	for _, object := range earlier.Retained {
		known[object] = true
	}
	added := slices.DeleteFunc(slices.Clone(r.Retained), func(object view.Retained) bool { return known[object] })
	var lines []Line
	for i, object := range added {
		if i == maxRetained && !all {
			return append(lines, line(Quiet, "... and %d more retained objects; %s", len(added)-i, allHint))
		}
		lines = append(lines, line(Plain, "Cluster %s: %s is retained; to delete it, run %s", object.Cluster, object.ObjectReference, object.Command))
	}
	return lines
}
