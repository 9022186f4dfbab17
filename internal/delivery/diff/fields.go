package diff

import (
	"maps"
	"slices"
)

// An Action is what would happen to a cluster, an object or a field.
type Action string

// The actions. Only a list of named items can be Reordered.
const (
	Added     Action = "added"
	Removed   Action = "removed"
	Changed   Action = "changed"
	Reordered Action = "reordered"
)

// A Field is a change to one field. For a Reordered list, Old and New are the names of its items.
type Field struct {
	Action Action `json:"action"`
	Path   string `json:"path"`
	Old    any    `json:"old,omitempty"`
	New    any    `json:"new,omitempty"`

	at Path
}

// fieldChanges collects the differences between two objects.
type fieldChanges []Field

func (c *fieldChanges) add(action Action, at Path, before, after any) {
	*c = append(*c, Field{action, at.String(), before, after, at})
}

func (c *fieldChanges) compare(at Path, before, after any) {
	switch was := before.(type) {
	case map[string]any:
		if is, ok := after.(map[string]any); ok {
			c.compareMaps(at, was, is)
			return
		}
	case []any:
		if is, ok := after.([]any); ok && allMaps(was) && allMaps(is) {
			c.compareLists(at, was, is)
			return
		}
	}
	if !Equal(before, after) {
		c.add(Changed, at, before, after)
	}
}

func (c *fieldChanges) compareMaps(at Path, before, after map[string]any) {
	secret := IsSecret(before) || IsSecret(after)
	for _, key := range keysOfBoth(before, after) {
		was, had := before[key]
		switch is, has := after[key]; {
		case !had:
			c.add(Added, at.key(key, secret), nil, is)
		case !has:
			c.add(Removed, at.key(key, secret), was, nil)
		default:
			c.compare(at.key(key, secret), was, is)
		}
	}
}

func (c *fieldChanges) compareLists(at Path, before, after []any) {
	oldNames, wasNamed := itemNames(before)
	newNames, isNamed := itemNames(after)
	if !wasNamed || !isNamed {
		c.compareByPosition(at, before, after)
		return
	}
	var oldOrder, newOrder []any
	for i, name := range oldNames {
		if slices.Contains(newNames, name) {
			oldOrder = append(oldOrder, name)
		} else {
			c.add(Removed, at.item(before, i, name), before[i], nil)
		}
	}
	for i, name := range newNames {
		if j := slices.Index(oldNames, name); j >= 0 {
			newOrder = append(newOrder, name)
			c.compare(at.item(after, i, name), before[j], after[i])
		} else {
			c.add(Added, at.item(after, i, name), nil, after[i])
		}
	}
	// Order matters to env and initContainers, and changing it restarts pods.
	if !slices.Equal(oldOrder, newOrder) {
		c.add(Reordered, at, oldOrder, newOrder)
	}
}

func (c *fieldChanges) compareByPosition(at Path, before, after []any) {
	for i := range max(len(before), len(after)) {
		switch {
		case i >= len(before):
			c.add(Added, at.item(after, i, ""), nil, after[i])
		case i >= len(after):
			c.add(Removed, at.item(before, i, ""), before[i], nil)
		default:
			c.compare(at.item(after, i, ""), before[i], after[i])
		}
	}
}

func keysOfBoth[V any](a, b map[string]V) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}
