package cli

import (
	"time"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/delivery/diff"
	"github.com/flotilla-oam/flotilla/internal/plan/expiry"
)

// A plannedExpiry is an expiry policy, as flotilla plan and diff show it.
type plannedExpiry struct {
	Policy string `json:"policy"`
	v1alpha1.ExpiryProperties
	// Deadline is zero if it depends on a creation that is yet to happen.
	Deadline time.Time `json:"deadline,omitzero"`
}

// planExpiry returns nil for a nil policy. existing is the Application on the hub, and may be empty.
func planExpiry(policy *expiry.Policy, existing *v1beta1.Application) *plannedExpiry {
	if policy == nil {
		return nil
	}
	planned := &plannedExpiry{Policy: policy.Name, ExpiryProperties: policy.ExpiryProperties}
	if created := existing.CreationTimestamp; policy.At != "" || !created.IsZero() {
		planned.Deadline = policy.Deadline(created.Time)
	}
	return planned
}

// when completes the sentence "The Application is deleted".
func (e plannedExpiry) when() string {
	text := "at " + e.Deadline.Format(time.RFC3339)
	switch {
	case e.Deadline.IsZero():
		text = e.After + " after its creation"
	case e.After != "":
		text += ", " + e.After + " after its creation"
	}
	if e.WarnBefore != "" {
		text += ", with warnings from " + e.WarnBefore + " before"
	}
	return text
}

// An expiryChange has no Before if the policy is added, and no After if it is removed.
type expiryChange struct {
	Before *plannedExpiry `json:"before,omitempty"`
	After  *plannedExpiry `json:"after,omitempty"`
}

// withExpiry adds what an edit does to the expiry. If the hub would refuse that, it replaces the other refusals,
// which may quote the same one from a dry run.
func (c comparison) withExpiry(old, updated *v1beta1.Application) comparison {
	edit := expiry.EditOf(old, updated, time.Now())
	if edit.Changes() {
		c.Expiry = &expiryChange{planExpiry(edit.Before, old), planExpiry(edit.After, old)}
	}
	if refusals := edit.Refusals(); len(refusals) > 0 {
		c.Refusals = []string{refusals.Error()}
	}
	return c
}

func (c expiryChange) describe(p *page) {
	action, text := diff.Removed, "no longer expire"
	if c.After != nil {
		action, text = diff.Added, "be deleted "+c.After.when()
	}
	if c.Before != nil {
		text += " (was: " + c.Before.when() + ")"
	}
	if c.Before != nil && c.After != nil {
		action = diff.Changed
	}
	p.line(bold+";"+marks[action].style, "%s The Application would %s", marks[action].sign, text)
}
