package plan

import (
	"github.com/oam-dev/kubevela/pkg/oam"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-oam/flotilla/internal/input"
)

// checkNames refuses an Application name or a component name that is too long for a
// label value. Every object is labeled with both.
func (s *Step) checkNames() input.Problems {
	const message = "the name has %d characters, and objects get it as the label %s; use at most %d"
	var problems input.Problems
	if n := len(s.app.Name); n > validation.LabelValueMaxLength {
		problems = append(problems, input.ProblemAt(field.NewPath("metadata", "name"), message, n, oam.LabelAppName, validation.LabelValueMaxLength))
	}
	for _, c := range s.components {
		if n := len(c.Name); n > validation.LabelValueMaxLength {
			problems = append(problems, input.ProblemAt(s.componentPath(c.Name).Child("name"), message, n, oam.LabelAppComponent, validation.LabelValueMaxLength))
		}
	}
	return problems
}
