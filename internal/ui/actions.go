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
	// HubLost and Missing say why buttons are disabled.
	HubLost bool
	Missing []missingRights
}

type actionButton struct {
	steer.Offer
	Link     link
	Disabled bool
}

// missingRights are the denials that the same roles would end.
type missingRights struct {
	steer.Denial
	Verbs []string
}

func (s *Server) actionBar(v visit, status view.Status) actionBar {
	offers := slices.DeleteFunc(steer.Offers(status), func(o steer.Offer) bool { return o.Unavailable != "" })
	if len(offers) == 0 {
		return actionBar{}
	}
	bar, denials := actionBar{HubLost: v.hub.Lost != nil}, s.denials(v)
	for _, offer := range offers {
		denial := denials[offer.Choice.Action]
		bar.Buttons = append(bar.Buttons, actionButton{offer, s.actionLink(status, offer.Choice), bar.HubLost || denial != nil})
		if denial != nil {
			bar.addMissing(*denial)
		}
	}
	return bar
}

func (b *actionBar) addMissing(d steer.Denial) {
	switch i := slices.IndexFunc(b.Missing, func(m missingRights) bool { return m.Roles == d.Roles }); {
	case i < 0:
		b.Missing = append(b.Missing, missingRights{d, []string{d.Verb}})
	case !slices.Contains(b.Missing[i].Verbs, d.Verb):
		b.Missing[i].Verbs = append(b.Missing[i].Verbs, d.Verb)
	}
}

// actionLink returns the page that confirms a choice for the status's revision, and for no later one.
func (s *Server) actionLink(status view.Status, choice steer.Choice) link {
	l := s.root.To("applications", status.Namespace, status.Application, string(choice.Action)).With(revisionParameter, status.Revision)
	for name, values := range choice.Values() {
		l = l.With(name, values[0])
	}
	return l
}

// denials returns the rights that the user is known to lack. If the hub does not say, the user may try: the hub
// checks every action, and its refusal names the right.
func (s *Server) denials(v visit) map[v1alpha1.Action]*steer.Denial {
	if v.hub.Lost != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(v.Context(), rightsTimeout)
	defer cancel()
	denials, _ := s.Steering.Denials(ctx, v.application())
	return denials
}
