package input

import (
	"slices"
	"strings"
)

// An inclusion is a field whose value is written in another document.
type inclusion struct {
	path     string
	from     Document
	fromPath string
}

// Including returns a copy of the document in which positions under path resolve to those under fromPath
// in another document. An empty fromPath means the root of that document.
func (d Document) Including(path string, from Document, fromPath string) Document {
	d.included = append(slices.Clip(d.included), inclusion{path, from, fromPath})
	return d
}

func (d Document) includedPosition(path string) (Position, bool) {
	for _, in := range d.included {
		if rest, found := strings.CutPrefix(path, in.path); found {
			return in.from.Position(strings.TrimPrefix(in.fromPath+rest, ".")), true
		}
	}
	return Position{}, false
}
