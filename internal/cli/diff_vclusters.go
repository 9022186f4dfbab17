package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"

	"github.com/flotilla-oam/flotilla/internal/delivery/diff"
	"github.com/flotilla-oam/flotilla/internal/plan/source"
	"github.com/flotilla-oam/flotilla/internal/rollout"
	"github.com/flotilla-oam/flotilla/internal/view/vclusterpreview"
)

// A comparison is the result of flotilla diff.
type comparison struct {
	diff.Report
	VClusters []vclusterpreview.Change `json:"vclusters,omitempty"`
	Expiry    *expiryChange            `json:"expiry,omitempty"`
	// Refusals say why the hub would not accept the edit.
	Refusals []string `json:"refusals,omitempty"`
}

func (c comparison) differs() bool {
	return len(c.Groups)+len(c.VClusters)+len(c.Refusals) > 0 || c.Expiry != nil
}

// withKept marks the objects that would stay on their clusters after the edit.
func (c comparison) withKept(ctx context.Context, before *v1beta1.Application, old, now inputs) (comparison, error) {
	// Planning has already reported any problem with these fleets.
	oldFleet, _ := source.WithOwnClusters(ctx, old.Inventory, old.Revision)
	newFleet, _ := source.WithOwnClusters(ctx, now.Inventory, now.Revision)
	memberships := map[vclusterpreview.Action]rollout.Membership{vclusterpreview.Deleted: rollout.Destroying, vclusterpreview.Detached: rollout.Detaching}
	leaving := map[string]rollout.Membership{}
	for _, change := range c.VClusters {
		if membership, leaves := memberships[change.Action]; leaves {
			leaving[change.Name] = membership
		}
	}
	var err error
	c.Report, err = c.MarkKept(diff.Edit{
		Before: diff.Side{Application: before, Fleet: oldFleet}, After: diff.Side{Application: now.App.Application, Fleet: newFleet}, Leaving: leaving,
	})
	return c, err
}

var vclusterMarks = map[vclusterpreview.Action]diff.Action{
	vclusterpreview.Deleted: diff.Removed, vclusterpreview.Detached: diff.Removed, vclusterpreview.Created: diff.Added, vclusterpreview.Changed: diff.Changed,
}

// describe prints the vClusters first and their totals last, so that a long diff cannot hide a deletion.
func (c comparison) describe(p *page) {
	counts := map[vclusterpreview.Action]int{}
	for _, change := range c.VClusters {
		counts[change.Action]++
		mark := marks[vclusterMarks[change.Action]]
		p.line(bold+";"+mark.style, "%s vCluster %s would be %s", mark.sign, change.Name, change.Action)
		for _, effect := range change.Effects {
			p.line(mark.style, "  ! %s", effect)
		}
		describeFields(p, change.Fields)
		p.line(plain, "")
	}
	if len(c.Groups)+len(c.Unchanged)+len(c.Unread) > 0 {
		describeDiff(p, c.Report)
	} else if !c.differs() {
		p.line(plain, "No differences.")
	}
	if len(c.VClusters) > 0 {
		var totals []string
		for _, action := range vclusterpreview.Actions {
			totals = append(totals, fmt.Sprintf("%d %s", counts[action], action))
		}
		p.line(plain, "vClusters: %s.", strings.Join(totals, ", "))
	}
	if c.Expiry != nil {
		c.Expiry.describe(p)
	}
	for _, refusal := range c.Refusals {
		p.line(bold+";"+red, "The hub would refuse this edit: %s", refusal)
	}
}
