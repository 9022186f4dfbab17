package live

import (
	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/view"
	"github.com/flotilla-oam/flotilla/internal/view/previewenv"
)

// Previews are the preview environments of the namespaces that are watched.
type Previews struct {
	// Items is sorted by namespace and name.
	Items []previewenv.Preview
	// Problem is set if the items are missing, or may be out of date.
	Problem *view.Problem
}

func (s sources) readPreviews() Previews {
	p := Previews{Items: previewenv.All(itemsOf[v1alpha1.PreviewEnvironment](&s.previews.objects))}
	if problem := s.previews.problem; problem != nil {
		if p.Problem = new(*problem); problem.Reason == view.ProblemForbidden {
			p.Problem.Message += " The ClusterRoles " + previewenv.Role + " and flotilla-viewer have these rights. If you have them in another namespace, name it with -n."
		}
	}
	return p
}

// HasPreviews reports whether the hub serves previews, and the caller may list them.
func (s *Snapshot) HasPreviews() bool {
	return s.Loaded && (s.Previews.Problem == nil || s.Previews.Problem.Reason == view.ProblemUnavailable)
}

// HasOnlyPreviews reports whether the caller may list previews, but may not see Applications.
func (s *Snapshot) HasOnlyPreviews() bool {
	return s.HasPreviews() && s.Problem != nil && s.Problem.Reason == view.ProblemForbidden
}
