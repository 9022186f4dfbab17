package diff

import (
	"cmp"
	"crypto/sha256"
	"reflect"
	"slices"

	"github.com/flotilla-oam/flotilla/internal/input/masking"
)

// A Report lists every difference between two states. It contains no value of a Secret.
type Report struct {
	// Groups has the added clusters, then the removed, then the changed.
	Groups    []Group  `json:"groups"`
	Unchanged []string `json:"unchanged"`
	// Unread lists the clusters that a live comparison could not read.
	Unread []string `json:"unread,omitempty"`

	// before and after are the compared states, for MarkKept.
	before, after State
}

// A Group is a list of clusters with the same change.
type Group struct {
	Action   Action   `json:"action"`
	Clusters []string `json:"clusters"`
	Objects  []Object `json:"objects"`
	// ByName is set if Objects has the placeholder ClusterName in place of each cluster's name.
	ByName bool `json:"byName,omitempty"`
	// Kept is set if Removed clusters keep workloads until they are pruned.
	Kept bool `json:"kept,omitempty"`
}

// An Object is a change to one item. A Changed object has Fields or RestartsFor. Any other has a Manifest.
type Object struct {
	Action Action `json:"action"`
	Identity
	Fields   []Field `json:"fields,omitempty"`
	Manifest any     `json:"manifest,omitempty"`
	// RestartsFor names the ConfigMaps and Secrets whose change restarts the workload.
	RestartsFor []string `json:"restartsFor,omitempty"`
	// Kept is set if a Removed object stays on the cluster.
	Kept bool `json:"kept,omitempty"`

	// secretProperties are the item's secret properties from both states.
	secretProperties masking.Keys
}

// Compare returns the changes from one state to another.
func Compare(before, after State) Report {
	report := Report{Unchanged: []string{}, before: before, after: after}
	var groups []Group
	for _, cluster := range keysOfBoth(before, after) {
		was, had := before[cluster]
		is, has := after[cluster]
		g := Group{Action: Changed, Clusters: []string{cluster}, Objects: compareItems(was, is)}
		switch {
		case !had:
			g.Action = Added
		case !has:
			g.Action = Removed
		case len(g.Objects) == 0:
			report.Unchanged = append(report.Unchanged, cluster)
			continue
		}
		groups = append(groups, g)
	}
	// Mask last, so that clusters with different secret values stay in different groups.
	report.Groups = merge(merge(groups, func(g Group) Group { return g }), withNamePlaceholder)
	for _, g := range report.Groups {
		maskObjects(g.Objects)
	}
	order := []Action{Added, Removed, Changed}
	slices.SortStableFunc(report.Groups, func(a, b Group) int {
		return cmp.Compare(slices.Index(order, a.Action), slices.Index(order, b.Action))
	})
	return report
}

func compareItems(before, after []Item) []Object {
	old, next := byIdentity(before), byIdentity(after)
	objects := []Object{}
	for _, item := range after {
		was, had := old[item.Identity]
		var fields fieldChanges
		if !had {
			objects = append(objects, Object{Action: Added, Identity: item.Identity, Manifest: item.Content, secretProperties: item.secretProperties})
		} else if !reflect.DeepEqual(was.Content, item.Content) {
			fields.compareMaps(nil, was.Content, item.Content)
		}
		if settings := changedSettings(item, old, next); len(fields)+len(settings) > 0 {
			objects = append(objects, Object{
				Action: Changed, Identity: item.Identity, Fields: fields, RestartsFor: settings, secretProperties: slices.Concat(was.secretProperties, item.secretProperties),
			})
		}
	}
	for _, item := range before {
		if _, stays := next[item.Identity]; !stays {
			objects = append(objects, Object{Action: Removed, Identity: item.Identity, Manifest: item.Content, secretProperties: item.secretProperties})
		}
	}
	return objects
}

// merge joins the groups for which form returns the same changes. A group that joins no other is returned unchanged.
func merge(groups []Group, form func(Group) Group) []Group {
	merged := []Group{}
	index := map[[sha256.Size]byte]int{}
	for _, g := range groups {
		shape := form(g)
		key := sha256.Sum256([]byte(Text([]any{shape.Action, shape.ByName, shape.Objects})))
		if i, seen := index[key]; seen {
			shape.Clusters = append(merged[i].Clusters, g.Clusters...)
			merged[i] = shape
		} else {
			index[key], merged = len(merged), append(merged, g)
		}
	}
	return merged
}

func maskObjects(objects []Object) {
	for i, o := range objects {
		objects[i].Manifest = o.maskProperties(nil, mask(o.Manifest, false, false))
		for j, f := range o.Fields {
			o.Fields[j].Old, o.Fields[j].New = o.maskProperties(f.at, f.at.Mask(f.Old)), o.maskProperties(f.at, f.at.Mask(f.New))
		}
	}
}
