package notify

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/notification"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

const (
	// maxPending and maxCause, which is in bytes, keep an outbox within the size of a Secret.
	maxPending = 500
	maxCause   = 1024
	// keepCursor is how long the cursor of an Application without rollouts is kept. Its tombstone may still be to come.
	keepCursor = 10 * time.Minute
)

// An outbox is all that is remembered about one target.
type outbox struct {
	Target types.UID `json:"target"`
	// Since is the time from which the events of an Application without a cursor are news.
	Since time.Time `json:"since"`
	// Cursors are by the namespace and name of an Application. They advance for events that are not selected
	// too, so that a change to a selector or a label replays nothing.
	Cursors map[string]cursor `json:"cursors,omitempty"`
	// Outages has the clusters that are unreachable, or were a moment ago.
	Outages map[string]outage `json:"outages,omitempty"`
	// Expiries has, by cluster, the reason of the condition CredentialsExpiring that was reported.
	Expiries map[string]string `json:"expiries,omitempty"`
	// ApplicationExpiries has what was reported of expiry policies, by the UID of the Application.
	ApplicationExpiries map[types.UID]reportedExpiry `json:"applicationExpiries,omitempty"`

	DriftPace  pace `json:"driftPace,omitzero"`
	OutagePace pace `json:"outagePace,omitzero"`
	ExpiryPace pace `json:"expiryPace,omitzero"`

	// Pending has the messages that the target has not answered, oldest first.
	Pending  []notification.Message `json:"pending,omitempty"`
	Attempts attempts               `json:"attempts,omitzero"`

	Delivered       int64                      `json:"delivered,omitempty"`
	Refused         int64                      `json:"refused,omitempty"`
	Dropped         int64                      `json:"dropped,omitempty"`
	LastDeliveredAt time.Time                  `json:"lastDeliveredAt,omitzero"`
	LastTest        *v1alpha1.NotificationTest `json:"lastTest,omitempty"`
}

// A cursor marks the events of one Application that have been taken.
type cursor struct {
	// Milestone is the time of the last milestone.
	Milestone time.Time `json:"milestone"`
	// Approvals has the times of the milestones that asked for approval, and were queued.
	Approvals []time.Time `json:"approvals,omitempty"`
	// Repairs before the time Repair are not news. Repaired has the time of those that were taken since, by cluster and object.
	Repair    time.Time            `json:"repair"`
	Repaired  map[string]time.Time `json:"repairedAt,omitempty"`
	DriftPace pace                 `json:"driftPace,omitzero"`
	// MissingSince is when the Application was first found to have no rollouts.
	MissingSince time.Time `json:"missingSince,omitzero"`
}

// newOutbox returns the outbox of a target that has none.
func newOutbox(target *v1alpha1.NotificationTarget, now time.Time) *outbox {
	status := target.Status
	o := &outbox{
		Target: target.UID, Since: now, LastTest: status.LastTest,
		Delivered: status.Delivered, Refused: status.Refused, Dropped: status.Dropped + int64(status.Pending),
	}
	// If someone has deleted the outbox, the events since the target's creation are not news.
	ready := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionReady)
	hadOutbox := ready != nil && ready.Reason != v1alpha1.ReasonStorageFailed
	// The creationTimestamp is rounded down to a second.
	if created := target.CreationTimestamp.Add(time.Second); !hadOutbox && created.Before(now) {
		o.Since = created
	}
	return o
}

// collect queues a message for each selected event that has not been taken yet.
func (o *outbox) collect(s selection, f facts, now time.Time) {
	var messages []notification.Message
	o.renewCursors(f.applications, now)
	for _, app := range f.applications {
		messages = append(messages, o.takeMilestones(s, app)...)
	}
	messages = slices.Concat(messages,
		o.takeDrift(s, f.applications, now),
		o.takeApplicationExpiries(s, f.expiring, now),
		o.takeOutages(s.clustersFor(v1alpha1.EventClusterUnreachable, f), now),
		o.takeExpiries(s.clustersFor(v1alpha1.EventCredentialsExpiring, f), now),
	)
	slices.SortStableFunc(messages, func(a, b notification.Message) int { return a.Time.Compare(b.Time) })
	for _, m := range messages {
		m.Cause = rollout.Truncate(m.Cause, maxCause)
		o.Pending = append(o.Pending, m)
	}
	if excess := len(o.Pending) - maxPending; excess > 0 {
		o.Pending, o.Dropped = o.Pending[excess:], o.Dropped+int64(excess)
		o.Attempts.Overtaking = overtaking{} // It was about a message that is gone.
	}
}

// renewCursors gives each Application a cursor, and forgets those of deleted Applications.
func (o *outbox) renewCursors(applications []application, now time.Time) {
	cursors := map[string]cursor{}
	for _, app := range applications {
		c, known := o.Cursors[app.String()]
		if !known {
			c = cursor{Milestone: o.Since, Repair: o.Since.Truncate(time.Second)}
		}
		c.MissingSince = time.Time{}
		cursors[app.String()] = c
	}
	for key, c := range o.Cursors {
		_, exists := cursors[key]
		if c.MissingSince.IsZero() {
			c.MissingSince = now
		}
		switch {
		case exists:
		case now.Sub(c.MissingSince) < keepCursor:
			cursors[key] = c
		default:
			// If only its rollouts were deleted, they will be back with the same milestones.
			o.Since = later(o.Since, later(c.Milestone, c.lastRepair().Add(time.Second)))
		}
	}
	o.Cursors = cursors
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
