package plan

import (
	"maps"
	"slices"

	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/input"
)

// previewEnvironment returns the preview environment that the step deploys to, or nil.
func (s *Step) previewEnvironment() *fleet.Preview {
	for _, t := range s.topologies {
		if t.Preview != nil {
			return t.Preview
		}
	}
	return nil
}

// checkPreviewEnvironment refuses what would reach beyond a preview's vCluster, whose developer has no rights on the hub.
// It also refuses an override that would hide the image under test.
func (s *Step) checkPreviewEnvironment(parts []Part) input.Problems {
	preview := s.previewEnvironment()
	if preview == nil {
		return nil
	}
	var problems input.Problems
	for _, part := range parts {
		name := part.Spec.Name
		if part.Opaque != "" && !part.Unread {
			problems = append(problems, input.ProblemAt(s.componentPath(name),
				"component %q cannot run in a preview, because %s, so KubeVela would run it on the hub; remove it from the file that you preview", name, part.Opaque))
			continue
		}
		for _, o := range part.Objects {
			if o.OnHub {
				problems = append(problems, s.objectProblem(o, "a preview cannot put an object on the hub; remove it from the file that you preview"))
			}
		}
		image := preview.Images[name]
		if image != "" && !slices.ContainsFunc(part.Objects, func(o Object) bool { return hasString(o.Final.Object, image) }) {
			problems = append(problems, input.ProblemAt(s.componentPath(name),
				"component %q would not run %s, because a trait or a manifest override sets its image; set that in componentOverrides instead", name, image))
		}
	}
	return problems
}

// hasString reports whether decoded JSON has a string anywhere in it.
func hasString(value any, want string) bool {
	has := func(item any) bool { return hasString(item, want) }
	switch v := value.(type) {
	case map[string]any:
		return slices.ContainsFunc(slices.Collect(maps.Values(v)), has)
	case []any:
		return slices.ContainsFunc(v, has)
	}
	return value == want
}
