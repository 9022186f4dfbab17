package override

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// These are the directives of a strategic merge patch. Any other key that starts with $, such as $ref, is data.
const (
	patchDirective  = "$patch"
	retainDirective = "$retainKeys"
	orderDirective  = "$setElementOrder"
	removeDirective = "$deleteFromPrimitiveList"
)

// These are the values of $patch.
const (
	actionMerge   = "merge"
	actionReplace = "replace"
	actionDelete  = "delete"
)

func isDirective(key string) bool {
	if !strings.HasPrefix(key, "$") {
		return false
	}
	name, _, _ := strings.Cut(key, "/")
	return name == patchDirective || name == retainDirective || name == orderDirective || name == removeDirective
}

// findDirective returns the path of the first directive in a value, or nil.
func findDirective(value any, at *field.Path) *field.Path {
	switch v := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			if isDirective(key) {
				return at.Child(key)
			}
			if found := findDirective(v[key], at.Child(key)); found != nil {
				return found
			}
		}
	case []any:
		for i, item := range v {
			if found := findDirective(item, at.Index(i)); found != nil {
				return found
			}
		}
	}
	return nil
}

const onlyInMergePatch = "a directive works only in mergePatch, and here it would be sent to the cluster; remove it, or use mergePatch"

// refuseDirectives returns an error if a value has a directive. It is for values that are written without merging.
func refuseDirectives(value any, at *field.Path) error {
	if found := findDirective(value, at); found != nil {
		return errorAt(found, onlyInMergePatch)
	}
	return nil
}

// refuseDirectivesIn returns an error if a JSON Patch operation would write a directive.
func refuseDirectivesIn(operation map[string]any) error {
	op, _ := operation["op"].(string)
	path, _ := operation["path"].(string)
	if op == "test" || op == "remove" {
		return nil
	}
	if isDirective(unescapeToken.Replace(path[strings.LastIndex(path, "/")+1:])) {
		return errorAt(field.NewPath("path"), onlyInMergePatch)
	}
	if operands[op] != "value" {
		return nil
	}
	return refuseDirectives(operation["value"], field.NewPath("value"))
}

// actionOf returns the value of a map's $patch, if it has one.
func actionOf(patch map[string]any, at *field.Path) (string, error) {
	value, given := patch[patchDirective]
	action, _ := value.(string)
	if given && action != actionMerge && action != actionReplace && action != actionDelete {
		return "", errorAt(at.Child(patchDirective), "unknown directive; choose from delete, merge, replace")
	}
	return action, nil
}

// applyDirective applies one directive to a map whose other fields have already been merged.
func applyDirective(key string, merged, patch map[string]any, s shape, at *field.Path) error {
	if key == patchDirective {
		return nil
	}
	name, target, _ := strings.Cut(key, "/")
	items, isList := patch[key].([]any)
	list, hasList := merged[target].([]any)
	switch namesList := name == orderDirective || name == removeDirective; {
	case !namesList && key != name:
		return errorAt(at, "%s applies to the map that holds it; write it without a /", name)
	case namesList && target == "":
		return errorAt(at, "the directive does not name a list; write %s/FIELD", name)
	case !isList:
		return errorAt(at, "the directive needs a list")
	case findDirective(items, at) != nil:
		return errorAt(findDirective(items, at), "a directive within another means nothing; remove it")
	case name == retainDirective:
		return retainKeys(merged, patch, items, at)
	case !hasList && merged[target] != nil:
		return errorAt(at, "%s is not a list; remove the directive", target)
	case !hasList:
	case name == removeDirective:
		if hasListOfMaps(items) || hasListOfMaps(list) {
			return errorAt(at, "the directive is for lists of plain values; delete an entry of %s with $patch: delete", target)
		}
		merged[target] = slices.DeleteFunc(slices.Clone(list), func(entry any) bool {
			return slices.ContainsFunc(items, func(item any) bool { return equal(entry, item) })
		})
	default:
		ordered, err := reorder(list, items, s.field(target).listRule(), at)
		merged[target] = ordered
		return err
	}
	return nil
}

func retainKeys(merged, patch map[string]any, kept []any, at *field.Path) error {
	for _, key := range slices.Sorted(maps.Keys(merged)) {
		switch {
		case slices.Contains(kept, any(key)):
		case patch[key] != nil:
			return errorAt(at, "the patch sets %s, which is not listed; list it, or do not set it", key)
		default:
			delete(merged, key)
		}
	}
	return nil
}

// reorder applies $setElementOrder. It moves each entry that is out of order to just before the entry that should
// follow it. All other entries keep their order.
func reorder(list, order []any, rule listRule, at *field.Path) ([]any, error) {
	var wanted []int
	for n, item := range order {
		fields, isMap := item.(map[string]any)
		if !isMap && hasListOfMaps(list) {
			return nil, errorAt(at.Index(n), "the list holds maps; name each entry by its key, as in {name: web}")
		}
		for i, entry := range list {
			e, _ := entry.(map[string]any)
			if (describes(item, entry) || len(rule.keys) > 0 && rule.sameKey(e, fields)) && !slices.Contains(wanted, i) {
				wanted = append(wanted, i)
			}
		}
	}
	places := make([]int, len(list))
	for i := range places {
		places[i] = i
	}
	for n := len(wanted) - 2; n >= 0; n-- {
		if from, to := slices.Index(places, wanted[n]), slices.Index(places, wanted[n+1]); from > to {
			places = slices.Insert(slices.Delete(places, from, from+1), to, wanted[n])
		}
	}
	ordered := make([]any, len(list))
	for i, place := range places {
		ordered[i] = list[place]
	}
	return ordered, nil
}
