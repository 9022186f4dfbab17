package checkpolicy

import (
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/plan/override"
)

// pieces is override.Pieces, with the problems added to the report.
func (r *report) pieces(written string, cluster *fleet.Cluster, at *field.Path) []override.Piece {
	pieces, problems := override.Pieces(written, cluster, at)
	r.problems = append(r.problems, problems.InPolicy(r.policy)...)
	return pieces
}

// text replaces the placeholders in a text that has no syntax of its own.
func (r *report) text(written string, cluster *fleet.Cluster, at *field.Path) string {
	var text strings.Builder
	for _, piece := range r.pieces(written, cluster, at) {
		text.WriteString(piece.Text)
	}
	return text.String()
}
