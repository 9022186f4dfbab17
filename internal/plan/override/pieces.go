package override

import (
	"regexp"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/input"
)

// A Piece is a part of a text: either what its author wrote, or the value of one placeholder.
type Piece struct {
	Text    string
	IsValue bool
}

// Pieces replaces the placeholders in a text, and keeps their values apart so that the caller can escape them. With no
// cluster it checks only the syntax, and every value is the same word. It returns no pieces if there are problems.
func Pieces(text string, cluster *fleet.Cluster, path *field.Path) ([]Piece, input.Problems) {
	s := substitution{anyLabel: cluster == nil, missingLabelFix: `label it, or add | default "TEXT"`}
	if cluster != nil {
		s.cluster = *cluster
	}
	var pieces []Piece
	end := 0
	for _, span := range placeholderText.FindAllStringIndex(text, -1) {
		match := text[span[0]:span[1]]
		piece := Piece{Text: s.text(match, path), IsValue: match != escape}
		if piece.IsValue && cluster == nil {
			piece.Text = "value"
		}
		pieces, end = append(pieces, Piece{Text: text[end:span[0]]}, piece), span[1]
	}
	if len(s.problems) > 0 {
		return nil, s.problems
	}
	return append(pieces, Piece{Text: text[end:]}), nil
}

// PlaceholderPattern matches each part of a text that Pieces replaces.
func PlaceholderPattern() *regexp.Regexp { return placeholderText }
