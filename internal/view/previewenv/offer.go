package previewenv

import (
	"fmt"
	"slices"
	"time"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// An Action is something that a user can do to a preview that they see.
type Action string

// The actions on a preview.
const (
	ActionExtend Action = "extend"
	ActionSleep  Action = "sleep"
	ActionWake   Action = "wake"
	ActionDelete Action = "delete"
)

// Actions lists every Action, in the order in which to offer them.
var Actions = []Action{ActionExtend, ActionSleep, ActionWake, ActionDelete}

// AllVerbs are the verbs on Resource that any action needs.
var AllVerbs = []string{"get", "update", "delete"}

// Verbs returns the verbs on Resource that an action needs.
func (a Action) Verbs() []string {
	if a == ActionDelete {
		return []string{"get", "delete"}
	}
	return []string{"get", "update"}
}

// DefaultExtension is how much time an extension adds, unless the user chooses.
const DefaultExtension = 24 * time.Hour

// An Offer says what an action would do to a preview.
type Offer struct {
	// Request takes the action.
	Request
	// Label is for a button, and Title is the question that confirms it.
	Label, Title string
	Effects      []string
	// Extensions are the choices for the request's Until.
	Extensions []Extension
	// Unavailable says why the action does not apply now.
	Unavailable string
}

// An Extension is a time until which a preview can be extended.
type Extension struct {
	Label string
	Until time.Time
}

// OfferFor describes one of Actions. An extension is until the given time if that is one of its choices, and otherwise
// by DefaultExtension, as far as the policy allows.
func OfferFor(p Preview, action Action, until time.Time) Offer {
	o := Offer{Request: Request{Action: action, Namespace: p.Namespace, Name: p.Name, UID: p.UID}}
	switch action {
	case ActionExtend:
		o.describeExtend(p, until)
	case ActionSleep:
		o.describeSleep(p)
	case ActionWake:
		o.describeWake(p)
	case ActionDelete:
		o.describeDelete(p)
	}
	if p.Phase == v1alpha1.PreviewDeleting {
		o.Unavailable = "The preview has expired or was deleted, and is being removed."
	}
	return o
}

func (o *Offer) describeExtend(p Preview, until time.Time) {
	o.Label, o.Title = "Extend", fmt.Sprintf("Extend preview %s?", p.Name)
	if p.ExpiresAt == nil || p.LatestExpiry == nil {
		o.Unavailable = "The controller has yet to accept the preview."
		return
	}
	current, latest := p.ExpiresAt.Time, p.LatestExpiry.Time
	if !latest.After(current) {
		o.Unavailable = "The preview already has the longest life that the PreviewPolicy allows. To keep it longer, delete it and create it again."
		return
	}
	o.Extensions, o.Until = extensions(current, latest), until
	if !slices.ContainsFunc(o.Extensions, func(e Extension) bool { return e.Until.Equal(until) }) {
		o.Until = current.Add(min(DefaultExtension, latest.Sub(current)))
	}
	o.Effects = []string{
		fmt.Sprintf("Its expiry moves from %s to %s. Its workloads do not change.", readable(current), readable(o.Until)),
		fmt.Sprintf("The PreviewPolicy lets it live until %s at most.", readable(latest)),
	}
}

func extensions(current, latest time.Time) []Extension {
	all := slices.DeleteFunc([]Extension{
		{"1 hour", current.Add(time.Hour)},
		{"4 hours", current.Add(4 * time.Hour)},
		{"1 day", current.Add(24 * time.Hour)},
		{"3 days", current.Add(3 * 24 * time.Hour)},
		{"1 week", current.Add(7 * 24 * time.Hour)},
	}, func(e Extension) bool { return !e.Until.Before(latest) })
	return append(all, Extension{"As much as the policy allows", latest})
}

func (o *Offer) describeSleep(p Preview) {
	o.Label, o.Title = "Sleep", fmt.Sprintf("Put preview %s to sleep?", p.Name)
	o.Effects = []string{
		"Its pods stop, so its URLs do not answer. Its data is kept.",
		"It sleeps until someone wakes or updates it, or until its schedule, if it has one, next wakes it.",
		"It still expires on time.",
	}
	switch {
	case p.Phase == v1alpha1.PreviewAsleep:
		o.Unavailable = "The preview is already asleep."
	case p.Application == "":
		o.Unavailable = "The preview has not started yet."
	}
}

func (o *Offer) describeWake(p Preview) {
	o.Label, o.Title = "Wake", fmt.Sprintf("Wake preview %s?", p.Name)
	o.Effects = []string{
		"Its pods start again, with the data that they had. Its URLs answer once it is Ready.",
		"It stays awake until someone puts it to sleep, or until its schedule, if it has one, next does.",
	}
	// One that is Starting after it has run may be on its way to sleep.
	if p.Application == "" || p.Phase != v1alpha1.PreviewAsleep && p.Phase != v1alpha1.PreviewStarting {
		o.Unavailable = "The preview is not asleep."
	}
}

func (o *Offer) describeDelete(p Preview) {
	o.Label, o.Title = "Delete", fmt.Sprintf("Delete preview %s?", p.Name)
	o.Effects = []string{
		"Its workloads and its vCluster are deleted, and its URLs stop answering.",
		"All of its data is lost, including its volumes. This cannot be undone.",
		"No other cluster or Application changes.",
	}
}

func readable(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 UTC") }
