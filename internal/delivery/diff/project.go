package diff

import (
	"bytes"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v4/value"

	"github.com/flotilla-oam/flotilla/internal/delivery"
)

// project returns the part of a live object that is Flotilla's concern: the fields that a
// plan sets, and those that Flotilla owns. Where the server has only written a planned
// value in another form, it has the plan's. Recorded is what was last deployed, or nil.
func project(live *unstructured.Unstructured, planned, recorded map[string]any) map[string]any {
	root := place{planned: planned, recorded: recorded, ours: fieldpath.NewSet(), anyones: fieldpath.NewSet()}
	for _, entry := range live.GetManagedFields() {
		fields := fieldpath.NewSet()
		if entry.FieldsV1 == nil || fields.FromJSON(bytes.NewReader(entry.FieldsV1.Raw)) != nil {
			continue
		}
		root.anyones = root.anyones.Union(fields)
		// An update would also own every default.
		if entry.Manager == delivery.FieldManager && entry.Operation == metav1.ManagedFieldsOperationApply {
			root.ours = root.ours.Union(fields)
		}
	}
	root.whole, root.applied = root.ours.Empty(), !root.ours.Empty()
	return root.projectMap(asApplied(live.Object))
}

// A place is one field, with all that is known of it but its live value.
type place struct {
	// name is its key, and parent that of the map that has it.
	name, parent      string
	planned, recorded any
	// ours and anyones are the fields below it that Flotilla manages, and that any client does.
	ours, anyones *fieldpath.Set
	// owned says that Flotilla manages it. Whole says that the server does not track the
	// fields below it one by one, so that only the record can tell them from defaults.
	owned, whole bool
	// applied says that Flotilla has applied the object, so that the server says which fields it manages.
	applied bool
}

func (p place) below(step fieldpath.PathElement, planned, recorded any) place {
	child := place{planned: planned, recorded: recorded, ours: p.ours.WithPrefix(step), anyones: p.anyones.WithPrefix(step), applied: p.applied}
	member := p.ours.Members.Has(step)
	child.owned = member || !child.ours.Empty() || p.whole && recorded != nil
	child.whole = p.whole || member && child.ours.Empty()
	if step.FieldName != nil {
		child.name, child.parent = *step.FieldName, p.name
	}
	return child
}

// project returns nil if the field is absent, or is none of Flotilla's concern.
func (p place) project(live any) any {
	switch {
	case p.planned == nil && !p.owned:
		return nil
	case p.isSame(live):
		return p.planned
	case p.planned == nil && p.recorded == nil && p.ours.Empty():
		return live
	}
	switch v := live.(type) {
	case map[string]any:
		if fields := p.projectMap(v); len(fields) > 0 || p.planned != nil || p.whole {
			return fields
		}
		return nil
	case []any:
		return p.projectList(v)
	}
	return live
}

// isSame reports whether a live value is what a server makes of the planned one.
func (p place) isSame(live any) bool {
	switch planned := p.planned.(type) {
	case nil:
		return false
	case []any:
		return live == nil && len(planned) == 0
	case map[string]any:
		return live == nil && p.owned && isZero(planned)
	}
	// A zero is left out, or replaced by a default. A client that had changed it would own it now.
	if isZero(p.planned) && p.owned && p.planned == p.recorded && (live == nil || p.applied) {
		return true
	}
	return p.isQuantity() && sameQuantity(live, p.planned)
}

func (p place) projectMap(live map[string]any) map[string]any {
	planned, _ := p.planned.(map[string]any)
	recorded, _ := p.recorded.(map[string]any)
	fields := map[string]any{}
	for _, key := range keysOfBoth(live, planned) {
		if v := p.below(fieldpath.PathElement{FieldName: &key}, planned[key], recorded[key]).project(live[key]); v != nil {
			fields[key] = v
		}
	}
	return fields
}

// projectList leaves out the items that others have added to a list that several may
// share, such as a sidecar. In any other list, every item is Flotilla's concern.
func (p place) projectList(live []any) []any {
	planned, _ := p.planned.([]any)
	recorded, _ := p.recorded.([]any)
	var steps []fieldpath.PathElement
	p.anyones.Members.Iterate(func(step fieldpath.PathElement) { steps = append(steps, step) })
	p.anyones.Children.Iterate(func(step fieldpath.PathElement) { steps = append(steps, step) })
	items := []any{}
	for i, item := range live {
		var child place
		if j := slices.IndexFunc(steps, func(step fieldpath.PathElement) bool { return leadsTo(step, item, false) }); j >= 0 {
			child = p.below(steps[j], itemAt(steps[j], planned), itemAt(steps[j], recorded))
		} else {
			child = p.below(fieldpath.PathElement{Index: &i}, counterpart(live, i, planned), counterpart(live, i, recorded))
			if child.planned == nil && len(steps) == 0 {
				child.owned, child.whole = true, true
			}
		}
		if v := child.project(item); v != nil {
			items = append(items, v)
		}
	}
	return items
}

// leadsTo reports whether a step of managed fields is the one for an item of a list.
// A manifest may leave a key to its default, as with the protocol of a port.
func leadsTo(step fieldpath.PathElement, item any, allowDefaults bool) bool {
	if step.Value != nil {
		return Equal((*step.Value).Unstructured(), item)
	}
	fields, isMap := item.(map[string]any)
	return step.Key != nil && isMap && !slices.ContainsFunc(*step.Key, func(key value.Field) bool {
		has, set := fields[key.Name]
		return (set || !allowDefaults) && !Equal(key.Value.Unstructured(), has)
	})
}

func itemAt(step fieldpath.PathElement, list []any) any {
	for _, allowDefaults := range []bool{false, true} {
		if i := slices.IndexFunc(list, func(item any) bool { return leadsTo(step, item, allowDefaults) }); i >= 0 {
			return list[i]
		}
	}
	return nil
}

// counterpart returns the item of another list that has the name of a live one, or else its position.
func counterpart(live []any, i int, other []any) any {
	liveNames, liveNamed := itemNames(live)
	if names, named := itemNames(other); liveNamed && named {
		i = slices.Index(names, liveNames[i])
	}
	if i < 0 || i >= len(other) {
		return nil
	}
	return other[i]
}

func isZero(v any) bool {
	switch v := v.(type) {
	case map[string]any:
		for _, field := range v {
			if !isZero(field) {
				return false
			}
		}
		return true
	case []any:
		return len(v) == 0
	}
	return v == "" || v == false || v == int64(0)
}

// The maps and the fields that hold quantities. Anywhere else, "1.0" is not "1".
var (
	quantityMaps   = []string{"limits", "requests", "hard", "capacity", "overhead", "podFixed", "default", "defaultRequest", "max", "min", "maxLimitRequestRatio", "target"}
	quantityFields = []string{"sizeLimit", "divisor"}
)

func (p place) isQuantity() bool {
	return slices.Contains(quantityMaps, p.parent) || slices.Contains(quantityFields, p.name)
}

func sameQuantity(a, b any) bool {
	x, errX := resource.ParseQuantity(fmt.Sprint(a))
	y, errY := resource.ParseQuantity(fmt.Sprint(b))
	return errX == nil && errY == nil && x.Cmp(y) == 0
}
