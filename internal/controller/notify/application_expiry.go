package notify

import (
	"slices"
	"time"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/controller/ledger"
	"github.com/flotilla-oam/flotilla/internal/notification"
	"github.com/flotilla-oam/flotilla/internal/plan/expiry"
)

// expiryNews has the states of an expiry that are reported, in the order in which they are reached.
var expiryNews = []v1alpha1.ExpiryState{v1alpha1.ExpirySoon, v1alpha1.ExpiryRefused, v1alpha1.ExpiryExpired}

// An expiringApplication has an expiry policy, or was deleted by one. It may have no rollouts.
type expiringApplication struct {
	application
	expiry *expiry.Status
}

// A reportedExpiry is the last state of an expiry that a target was told about.
type reportedExpiry struct {
	At    time.Time            `json:"at"`
	State v1alpha1.ExpiryState `json:"state"`
}

// expiringApplications returns those of the tombstones first.
func expiringApplications(tombstones []ledger.Tombstone, applications []v1beta1.Application, now time.Time) []expiringApplication {
	var all []expiringApplication
	for _, t := range tombstones {
		if !t.ExpiredAt.IsZero() {
			app := application{NamespacedName: types.NamespacedName{Namespace: t.Namespace, Name: t.Name}, uid: t.UID, labels: t.Labels}
			all = append(all, expiringApplication{app, expiry.Status{At: t.ExpiredAt}.Expired()})
		}
	}
	for i := range applications {
		app := &applications[i]
		if status := expiry.StatusOf(app, now); status != nil {
			all = append(all, expiringApplication{application{NamespacedName: client.ObjectKeyFromObject(app), uid: app.UID, labels: app.Labels}, status})
		}
	}
	return all
}

// takeApplicationExpiries returns a message for each expiry that has reached a later state. An extension starts again.
// A state can seem to go back, because KubeVela drops the condition that has a refusal whenever its workflow restarts.
func (o *outbox) takeApplicationExpiries(s selection, applications []expiringApplication, now time.Time) []notification.Message {
	var messages []notification.Message
	reported := map[types.UID]reportedExpiry{}
	for _, app := range applications {
		if _, taken := reported[app.uid]; taken || !slices.Contains(expiryNews, app.expiry.State) {
			continue
		}
		last, m := o.ApplicationExpiries[app.uid], app.message(now)
		if !last.At.Equal(app.expiry.At) {
			last = reportedExpiry{At: app.expiry.At}
		}
		// A warning is no use while the deletion is being asked for.
		late := app.expiry.State == v1alpha1.ExpirySoon && app.expiry.Due(now)
		isNew := slices.Index(expiryNews, app.expiry.State) > slices.Index(expiryNews, last.State)
		if isNew && !late && s.hasEvent(m.Event) && s.hasApplication(app.application) {
			messages, last.State = append(messages, m), app.expiry.State
		}
		if last.State != "" {
			reported[app.uid] = last
		}
	}
	o.ApplicationExpiries = reported
	return messages
}

func (a expiringApplication) message(now time.Time) notification.Message {
	at := a.expiry.At.UTC().Format(time.RFC3339)
	m := notification.Message{
		ID:    notification.NewID(string(a.uid), string(a.expiry.State), at),
		Event: v1alpha1.EventExpiring, Time: now, Subject: a.subject(""), Cause: a.expiry.Message, Command: a.expiry.Extend,
	}
	switch a.expiry.State {
	case v1alpha1.ExpiryExpired:
		m.Event, m.Summary = v1alpha1.EventExpired, a.String()+" has expired"
	case v1alpha1.ExpiryRefused:
		m.Summary = a.String() + " has reached its expiry, but cannot be deleted"
	default:
		m.Summary = a.String() + " expires at " + at
	}
	return m
}
