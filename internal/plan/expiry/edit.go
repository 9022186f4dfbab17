package expiry

import (
	"fmt"
	"time"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"

	"github.com/flotilla-oam/flotilla/internal/input"
)

// TooLate is why the expiry of an Application that is being deleted cannot change. The addon's admission policy
// flotilla-expiry-too-late says the same.
const TooLate = "the Application is already being deleted, so its expiry can no longer be changed; wait until it is gone, and then create it again"

// An Edit is what an update of an Application does to its expiry.
type Edit struct {
	// Before and After are nil where the Application has no valid policy.
	Before, After *Policy

	created, now    time.Time
	isNew, deleting bool
}

// EditOf returns the edit from old to updated at the time now. For a new Application, old is empty.
func EditOf(old, updated *v1beta1.Application, now time.Time) Edit {
	e := Edit{created: old.CreationTimestamp.Time, now: now, deleting: old.DeletionTimestamp != nil}
	if e.created.IsZero() {
		e.created, e.isNew = now, true
	}
	e.Before, _ = Read(old)
	e.After, _ = Read(updated)
	return e
}

// Changes reports whether the edit adds or removes the policy, or changes any of its properties.
func (e Edit) Changes() bool {
	if e.Before == nil || e.After == nil {
		return e.Before != e.After
	}
	return e.Before.ExpiryProperties != e.After.ExpiryProperties
}

// Refusals returns why the hub refuses the edit. A time that has passed may stay, so that an Application whose
// deletion is refused can still be edited.
func (e Edit) Refusals() input.Problems {
	if e.deleting && e.Changes() {
		return input.Problems{{Path: "spec.policies", Message: TooLate}}
	}
	if e.After == nil {
		return nil
	}
	deadline := e.After.Deadline(e.created)
	if deadline.After(e.now) || e.Before != nil && deadline.Equal(e.Before.Deadline(e.created)) {
		return nil
	}
	cause := fmt.Sprintf("%q has passed", e.After.At)
	if e.After.After != "" {
		cause = fmt.Sprintf("%q counts from the Application's creation at %s, and has passed", e.After.After, format(e.created))
	}
	return input.Problems{input.ProblemAt(e.After.path,
		"%s, so the Application would be deleted at once; set at to a time in the future, or remove the policy", cause)}.InPolicy(e.After.Name)
}

// Warning returns a warning if the edit adds an expiry to an existing Application, or makes it earlier. A rollback
// by KubeVela can do either without its user knowing.
func (e Edit) Warning() string {
	if e.After == nil || e.isNew {
		return ""
	}
	deadline := e.After.Deadline(e.created)
	switch {
	case e.Before == nil:
		return fmt.Sprintf("policy %q will delete the Application at %s", e.After.Name, format(deadline))
	case deadline.Before(e.Before.Deadline(e.created)):
		return fmt.Sprintf("policy %q will delete the Application at %s, and no longer at %s", e.After.Name, format(deadline), format(e.Before.Deadline(e.created)))
	}
	return ""
}
