package steer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/view"
)

// An Offer says what an action would do now, or why it does not apply. All of its text is plain.
type Offer struct {
	// Choice has its defaults filled in.
	Choice Choice
	// Label names the action, and Title also what it applies to.
	Label, Title string
	// Unavailable is a sentence that says why the action does not apply. It is empty if the action applies.
	Unavailable string
	// Effects are sentences that say what will happen.
	Effects []string
	// Parameters are what the user may choose. Another choice may apply even if this one does not.
	Parameters []Parameter
	// Suggested is true if the rollout is waiting for this action.
	Suggested bool
	// Previewable is true if Client.Preview can show the differences.
	Previewable bool
	// Shown is empty if the action does not apply.
	Shown Shown
}

// A Parameter is a field of a Choice, with the values that it may have.
type Parameter struct {
	// Name is the key that ParseChoice reads.
	Name    string
	Label   string
	Options []Option
}

// An Option is one value of a parameter. The empty value leaves the parameter out.
type Option struct {
	Value, Label string
	Selected     bool
}

// A kind is an action that can be offered.
type kind struct {
	action     v1alpha1.Action
	label      string
	parameters []string
	// describe fills in an offer whose Choice is set.
	describe func(subject, *Offer)
	// anyRevision is true if the action applies whichever revision is the latest.
	anyRevision bool
}

var kinds = []kind{
	{action: v1alpha1.ActionApprove, label: "Approve", parameters: []string{parameterSet}, describe: subject.approve},
	{action: v1alpha1.ActionPromote, label: "Promote", parameters: []string{parameterFull}, describe: subject.promote},
	{action: v1alpha1.ActionPause, label: "Pause", parameters: []string{parameterCluster}, describe: subject.pause, anyRevision: true},
	{action: v1alpha1.ActionResume, label: "Resume", parameters: []string{parameterCluster}, describe: subject.resume, anyRevision: true},
	{action: v1alpha1.ActionRetry, label: "Retry", parameters: []string{parameterCluster}, describe: subject.retry},
	{action: v1alpha1.ActionRestart, label: "Restart", parameters: []string{parameterComponent, parameterCluster}, describe: subject.restart},
	{action: v1alpha1.ActionRollback, label: "Roll back", parameters: []string{parameterTo}, describe: subject.rollBack},
}

func kindOf(action v1alpha1.Action) (kind, bool) {
	if i := slices.IndexFunc(kinds, func(k kind) bool { return k.action == action }); i >= 0 {
		return kinds[i], true
	}
	return kind{}, false
}

// Offers returns an offer for each action, always in the same order.
func Offers(status view.Status) []Offer {
	offers := make([]Offer, len(kinds))
	for i, k := range kinds {
		offers[i] = OfferFor(status, Choice{Action: k.action})
		// Between two waits, only a full promotion applies.
		if k.action == v1alpha1.ActionPromote && offers[i].Unavailable != "" {
			if full := OfferFor(status, Choice{Action: k.action, Full: true}); full.Unavailable == "" {
				offers[i] = full
			}
		}
	}
	return offers
}

// OfferFor returns the offer for a choice.
func OfferFor(status view.Status, c Choice) Offer {
	k, _ := kindOf(c.Action)
	o := Offer{Choice: c, Label: k.label, Title: k.label + " " + status.Application}
	s := subject{status, steeringOf(status)}
	switch err := c.check(); {
	case err != nil:
		o.Unavailable = sentence(err.Error())
	case s.steering == nil || !k.anyRevision && !status.UpToDate():
		o.Unavailable = s.whyNothingApplies()
	default:
		k.describe(s, &o)
	}
	if o.Unavailable != "" {
		o.Effects, o.Suggested = nil, false
		return o
	}
	o.Previewable, o.Shown = o.Choice.previewable(), s.bindingFor(o.Choice).encode()
	return o
}

// refuse makes an offer unavailable, unless it has an earlier reason.
func (o *Offer) refuse(format string, args ...any) {
	o.Unavailable = cmp.Or(o.Unavailable, fmt.Sprintf(format, args...))
}

// refuseAs makes an offer unavailable if the controller would refuse it, and reports whether it would.
func (o *Offer) refuseAs(p v1alpha1.Prospect) bool {
	if p.Refusal != "" {
		o.refuse("%s", sentence(p.Refusal))
	}
	return p.Refusal != ""
}

func (o *Offer) say(format string, args ...any) {
	o.Effects = append(o.Effects, fmt.Sprintf(format, args...))
}

// choose adds a parameter, and makes the offer unavailable unless the chosen value is one of its options. If the
// parameter may be left out, none is the label for that.
func (o *Offer) choose(name, label, chosen, none string, values []string) {
	p := Parameter{Name: name, Label: label}
	if none != "" {
		p.Options = []Option{{Label: none, Selected: chosen == ""}}
	}
	for _, value := range values {
		p.Options = append(p.Options, Option{Value: value, Label: value, Selected: value == chosen})
	}
	o.Parameters = append(o.Parameters, p)
	if chosen != "" && !slices.Contains(values, chosen) {
		o.refuse("%s does not apply to the %s %q now.", o.Label, strings.ToLower(label), chosen)
	}
}
