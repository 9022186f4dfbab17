package ui

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/flotilla-oam/flotilla/internal/view"
	"github.com/flotilla-oam/flotilla/internal/view/steer"
)

// These parameters bind a confirmation to what the user saw. They are in the URL, where no update can change them.
const (
	// revisionParameter is the revision that the rollout's page showed.
	revisionParameter = "revision"
	// shownParameter is the steer.Shown of the offer with which the confirmation was opened.
	shownParameter = "shown"
)

// answerTimeout is the longest wait for the controller's answer.
const answerTimeout = 30 * time.Second

type actionData struct {
	steer.Offer
	Status view.Status
	// Confirm takes the action. Review shows the offer as it is now. Back is the rollout's page.
	Confirm, Review, Back link
	// Problem says why the offer cannot be confirmed. Obstacle says why this user cannot confirm it.
	Problem, Obstacle string
	Preview           *part[preview]
}

type preview struct {
	steer.Preview
	Err    error
	Groups []previewGroup
}

type previewGroup struct {
	Clusters []string
	Changed  []objectChange
}

// actionPage says what an action will do, and asks the user to confirm it.
func (s *Server) actionPage(v visit) page {
	d, failure := s.offer(v)
	if failure != nil {
		return *failure
	}
	p := page{Template: "action", Title: d.Title, Data: &d}
	revision, shown := v.here.Get(revisionParameter), steer.Shown(v.here.Get(shownParameter))
	// While the offer that the user is reading stands, a newer one must not take its place.
	if before, is := v.previous.(*actionData); is && before.Shown == shown && d.Shown != shown && d.Unavailable == "" && shown.Stands(d.Status, before.Choice) {
		d.Offer, d.Confirm = before.Offer, before.Confirm
	}
	switch {
	case revision != "" && revision != d.Status.Revision:
		d.Problem = fmt.Sprintf("You chose this action for %s, but the latest revision is now %s. Nothing was changed.", revision, d.Status.Revision)
	case d.Unavailable != "":
		d.Problem = d.Unavailable
	case shown == "" && v.parts == nil:
		p.address = &d.Confirm
	case shown != d.Shown:
		d.Problem = "The rollout has changed since you opened this page. Nothing was changed."
	case v.hub.Lost != nil:
		d.Obstacle = "Actions are disabled until the hub is back."
	default:
		if denial := s.denials(v)[d.Choice.Action]; denial != nil {
			d.Obstacle = denial.String()
		} else if d.Previewable {
			d.Preview = new(load(v.parts, "preview", string(shown), "", s.previewOf(v, d.Offer)))
		}
	}
	return p
}

// offer returns the offer that a URL asks for, or else an error page.
func (s *Server) offer(v visit) (actionData, *page) {
	choice, err := steer.ParseChoice(v.PathValue("action"), v.here.query)
	if err != nil {
		return actionData{}, new(errorPage(statusOf(err), "There is no such action", err.Error()))
	}
	app := v.application()
	rollout, found := v.hub.Rollout(app.Namespace, app.Name)
	if !found {
		return actionData{}, new(noApplication(v))
	}
	d := actionData{Offer: steer.OfferFor(rollout.Status, choice), Status: rollout.Status, Back: s.root.To("applications", app.Namespace, app.Name)}
	d.Review = s.actionLink(d.Status, d.Choice)
	d.Confirm = d.Review.With(shownParameter, string(d.Shown))
	return d, nil
}

func (s *Server) previewOf(v visit, offer steer.Offer) func(context.Context) preview {
	return func(ctx context.Context) preview {
		ctx, cancel := context.WithTimeout(ctx, answerTimeout)
		defer cancel()
		var p preview
		if p.Preview, p.Err = s.Steering.Preview(ctx, v.application(), offer.Choice, offer.Shown); p.Differences != nil {
			for _, g := range p.Differences.Groups {
				p.Groups = append(p.Groups, previewGroup{g.Clusters, objectChanges(g.Objects)})
			}
		}
		return p
	}
}

// takeAction takes exactly the action in the URL. Steering refuses it if the rollout is no longer as it was shown.
func (s *Server) takeAction(w http.ResponseWriter, r *http.Request) {
	v := s.newVisit(r)
	app := v.application()
	ctx, cancel := context.WithTimeout(r.Context(), answerTimeout)
	defer cancel()

	var message string
	choice, err := steer.ParseChoice(r.PathValue("action"), v.here.query)
	if err == nil {
		message, err = s.Steering.Take(ctx, app, choice, steer.Shown(v.here.Get(shownParameter)))
	}
	if err == nil {
		s.respond(w, v, page{address: new(s.root.To("applications", app.Namespace, app.Name).With(noticeParameter, message))})
		return
	}

	v = s.newVisit(r)
	p := errorPage(statusOf(err), "The action did not succeed", err.Error())
	if v.hub.Loaded && v.hub.Problem == nil {
		if d, failure := s.offer(v); failure == nil {
			d.Problem = err.Error()
			p.Template, p.Data = "action", &d
		}
	}
	p.Final = true
	s.respond(w, v, p)
}

func statusOf(err error) int {
	switch {
	case errors.Is(err, steer.ErrUnknownAction):
		return http.StatusNotFound
	case errors.Is(err, steer.ErrInvalid):
		return http.StatusBadRequest
	case errors.Is(err, steer.ErrOutdated), errors.Is(err, steer.ErrRefused):
		return http.StatusConflict
	case errors.Is(err, steer.ErrUnanswered):
		return http.StatusGatewayTimeout
	case apierrors.IsForbidden(err):
		return http.StatusForbidden
	}
	return http.StatusBadGateway
}
