package ui

import (
	"context"
	"slices"
	"time"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/view"
	"github.com/flotilla-oam/flotilla/internal/view/steer"
)

// rightsTimeout is the longest that a page waits to learn the user's rights.
const rightsTimeout = 3 * time.Second

// An actionBar has the actions that apply to a rollout now.
type actionBar struct {
	Buttons []actionButton
	// Reasons say why buttons are disabled. Buttons with the same reason share one.
	Reasons []disabledReason
}

type actionButton struct {
	steer.Offer
	Link     link
	Disabled bool
}

type disabledReason struct {
	Labels []string
	Text   string
}

func (s *Server) actionBar(v visit, status view.Status) actionBar {
	var bar actionBar
	offers := slices.DeleteFunc(steer.Offers(status), func(o steer.Offer) bool { return o.Unavailable != "" })
	if len(offers) == 0 {
		return bar
	}
	whyDisabled := s.obstacles(v)
	for _, offer := range offers {
		reason := whyDisabled(offer.Choice.Action)
		bar.Buttons = append(bar.Buttons, actionButton{offer, s.actionLink(status, offer.Choice), reason != ""})
		if i := slices.IndexFunc(bar.Reasons, func(r disabledReason) bool { return r.Text == reason }); i >= 0 {
			bar.Reasons[i].Labels = append(bar.Reasons[i].Labels, offer.Label)
		} else if reason != "" {
			bar.Reasons = append(bar.Reasons, disabledReason{[]string{offer.Label}, reason})
		}
	}
	return bar
}

// actionLink returns the page that confirms a choice for the status's revision, and for no later one.
func (s *Server) actionLink(status view.Status, choice steer.Choice) link {
	l := s.root.To("applications", status.Namespace, status.Application, string(choice.Action)).With(revisionParameter, status.Revision)
	for name, values := range choice.Values() {
		l = l.With(name, values[0])
	}
	return l
}

// obstacles returns a function that says why the user cannot take an action, or returns an empty string.
func (s *Server) obstacles(v visit) func(v1alpha1.Action) string {
	if v.hub.Lost != nil {
		return func(v1alpha1.Action) string { return "The hub cannot be reached." }
	}
	ctx, cancel := context.WithTimeout(v.Context(), rightsTimeout)
	defer cancel()
	// If the rights are unknown, the user may try. The hub checks them in any case, and its refusal names the right.
	denials, _ := s.Steering.Denials(ctx, v.application())
	return func(action v1alpha1.Action) string {
		if denial := denials[action]; denial != nil {
			return denial.String()
		}
		return ""
	}
}
