package rollout

import (
	"maps"
	"slices"
)

func without(names, unwanted []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(unwanted, name) })
}

func lastN[T any](list []T, n int) []T { return list[max(0, len(list)-n):] }

// cloneMap is like maps.Clone, but never returns nil.
func cloneMap[K comparable, V any](m map[K]V) map[K]V {
	clone := make(map[K]V, len(m))
	maps.Copy(clone, m)
	return clone
}

// anyValue reports whether any value of a map matches.
func anyValue[K comparable, V any](m map[K]V, matches func(V) bool) bool {
	for _, value := range m {
		if matches(value) {
			return true
		}
	}
	return false
}

// sortedSet returns the names in order, each once.
func sortedSet(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }
