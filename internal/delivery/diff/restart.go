package diff

import (
	"slices"

	"github.com/flotilla-oam/flotilla/internal/plan"
)

// changedSettings returns the ConfigMaps and Secrets whose change restarts a workload,
// given a cluster's items before and after.
func changedSettings(workload Item, before, after map[Identity]Item) []string {
	if !plan.RestartsOnChange(workload.Content) {
		return nil
	}
	var names []string
	for _, use := range plan.SettingsUsed(workload.Content) {
		id := Identity{Kind: use.Kind, Namespace: workload.Namespace, Name: use.Name, OnHub: workload.OnHub}
		setting := after[id]
		if setting.repaired || !plan.RestartsOnChange(setting.Content) || !use.Differs(before[id].Content, setting.Content) {
			continue
		}
		// If the workload did not read the setting before, the diff already shows a change to its pod template.
		if slices.ContainsFunc(plan.SettingsUsed(before[workload.Identity].Content), func(old plan.SettingUse) bool { return old.String() == use.String() }) {
			names = append(names, use.Kind+" "+use.Name)
		}
	}
	return names
}

func byIdentity(items []Item) map[Identity]Item {
	index := make(map[Identity]Item, len(items))
	for _, item := range items {
		index[item.Identity] = item
	}
	return index
}
