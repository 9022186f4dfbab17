package expiry

import (
	"fmt"
	"time"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// clockSkew is how far the controller's clock may be ahead of the API server's, which stamps a deletion.
const clockSkew = 5 * time.Second

// A Status says when an Application expires, and how near that is.
type Status struct {
	Policy string               `json:"policy,omitempty"`
	State  v1alpha1.ExpiryState `json:"state"`
	// At is the time of the deletion, and WarnAt the start of the warnings. Both are zero if the policy is invalid.
	At     time.Time `json:"at,omitzero"`
	WarnAt time.Time `json:"warnAt,omitzero"`
	// Message is a sentence about the state. It has no time that is relative to now, so it changes only with the state.
	Message string `json:"message"`
	// Extend is the command that changes the expiry. It is empty once it is too late.
	Extend string `json:"extend,omitempty"`

	// advice says what to change to keep the Application.
	advice string
}

// StatusOf returns the state of an Application's expiry at the time now. It returns nil if there is no policy, or if
// the Application was deleted before its time.
func StatusOf(app *v1beta1.Application, now time.Time) *Status {
	if !Has(app) {
		return nil
	}
	policy, problems := Read(app)
	edit := fmt.Sprintf("kubectl edit applications.core.oam.dev %s -n %s", app.Name, app.Namespace)
	switch {
	case len(problems) > 0 && app.DeletionTimestamp == nil:
		return &Status{State: v1alpha1.ExpiryInvalid, Message: "the Application will not expire: " + problems[0].String(), Extend: edit}
	case policy == nil:
		return nil
	}
	created := app.CreationTimestamp.Time
	s := Status{Policy: policy.Name, At: policy.Deadline(created), WarnAt: policy.WarnAt(created)}
	if deleted := app.DeletionTimestamp; deleted != nil {
		if deleted.Add(clockSkew).Before(s.At) {
			return nil
		}
		return s.Expired()
	}
	s.Extend, s.advice = edit, fmt.Sprintf("to keep it, set a later time in policy %q, or remove the policy", policy.Name)
	if preview := app.Labels[v1alpha1.LabelPreview]; preview != "" { // Its controller would undo an edit.
		s.Extend, s.advice = fmt.Sprintf("flotilla preview extend %s -n %s", preview, app.Namespace), "to keep it, extend the preview"
	}
	s.State, s.Message = v1alpha1.ExpiryScheduled, "the Application will be deleted at "+format(s.At)
	reported := app.Status.GetCondition(v1alpha1.ConditionExpiring)
	switch {
	case s.Due(now) && string(reported.Reason) == string(v1alpha1.ExpiryRefused):
		s.State, s.Message = v1alpha1.ExpiryRefused, reported.Message
	case !now.Before(s.WarnAt):
		s.State, s.Message = v1alpha1.ExpirySoon, s.Message+"; "+s.advice
	}
	return &s
}

// Due reports whether the Application is to be deleted now.
func (s Status) Due(now time.Time) bool {
	return s.State != v1alpha1.ExpiryInvalid && s.State != v1alpha1.ExpiryExpired && !now.Before(s.At)
}

// Expired returns the status after the deletion was accepted.
func (s Status) Expired() *Status {
	s.State, s.Message, s.Extend = v1alpha1.ExpiryExpired, fmt.Sprintf("the Application expired at %s, and is being deleted", format(s.At)), ""
	return &s
}

// Refused returns the status after the deletion was refused.
func (s Status) Refused(cause error) *Status {
	s.State = v1alpha1.ExpiryRefused
	s.Message = fmt.Sprintf("the Application expired at %s, but cannot be deleted: %v. Flotilla keeps trying; %s", format(s.At), cause, s.advice)
	return &s
}
