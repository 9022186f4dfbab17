package plan

import (
	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/plan/override"
)

// checkReferences refuses a rename or a move that breaks a reference between a step's parts and those of earlier steps.
func checkReferences(earlier, parts []Part) input.Problems {
	first, _ := overridable(earlier)
	second, _ := overridable(parts)
	return override.CheckAcrossSteps(first, second)
}
