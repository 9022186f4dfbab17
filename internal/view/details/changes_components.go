package details

import (
	"cmp"
	"slices"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
)

// noteChangedComponents tells a caller who cannot read the earlier revision which components the latest has changed on
// a cluster. The inventory has that, but none of the earlier values, which may have been replaced for being secret.
func (p *planner) noteChangedComponents(inventory v1alpha1.ClusterInventory, history []v1alpha1.RevisionRecord) {
	latest := kubevela.LatestRevision(p.app)
	i := slices.IndexFunc(history, func(r v1alpha1.RevisionRecord) bool { return r.Revision == latest })
	if i < 0 {
		return
	}
	var changed []string
	for _, c := range inventory.Spec.Components {
		if c.Revision == latest && c.ChangedAt != nil && !c.ChangedAt.Time.Before(history[i].StartedAt.Time) {
			changed = append(changed, c.Name)
		}
	}
	slices.Sort(changed)
	p.note("the components that %s has added or changed on this cluster are: %s", latest, cmp.Or(input.AbbreviateList(slices.Compact(changed)), "none"))
}
