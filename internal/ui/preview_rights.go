package ui

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/flotilla-oam/flotilla/internal/view/previewenv"
	"github.com/flotilla-oam/flotilla/internal/view/steer"
)

// deniedVerbs has the verbs on previews that the user is known to lack, by namespace.
type deniedVerbs map[string][]string

// missingVerbs are the namespaces in which the user lacks the same verbs.
type missingVerbs struct{ Verbs, Namespaces []string }

// deniedPreviewVerbs leaves out a namespace about which the hub does not say. The user may then try, as in denials.
func (s *Server) deniedPreviewVerbs(v visit, namespaces ...string) deniedVerbs {
	if v.hub.Lost != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(v.Context(), rightsTimeout)
	defer cancel()
	answers := make([][]string, len(namespaces))
	var asking sync.WaitGroup
	for i, namespace := range namespaces {
		asking.Go(func() {
			answers[i], _ = s.Steering.DeniedVerbs(ctx, previewenv.Resource, namespace, previewenv.AllVerbs)
		})
	}
	asking.Wait()
	denied := deniedVerbs{}
	for i, verbs := range answers {
		if len(verbs) > 0 {
			denied[namespaces[i]] = verbs
		}
	}
	return denied
}

// denial returns the first right that the user lacks for a request, or nil.
func (d deniedVerbs) denial(r previewenv.Request) *steer.Denial {
	for _, verb := range r.Action.Verbs() {
		if slices.Contains(d[r.Namespace], verb) {
			return &steer.Denial{Verb: verb, Resource: previewenv.Resource, Namespace: r.Namespace, Roles: previewenv.Role}
		}
	}
	return nil
}

func (d deniedVerbs) grouped() (groups []missingVerbs) {
	for _, namespace := range slices.Sorted(maps.Keys(d)) {
		i := slices.IndexFunc(groups, func(g missingVerbs) bool { return slices.Equal(g.Verbs, d[namespace]) })
		if i < 0 {
			i, groups = len(groups), append(groups, missingVerbs{Verbs: d[namespace]})
		}
		groups[i].Namespaces = append(groups[i].Namespaces, namespace)
	}
	return groups
}
