package override

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// A patchItem is one item of a list in a patch.
type patchItem struct {
	value any
	// fields is nil unless the value is a map.
	fields map[string]any
	at     *field.Path
}

// A listPatch is a list in a patch, with its items grouped by what they do.
type listPatch struct {
	sets, deletes []patchItem
	// action comes from an item that has only $patch. Such an item applies to the whole list.
	action string
}

func readList(patch []any, at *field.Path) (p listPatch, err error) {
	for i, value := range patch {
		item := patchItem{value: value, at: at.Index(i)}
		item.fields, _ = value.(map[string]any)
		action, err := actionOf(item.fields, item.at)
		switch alone := action != "" && len(item.fields) == 1; {
		case err != nil:
			return p, err
		case alone && action == actionDelete:
			return p, errorAt(item.at, "$patch: delete does not say which entry; add its name or other key, or set the whole list to null")
		case alone:
			p.action = action
		case action == actionDelete:
			p.deletes = append(p.deletes, item)
		default:
			p.sets = append(p.sets, item)
		}
	}
	return p, nil
}

// mergeList merges a patch into a list. It returns nil if there was no list and the patch only deletes items.
func mergeList(base, patch []any, s shape, at *field.Path) (merged []any, err error) {
	p, err := readList(patch, at)
	if err != nil {
		return nil, err
	}
	rule := s.listRule()
	if p.action == actionReplace || len(patch) == 0 && !rule.strategic {
		base = []any{}
	}
	switch {
	case len(rule.keys) > 0:
		merged, err = mergeByKey(base, p, rule, s.entry())
	case rule.strategic && len(p.deletes) == 0:
		merged, err = addValues(base, p)
	default:
		merged, err = replaceList(base, p, s.entry(), at)
	}
	switch {
	case err != nil || base == nil && len(patch) > 0 && len(merged) == 0:
		return nil, err
	case merged == nil:
		return []any{}, nil
	}
	return merged, nil
}

func addValues(base []any, p listPatch) ([]any, error) {
	merged := slices.Clone(base)
	for _, item := range p.sets {
		if at := findDirective(item.value, item.at); at != nil {
			return nil, errorAt(at, "this list holds plain values, so the directive means nothing; remove it")
		}
		if !slices.ContainsFunc(merged, func(entry any) bool { return equal(entry, item.value) }) {
			merged = append(merged, item.value)
		}
	}
	return merged, nil
}

// replaceList handles a list that has no merge keys. Deleting still works, because an
// item can describe the entries to delete.
func replaceList(base []any, p listPatch, entry shape, at *field.Path) ([]any, error) {
	const noKeys = "this list has no known keys, so a patch replaces all of it; "
	const fix = "write the whole list without directives, or use specOverride"
	switch {
	case p.action == actionMerge:
		return nil, errorAt(at, noKeys+fix)
	case len(p.deletes) > 0 && len(p.sets) > 0:
		return nil, errorAt(p.deletes[0].at, noKeys+"delete in a patch of its own, "+fix)
	case len(p.deletes) > 0:
		for _, item := range p.deletes {
			if at := findDirective(without(item.fields, patchDirective), item.at); at != nil {
				return nil, errorAt(at, "the entry is deleted, so the directive means nothing; remove it")
			}
		}
		return slices.DeleteFunc(slices.Clone(base), func(entry any) bool {
			return slices.ContainsFunc(p.deletes, func(item patchItem) bool { return describes(item.value, entry) })
		}), nil
	}
	merged := make([]any, len(p.sets))
	for i, item := range p.sets {
		// A directive here shows that the author expects the rest of the entry to be kept.
		if at := findDirective(item.value, item.at); at != nil && p.action != actionReplace {
			return nil, errorAt(at, noKeys+fix)
		}
		var err error
		if merged[i], err = mergeValue(nil, item.value, entry, item.at); err != nil {
			return nil, err
		}
	}
	return merged, nil
}

// describes reports whether a value has every field of a description, with equal values.
func describes(description, value any) bool {
	wanted, isMap := description.(map[string]any)
	if !isMap {
		return equal(description, value)
	}
	fields, isMap := value.(map[string]any)
	for key, want := range wanted {
		if key != patchDirective && !describes(want, fields[key]) {
			return false
		}
	}
	return isMap
}

