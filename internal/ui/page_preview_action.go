package ui

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/flotilla-oam/flotilla/internal/view/previewenv"
)

// These parameters bind a confirmation to what the user saw. They are in the URL, where no update can change them.
const (
	uidParameter = "uid"
	// untilParameter is the new expiry of an extension, in Unix seconds.
	untilParameter = "until"
)

type previewActionData struct {
	previewenv.Offer
	// Confirm shows the offer as it is now, and takes it.
	Confirm link
	// Problem says why the offer cannot be confirmed. Obstacle says why this user cannot confirm it.
	Problem, Obstacle string
}

// previewLink returns the page that confirms a request, which is also where it is posted.
func (s *Server) previewLink(r previewenv.Request) link {
	l := s.root.To("previews", r.Namespace, r.Name, string(r.Action)).With(uidParameter, string(r.UID))
	if r.Until.IsZero() {
		return l
	}
	return l.With(untilParameter, strconv.FormatInt(r.Until.Unix(), 10))
}

// previewRequest is the reverse of previewLink.
func previewRequest(v visit) previewenv.Request {
	r := previewenv.Request{
		Action: previewenv.Action(v.PathValue("action")), Namespace: v.PathValue("namespace"), Name: v.PathValue("name"), UID: types.UID(v.here.Get(uidParameter)),
	}
	if seconds, err := strconv.ParseInt(v.here.Get(untilParameter), 10, 64); err == nil {
		r.Until = time.Unix(seconds, 0)
	}
	return r
}

// previewActionPage says what an action will do to a preview, and asks the user to confirm it.
func (s *Server) previewActionPage(v visit) page {
	asked, previews := previewRequest(v), v.hub.Previews.Items
	if !slices.Contains(previewenv.Actions, asked.Action) {
		return errorPage(http.StatusNotFound, "There is no such action", "Choose one in the list of previews.")
	}
	i := slices.IndexFunc(previews, func(p previewenv.Preview) bool { return p.Namespace == asked.Namespace && p.Name == asked.Name })
	if i < 0 {
		return errorPage(http.StatusNotFound, "There is no such preview",
			fmt.Sprintf("Namespace “%s” has no preview “%s” that this view shows. It may have expired or been deleted. Create it again with flotilla preview up.", asked.Namespace, asked.Name))
	}
	d := previewActionData{Offer: previewenv.OfferFor(previews[i], asked.Action, asked.Until)}
	d.Confirm = s.previewLink(d.Request)
	p := page{Template: "preview-action", Title: d.Title, Data: &d}
	switch {
	case asked.UID != "" && asked.UID != d.UID:
		d.Problem = "The preview that you chose is gone, and a newer one has its name. Nothing was changed."
	case d.Unavailable != "":
		d.Problem = d.Unavailable
	case asked.UID == "" && v.parts == nil:
		p.address = &d.Confirm
	case asked.UID == "":
		d.Problem = "This address does not say which preview of that name it is for. Nothing was changed."
	case !asked.Until.Equal(d.Until):
		d.Problem = "The preview's expiry has changed since you opened this page."
	case v.hub.Lost != nil:
		d.Obstacle = "Actions are disabled until the hub is back."
	default:
		if denial := s.deniedPreviewVerbs(v, d.Namespace).denial(d.Request); denial != nil {
			d.Obstacle = denial.String()
		}
	}
	return p
}

// takePreviewAction sends exactly the request in the URL.
func (s *Server) takePreviewAction(w http.ResponseWriter, r *http.Request) {
	v := s.newVisit(r)
	request := previewRequest(v)
	ctx, cancel := context.WithTimeout(r.Context(), answerTimeout)
	defer cancel()
	message, err := s.Previews.Send(ctx, request)
	if err == nil {
		s.respond(w, v, page{address: new(s.root.To("previews").With(noticeParameter, message))})
		return
	}

	p := errorPage(http.StatusBadGateway, "The action did not succeed", fmt.Sprintf("Cannot %s preview %s: %v.", request.Action, request.Name, err))
	switch _, refused := errors.AsType[previewenv.Refusal](err); {
	case errors.Is(err, previewenv.ErrInvalid):
		p.status = http.StatusBadRequest
	case refused, errors.Is(err, previewenv.ErrDeleted):
		p.status = http.StatusConflict
	case apierrors.IsForbidden(err):
		p.status, p.Data = http.StatusForbidden, fmt.Sprintf("%s Ask for a RoleBinding to the ClusterRole %s.", p.Data, previewenv.Role)
	case ctx.Err() != nil:
		p = errorPage(http.StatusGatewayTimeout, "The result is not known yet", fmt.Sprintf("The request to %s preview %s has had no answer: %v.", request.Action, request.Name, err))
	}
	p.Final = true
	s.respond(w, s.newVisit(r), p)
}
