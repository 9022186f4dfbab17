package steer

import (
	"errors"
	"fmt"
	"time"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

var (
	// ErrUnknownAction means that no offer is for the action.
	ErrUnknownAction = errors.New("there is no action")
	// ErrInvalid means that a Choice or a Shown cannot have come from an offer.
	ErrInvalid = errors.New("invalid request")
	// ErrRefused means that the action does not apply. Nothing has changed.
	ErrRefused = errors.New("refused")
	// ErrOutdated means that the rollouts have moved on since the offer was shown. Nothing has changed.
	ErrOutdated = errors.New("out of date")
	// ErrUnanswered matches an UnansweredError.
	ErrUnanswered = errors.New("no answer")
)

// An UnansweredError means that a request was made, but its answer did not come before the context's deadline.
type UnansweredError struct {
	Request *v1alpha1.RolloutRequest
	// Limit is for the message. Whoever chose the deadline may set it.
	Limit time.Duration
}

func (e *UnansweredError) Error() string {
	when := "in time"
	if e.Limit > 0 {
		when = "within " + e.Limit.String()
	}
	if e.Request.Spec.DryRun {
		return fmt.Sprintf("no answer to the dry run %s, so no request was made; check the controller with flotilla doctor", when)
	}
	return fmt.Sprintf("no answer %s; the request stays, and will be answered when the controller runs: see kubectl get rolloutrequest %s -n %s",
		when, e.Request.Name, e.Request.Namespace)
}

func (e *UnansweredError) Unwrap() error { return ErrUnanswered }
