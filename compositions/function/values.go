package main

import (
	"maps"
	"strings"
)

// A tree holds Helm values, whose structure only the chart knows.
type tree = map[string]any

// merged merges trees as Helm does: maps are merged, and any other value replaces the earlier one. A null
// is kept, because it tells Helm to delete the chart's default.
func merged(trees ...tree) tree {
	result := tree{}
	for _, t := range trees {
		for key, value := range t {
			below, wasTree := result[key].(tree)
			if above, isTree := value.(tree); isTree && wasTree {
				value = merged(below, above)
			}
			result[key] = value
		}
	}
	return result
}

// nested returns a tree with one value in it.
func nested(value any, path ...string) tree {
	if len(path) > 1 {
		value = nested(value, path[1:]...)
	}
	return tree{path[0]: value}
}

// with returns a copy of a tree with a value set at a path. A nil value removes the path.
func with(t tree, value any, path ...string) tree {
	if value == nil && lookup(t, path...) == nil {
		return t
	}
	result := merged(t)
	if len(path) > 1 {
		inner, _ := t[path[0]].(tree)
		if inner = with(inner, value, path[1:]...); len(inner) > 0 {
			value = inner
		}
	}
	if result[path[0]] = value; value == nil {
		delete(result, path[0])
	}
	return result
}

// lookup returns nil if there is nothing at a path.
func lookup(t tree, path ...string) any {
	if len(path) == 1 {
		return t[path[0]]
	}
	inner, _ := t[path[0]].(tree)
	return lookup(inner, path[1:]...)
}

func withoutNulls(t tree) tree {
	result := merged(t)
	maps.DeleteFunc(result, func(_ string, value any) bool { return value == nil })
	for key, value := range result {
		if inner, isTree := value.(tree); isTree {
			result[key] = withoutNulls(inner)
		}
	}
	return result
}

// replaced returns a copy of a value with text replaced in its keys and strings.
func replaced(value any, r *strings.Replacer) any {
	switch v := value.(type) {
	case string:
		return r.Replace(v)
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = replaced(item, r)
		}
		return items
	case tree:
		result := tree{}
		for key, inner := range v {
			result[r.Replace(key)] = replaced(inner, r)
		}
		return result
	}
	return value
}