// mergeByKey merges a list that has keys. Entries keep their position, even if they are deleted and then set again.
// New entries are appended.
func mergeByKey(base []any, p listPatch, rule listRule, entry shape) ([]any, error) {
	for _, item := range slices.Concat(p.deletes, p.sets) {
		if err := rule.checkItem(item); err != nil {
			return nil, err
		}
	}
	// A deleted entry is set to nil, and is removed at the end.
	merged := slices.Clone(base)
	for _, item := range p.deletes {
		if !rule.hasKey(item.fields) && (!rule.holdsPorts() || item.fields["name"] == nil) {
			return nil, rule.missingKeyError(item)
		}
		for _, i := range rule.selectedBy(item.fields, base) {
			merged[i] = nil
		}
	}
	for n, places := range rule.match(base, p.sets) {
		item := p.sets[n]
		if len(places) == 0 {
			if !rule.hasKey(item.fields) && len(base) > 0 {
				return nil, rule.missingKeyError(item)
			}
			// The patch may list the same new key twice.
			places = indexes(merged, func(i int, added map[string]any) bool { return i >= len(base) && rule.sameKey(added, item.fields) })
		}
		if len(places) == 0 {
			places, merged = []int{len(merged)}, append(merged, nil)
		}
		if err := mergeEntry(merged, places, item, rule, entry); err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(merged, func(entry any) bool { return entry == nil }), nil
}

// mergeEntry merges an item into the entries at places. Several entries become one if
// they end up equal, and are an error otherwise.
func mergeEntry(list []any, places []int, item patchItem, rule listRule, entry shape) error {
	first := places[0]
	for _, i := range places {
		if i != first && list[i] == nil {
			continue
		}
		merged, err := mergeValue(list[i], item.value, entry, item.at)
		switch {
		case err != nil:
			return err
		case i == first:
			list[i] = merged
		case equal(merged, list[first]):
			list[i] = nil
		default:
			return errorAt(item.at, "this matches entries %d and %d of the object's list, which differ; tell them apart by %s, "+
				"replace both with $patch: replace, or use specOverride", first, i, rule.keyNames())
		}
	}
	return nil
}

// match returns, for each item, the indexes of the entries that it refers to.
func (r listRule) match(base []any, items []patchItem) [][]int {
	places := make([][]int, len(items))
	if r.meansSoleEntry(base, items) {
		return [][]int{{0}}
	}
	// An entry that a more certain matcher gave to one item is not available to a less certain one.
	taken := make([]bool, len(base))
	for _, matches := range matchers {
		var found []int
		for n, item := range items {
			if places[n] == nil {
				places[n] = indexes(base, func(i int, entry map[string]any) bool {
					return (!taken[i] || r.sameKey(entry, item.fields)) && matches(r, entry, item.fields)
				})
				found = append(found, places[n]...)
			}
		}
		for _, i := range found {
			taken[i] = true
		}
	}
	return places
}

// meansSoleEntry reports whether a patch's only item refers to a list's only entry, whatever their keys. Knative
// allows a single container to have no name, and allows only one port on a container.
func (r listRule) meansSoleEntry(base []any, items []patchItem) bool {
	if len(base) != 1 || len(items) != 1 {
		return false
	}
	entry, _ := base[0].(map[string]any)
	return r.solePort || r.soleContainer && (entry["name"] == nil || items[0].fields["name"] == nil)
}

// selectedBy returns the indexes of the entries that an item with $patch: delete refers to.
func (r listRule) selectedBy(item map[string]any, list []any) []int {
	named := indexes(list, func(_ int, entry map[string]any) bool {
		return r.samePortName(entry, item) && (!r.hasKey(item) || r.fitsKey(entry, item))
	})
	if len(named) > 0 {
		return named
	}
	return indexes(list, func(_ int, entry map[string]any) bool { return r.fitsKey(entry, item) })
}

func (r listRule) checkItem(item patchItem) error {
	if item.fields == nil {
		return errorAt(item.at, "this list merges by %s, so each item must be a map that has that", r.keyNames())
	}
	for _, key := range r.keys {
		switch key.given(item.fields).(type) {
		case map[string]any, []any:
			return errorAt(item.at, "%s identifies the entry, so it cannot be a list or a map; write a plain value", key)
		}
	}
	return nil
}

func (r listRule) missingKeyError(item patchItem) error {
	return errorAt(item.at, "this list merges by %s; add that to say which entry is meant", r.keyNames())
}

func indexes(list []any, wanted func(int, map[string]any) bool) (found []int) {
	for i, value := range list {
		if entry, isMap := value.(map[string]any); isMap && wanted(i, entry) {
			found = append(found, i)
		}
	}
	return found
}
