package override

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-oam/flotilla/internal/fleet/schemas"
)

// merge applies a strategic merge patch. It changes neither argument, and the result
// shares all unchanged data with the object.
//
// Apimachinery's strategicpatch is not used, because it reorders lists, supports only one merge key for each list,
// and copies unexpected directives into the result.
func merge(object, patch map[string]any, crds *schemas.Catalog) (map[string]any, error) {
	merged, err := mergeMap(object, patch, shapeOf(object, patch, crds), nil)
	if err == nil && merged == nil {
		return nil, errors.New("a patch cannot delete the whole object; leave its component out with excludeComponents")
	}
	return merged, err
}

func errorAt(at *field.Path, format string, args ...any) error {
	if at == nil {
		return fmt.Errorf(format, args...)
	}
	return fmt.Errorf("%s: %s", at, fmt.Sprintf(format, args...))
}

// mergeValue merges a patch into a value, and returns nil if the value is deleted. at is the path within the patch.
func mergeValue(base, patch any, s shape, at *field.Path) (any, error) {
	switch p := patch.(type) {
	case map[string]any:
		b, _ := base.(map[string]any)
		merged, err := mergeMap(b, p, s, at)
		if merged == nil {
			return nil, err
		}
		return merged, err
	case []any:
		b, _ := base.([]any)
		merged, err := mergeList(b, p, s, at)
		if merged == nil {
			return nil, err
		}
		return merged, err
	}
	return patch, nil
}

func mergeMap(base, patch map[string]any, s shape, at *field.Path) (map[string]any, error) {
	action, err := actionOf(patch, at)
	switch {
	case err != nil || action == actionDelete:
		return nil, err
	case action == actionReplace, action == "" && s.builtIn != nil && s.builtIn.patchStrategy == actionReplace:
		base = nil
	}
	merged := make(map[string]any, len(base)+len(patch))
	maps.Copy(merged, base)
	keys := slices.Sorted(maps.Keys(patch)) // Sorted, so that every run reports the same error.
	for _, key := range keys {
		if isDirective(key) {
			continue
		}
		if merged[key], err = mergeValue(base[key], patch[key], s.field(key), at.Child(key)); err != nil {
			return nil, err
		}
		if merged[key] == nil {
			delete(merged, key)
		}
	}
	for _, key := range keys {
		if isDirective(key) {
			if err := applyDirective(key, merged, patch, s, at.Child(key)); err != nil {
				return nil, err
			}
		}
	}
	for _, c := range s.choices() {
		c.removeAlternatives(merged, patch)
	}
	if base == nil && len(merged) == 0 && action == "" && findDirective(patch, at) != nil {
		return nil, nil // The patch only removes something that does not exist.
	}
	return merged, nil
}

// equal compares decoded values, however their numbers were written.
func equal(a, b any) bool {
	switch x := a.(type) {
	case nil:
		return b == nil
	case string:
		if y, isText := b.(string); isText {
			return x == y
		}
	case int64:
		if y, isInteger := b.(int64); isInteger {
			return x == y
		}
	}
	return b != nil && bytes.Equal(encode(a), encode(b))
}
