package notify

import (
	"fmt"
	"slices"
	"time"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/notification"
)

const (
	minBackoff = time.Second
	maxBackoff = 5 * time.Minute
)

// attempts is the state of the delivery to one address.
type attempts struct {
	// Receiver is a digest of the target's type and Secret.
	Receiver string `json:"receiver,omitempty"`
	// Failures is the number of attempts that have failed in a row.
	Failures   int        `json:"failures,omitempty"`
	Next       time.Time  `json:"next,omitzero"`
	Overtaking overtaking `json:"overtaking,omitzero"`
	// Reason and Message describe the last attempt, unless that was to overtake.
	Reason  string `json:"reason,omitempty"`
	Message string `json:"message,omitempty"`
}

// backoff returns the wait after one more failure.
func (a attempts) backoff() time.Duration {
	const doublings = 16
	return min(minBackoff<<min(a.Failures, doublings), maxBackoff)
}

// useReceiver forgets the failures and the wait if the target's Secret has changed, because they were another receiver's.
func (o *outbox) useReceiver(digest string) {
	if o.Attempts.Receiver != digest {
		o.Attempts = attempts{Receiver: digest}
	}
}

// testRequest returns the target's request for a test, or "" if it has none that is unanswered.
func (o *outbox) testRequest(target *v1alpha1.NotificationTarget) string {
	request := target.Annotations[v1alpha1.AnnotationTestRequest]
	if o.LastTest != nil && o.LastTest.Request == request {
		return ""
	}
	return request
}

// next returns the message to send now, if there is one. A test goes first, and does not wait.
func (o *outbox) next(target *v1alpha1.NotificationTarget, now time.Time) (m notification.Message, due bool) {
	switch request := o.testRequest(target); {
	case request != "":
		return notification.NewTest(target.Name, request, now), true
	case len(o.Pending) > 0 && !now.Before(o.Attempts.Next):
		return o.Pending[o.Attempts.Overtaking.index()], true
	}
	return m, false
}

// beginAttempt assumes that an attempt will fail, so that a controller which cannot record the result does not
// flood the target.
func (o *outbox) beginAttempt(now time.Time) {
	o.Attempts.Next = later(o.Attempts.Next, now.Add(o.Attempts.backoff()))
}

// endAttempt records the result of sending the message that next returned.
func (o *outbox) endAttempt(target *v1alpha1.NotificationTarget, m notification.Message, result notification.Result, now time.Time) {
	a := &o.Attempts
	isTest, overtakes := m.Event == notification.EventTest, a.Overtaking.Active
	soon := now.Add(max(result.RetryAfter, notification.MinInterval(target.Spec.Type)))
	if isTest {
		o.answerTest(target, result.Err, now)
	} else if result.Outcome == notification.Delivered {
		i := a.Overtaking.index()
		o.Pending, o.Delivered, o.LastDeliveredAt = slices.Delete(o.Pending, i, i+1), o.Delivered+1, now
	}
	switch {
	case result.Outcome == notification.Delivered && (isTest || !overtakes):
		*a = attempts{Receiver: a.Receiver, Next: soon, Reason: v1alpha1.ReasonDelivered, Message: "the target accepted the last message"}
		return
	case result.Outcome == notification.Refused && !isTest && a.Overtaking.givesUp():
		o.Pending, o.Refused = o.Pending[1:], o.Refused+1
		why := fmt.Sprintf("the %s message %s is not sent again: %v", m.Event, m.ID, result.Err)
		*a = attempts{Receiver: a.Receiver, Next: soon, Reason: v1alpha1.ReasonMessageRefused, Message: why}
		return
	}
	a.Next = later(a.Next, now.Add(max(a.backoff(), result.RetryAfter)))
	if isTest || !overtakes || result.Outcome == notification.Retry {
		a.Failures, a.Reason, a.Message = a.Failures+1, v1alpha1.ReasonDeliveryFailed, result.Err.Error()
	}
	if !isTest {
		if a.Overtaking = a.Overtaking.after(result.Outcome, len(o.Pending)); a.Overtaking.Active {
			a.Next = soon
		}
	}
}

// answerTest records the result of the test that the target asks for, if it asks for one.
func (o *outbox) answerTest(target *v1alpha1.NotificationTarget, err error, now time.Time) {
	if request := o.testRequest(target); request != "" {
		o.LastTest = &v1alpha1.NotificationTest{Request: request, Time: *apiTime(now), Delivered: err == nil}
		if err != nil {
			o.LastTest.Message = err.Error()
		}
	}
}
