package plan

import (
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"

	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
)

// CheckVersions refuses an Application that uses two versions of one definition. An ApplicationRevision stores
// definitions by name only, so one version would be used for both.
func CheckVersions(app *v1beta1.Application) input.Problems {
	type definition struct {
		name  string
		trait bool
	}
	var problems input.Problems
	first := map[definition]kubevela.TypeUse{}
	for _, use := range kubevela.TypeUses(app) {
		switch other, used := first[definition{use.Name, use.Trait}]; {
		case !used:
			first[definition{use.Name, use.Trait}] = use
		case other.Version != use.Version:
			problems = append(problems, input.ProblemAt(use.Path,
				"type %s is also used as %s (%s), and KubeVela keeps one version of a definition for an Application; use the same version in both places",
				use.Type(), other.Type(), other.Path))
		}
	}
	return problems
}
