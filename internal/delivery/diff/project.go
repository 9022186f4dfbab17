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

// project returns the part of a live object that Flotilla is responsible for: the fields that the plan
// sets, and those that Flotilla manages. Where the server has only normalized a planned value, the result
// has the planned form. The recorded manifest is the one last deployed, or nil.
func project(live *unstructured.Unstructured, planned, recorded map[string]any) map[string]any {
	root := fieldInfo{planned: planned, recorded: recorded, managedByUs: fieldpath.NewSet(), managedByAny: fieldpath.NewSet()}
	for _, entry := range live.GetManagedFields() {
		fields := fieldpath.NewSet()
		if entry.FieldsV1 == nil || fields.FromJSON(bytes.NewReader(entry.FieldsV1.Raw)) != nil {
			continue
		}
		root.managedByAny = root.managedByAny.Union(fields)
		// Only Apply counts, because an Update operation also owns every defaulted field.
		if entry.Manager == delivery.FieldManager && entry.Operation == metav1.ManagedFieldsOperationApply {
			root.managedByUs = root.managedByUs.Union(fields)
		}
	}
	root.atomic, root.applied = root.managedByUs.Empty(), !root.managedByUs.Empty()
	return root.projectMap(asApplied(live.Object))
}

// A fieldInfo is everything known about one field, except its live value.
type fieldInfo struct {
	// name is the field's key, and parent is the key of the map that contains it.
	name, parent      string
	planned, recorded any
	// managedByUs and managedByAny are the nested fields that Flotilla manages, and that any client manages.
	managedByUs, managedByAny *fieldpath.Set
	// owned is true if Flotilla manages the field. atomic is true if the server does not track the nested
	// fields one by one, so that only the recorded manifest can tell them from defaults.
	owned, atomic bool
	// applied is true if Flotilla has applied the object, so that managedFields lists Flotilla's fields.
	applied bool
}

func (p fieldInfo) child(step fieldpath.PathElement, planned, recorded any) fieldInfo {
	child := fieldInfo{planned: planned, recorded: recorded, managedByUs: p.managedByUs.WithPrefix(step), managedByAny: p.managedByAny.WithPrefix(step), applied: p.applied}
	member := p.managedByUs.Members.Has(step)
	child.owned = member || !child.managedByUs.Empty() || p.atomic && recorded != nil
	child.atomic = p.atomic || member && child.managedByUs.Empty()
	if step.FieldName != nil {
		child.name, child.parent = *step.FieldName, p.name
	}
	return child
}

// project returns the part of a live value that Flotilla is responsible for, or nil if there is none.
func (p fieldInfo) project(live any) any {
	switch {
	case p.planned == nil && !p.owned:
		return nil
	case p.isSame(live):
		return p.planned
	case p.planned == nil && p.recorded == nil && p.managedByUs.Empty():
		return live
	}
	switch v := live.(type) {
	case map[string]any:
		if fields := p.projectMap(v); len(fields) > 0 || p.planned != nil || p.atomic {
			return fields
		}
		return nil
	case []any:
		return p.projectList(v)
	}
	return live
}

// isSame reports whether a live value is the planned value as the server normalizes it.
func (p fieldInfo) isSame(live any) bool {
	switch planned := p.planned.(type) {
	case nil:
		return false
	case []any:
		return live == nil && len(planned) == 0
	case map[string]any:
		return live == nil && p.owned && isZero(planned)
	}
	// The server omits a zero value or replaces it with a default. If another client had
	// changed the field, that client would own it.
	if isZero(p.planned) && p.owned && p.planned == p.recorded && (live == nil || p.applied) {
		return true
	}
	return p.isQuantity() && sameQuantity(live, p.planned)
}

func (p fieldInfo) projectMap(live map[string]any) map[string]any {
	planned, _ := p.planned.(map[string]any)
	recorded, _ := p.recorded.(map[string]any)
	fields := map[string]any{}
	for _, key := range keysOfBoth(live, planned) {
		if v := p.child(fieldpath.PathElement{FieldName: &key}, planned[key], recorded[key]).project(live[key]); v != nil {
			fields[key] = v
		}
	}
	return fields
}

// projectList leaves out the items that other clients added to a list with shared ownership, such as
// a sidecar container. In any other list, Flotilla is responsible for every item.
func (p fieldInfo) projectList(live []any) []any {
	planned, _ := p.planned.([]any)
	recorded, _ := p.recorded.([]any)
	var steps []fieldpath.PathElement
	p.managedByAny.Members.Iterate(func(step fieldpath.PathElement) { steps = append(steps, step) })
	p.managedByAny.Children.Iterate(func(step fieldpath.PathElement) { steps = append(steps, step) })
	items := []any{}
	for i, item := range live {
		var child fieldInfo
		if j := slices.IndexFunc(steps, func(step fieldpath.PathElement) bool { return leadsTo(step, item, false) }); j >= 0 {
			child = p.child(steps[j], itemAt(steps[j], planned), itemAt(steps[j], recorded))
		} else {
			child = p.child(fieldpath.PathElement{Index: &i}, counterpart(live, i, planned), counterpart(live, i, recorded))
			if child.planned == nil && len(steps) == 0 {
				child.owned, child.atomic = true, true
			}
		}
		if v := child.project(item); v != nil {
			items = append(items, v)
		}
	}
	return items
}

// leadsTo reports whether a path element of managedFields identifies a list item. With
// allowDefaults the item may omit a key, as a manifest may omit the protocol of a port.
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

// counterpart returns the item of another list that corresponds to live[i]: by name if
// the items have names, and otherwise by position.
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

// These maps and fields hold resource quantities. Anywhere else, "1.0" and "1" are different values.
var (
	quantityMaps   = []string{"limits", "requests", "hard", "capacity", "overhead", "podFixed", "default", "defaultRequest", "max", "min", "maxLimitRequestRatio", "target"}
	quantityFields = []string{"sizeLimit", "divisor"}
)

func (p fieldInfo) isQuantity() bool {
	return slices.Contains(quantityMaps, p.parent) || slices.Contains(quantityFields, p.name)
}

func sameQuantity(a, b any) bool {
	x, errX := resource.ParseQuantity(fmt.Sprint(a))
	y, errY := resource.ParseQuantity(fmt.Sprint(b))
	return errX == nil && errY == nil && x.Cmp(y) == 0
}
