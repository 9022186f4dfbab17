package notify

import "github.com/flotilla-oam/flotilla/internal/notification"

// With the backoff, these take 15 seconds and an hour.
const (
	refusalsToOvertake = 5
	refusalsToGiveUp   = 20
)

// overtaking lets later messages pass a first one that the receiver keeps refusing. Only their delivery shows that
// the fault is the message's, so a receiver that refuses everything loses nothing.
//
// They are tried right after a refusal of the first message. So a receiver that is mended during a wait still gets
// all messages in order.
type overtaking struct {
	// Refusals counts those of the first message.
	Refusals int `json:"refusals,omitempty"`
	// Active is true while it is the turn of the later messages.
	Active bool `json:"active,omitempty"`
	// Skipped counts the later messages that were refused too. They are at the front, and are not tried in every turn.
	Skipped int `json:"skipped,omitempty"`
	// Overtaken is true once a later message has been delivered.
	Overtaken bool `json:"overtaken,omitempty"`
}

// index returns the place in the queue of the message to try.
func (v overtaking) index() int {
	if v.Active {
		return 1 + v.Skipped
	}
	return 0
}

// after returns the state after an attempt that has left the first message, and so many in all, pending.
func (v overtaking) after(outcome notification.Outcome, pending int) overtaking {
	switch {
	case outcome == notification.Retry:
		v.Active = false
		return v
	case outcome == notification.Delivered:
		v.Overtaken = true
	case v.Active:
		v.Skipped++
	default:
		if v.Refusals++; v.Refusals%refusalsToGiveUp == 0 {
			v.Skipped = 0 // The receiver may have refused everything when they were tried.
		}
	}
	v.Active = v.Refusals >= refusalsToOvertake && 1+v.Skipped < pending
	return v
}

// givesUp reports whether one more refusal of the first message is its last.
func (v overtaking) givesUp() bool {
	return !v.Active && v.Overtaken && v.Refusals+1 >= refusalsToGiveUp
}
