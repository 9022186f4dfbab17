package plan

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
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
		if image != "" && !slices.ContainsFunc(part.Objects, func(o Object) bool { return hasImage(o.Final.Object, image) }) {
			problems = append(problems, input.ProblemAt(s.componentPath(name),
				"component %q would not run %s, because a trait or a manifest override sets its image; set that in componentOverrides instead", name, image))
		}
	}
	return problems
}

// hasImage reports whether decoded JSON has a field image with that value, at any depth.
func hasImage(value any, image string) bool {
	has := func(item any) bool { return hasImage(item, image) }
	switch v := value.(type) {
	case map[string]any:
		return v["image"] == image || slices.ContainsFunc(slices.Collect(maps.Values(v)), has)
	case []any:
		return slices.ContainsFunc(v, has)
	}
	return false
}

// checkPreviewOwner refuses a step that deploys to the preview environment of another Application.
func checkPreviewOwner(s *Step) input.Problems {
	preview := s.previewEnvironment()
	if preview == nil {
		return nil
	}
	if own, is := v1alpha1.PreviewOfApplication(types.NamespacedName{Namespace: s.app.Namespace, Name: s.app.Name}); is && v1alpha1.PreviewCluster(own) == preview.Cluster {
		return nil
	}
	return input.Problems{input.ProblemAt(s.path.Child("policies"), "preview environment %q runs only its own Application; use flotilla preview up", preview.Cluster)}
}
