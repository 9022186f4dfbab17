package preview

import (
	"errors"
	"slices"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/delivery/diff"
	"github.com/flotilla-oam/flotilla/internal/input/masking"
	"github.com/flotilla-oam/flotilla/internal/plan"
)

// CompareWithDeployed returns the differences between what the inventories record and a plan.
func CompareWithDeployed(outcomes []plan.Outcome, inventories []v1alpha1.ClusterInventory, warn func(format string, args ...any)) (diff.Report, error) {
	before, errBefore := diff.Deployed(inventories)
	after, errAfter := diff.Planned(outcomes)
	after, masked := after.MaskedLike(before)
	for _, object := range masked {
		warn("the secret values of %s are not compared, because nothing is recorded of values that were copied from the hub or made by a chart; --live compares them", object)
	}
	return diff.Compare(before, after.WithGeneratedOf(before)), errors.Join(errBefore, errAfter)
}

// LeaveOutUnread removes from both sides the components whose objects only the controller can read. Otherwise the
// diff would show those objects as removed. It returns one part for each such component.
func LeaveOutUnread(outcomes []plan.Outcome, inventories []v1alpha1.ClusterInventory) []plan.Part {
	var unread []plan.Part
	isUnread := func(name string) bool {
		return slices.ContainsFunc(unread, func(part plan.Part) bool { return part.Spec.Name == name })
	}
	for i, o := range outcomes {
		outcomes[i].Parts = slices.DeleteFunc(o.Parts, func(part plan.Part) bool {
			if part.Unread && !isUnread(part.Spec.Name) {
				unread = append(unread, part)
			}
			return part.Unread
		})
	}
	for i, inventory := range inventories {
		inventories[i].Spec.Components = slices.DeleteFunc(inventory.Spec.Components, func(c v1alpha1.InventoryComponent) bool { return isUnread(c.Name) })
	}
	return unread
}

// Secrets returns a masker for the secret values that planned objects of other kinds may contain.
func Secrets(outcomes []plan.Outcome) masking.Masker {
	var maskers []masking.Masker
	for _, o := range outcomes {
		for _, object := range o.Objects() {
			maskers = append(maskers, object.Secrets)
		}
	}
	return masking.Join(maskers...)
}
