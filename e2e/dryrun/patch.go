package dryrun

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/flotilla-oam/flotilla/internal/input"
)

var (
	oddTexts   = []any{"", "other", "Upper", "two words", "a.b", "a_b", "-a", "a/b", "/a", "../a", "7", "-1", "150%", "0%", "a=b", strings.Repeat("x", 64)}
	oddNumbers = []any{int64(-1), int64(0), int64(1), int64(2), int64(101), int64(700), int64(70000)}
	oddValues  = []any{"five", int64(5), true, []any{}, map[string]any{}, 1.5}
	oddNames   = []any{"other", "a.b", "Upper", "1st", strings.Repeat("n", 52), strings.Repeat("n", 53), strings.Repeat("n", 62), strings.Repeat("n", 64)}
)

// A patcher makes the valid and invalid changes that people make in overrides.
type patcher struct {
	*rand.Rand
	// seen has the values that the samples have in each kind of place.
	seen map[string][]any
}

func newPatcher(random *rand.Rand, samples []*unstructured.Unstructured) patcher {
	p := patcher{random, map[string][]any{}}
	for _, sample := range samples {
		for _, at := range placesIn(sample.Object, nil) {
			value, _ := at.In(sample.Object)
			p.seen[kindOfPlace(at)] = append(p.seen[kindOfPlace(at)], value)
		}
	}
	return p
}

// kindOfPlace returns the same key for all places where a field has the same meaning, such as every container.
func kindOfPlace(at input.FieldPath) string {
	keys := at.Keys()
	_, isItem := at[len(at)-1].(int)
	return fmt.Sprint(strings.Join(keys[max(len(keys)-2, 0):], "."), isItem)
}

// placesIn lists every field and item in a value, in a fixed order.
func placesIn(value any, at input.FieldPath) (places []input.FieldPath) {
	visit := func(step, child any) {
		place := append(slices.Clip(at), step)
		places = append(append(places, place), placesIn(child, place)...)
	}
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			visit(key, value[key])
		}
	case []any:
		for i, item := range value {
			visit(i, item)
		}
	}
	return places
}

func pick[T any](p patcher, from []T) T { return from[p.IntN(len(from))] }

// patch makes up to three changes to an object, and says what they were.
func (p patcher) patch(object map[string]any) (changes []string) {
	for range 1 + p.IntN(3) {
		places := placesIn(object["spec"], input.FieldPath{"spec"})
		if len(places) == 0 || p.IntN(40) == 0 {
			changes = append(changes, set(object, input.FieldPath{"metadata", "name"}, pick(p, oddNames)))
			continue
		}
		// Most places are deep in the pod's spec, and the few near the top have the most rules.
		at := pick(p, places)
		if other := pick(p, places); len(other) < len(at) {
			at = other
		}
		changes = append(changes, p.change(object, at))
	}
	return changes
}

func (p patcher) change(object map[string]any, at input.FieldPath) string {
	old, _ := at.In(object)
	like := old
	if seen := p.seen[kindOfPlace(at)]; len(seen) > 0 {
		like = pick(p, seen)
	}
	switch choice := p.IntN(20); {
	case choice < 5:
		return remove(object, at)
	case choice < 9:
		return set(object, at, like)
	case choice == 9:
		return set(object, at, pick(p, oddValues))
	}
	switch old := old.(type) {
	case string:
		return set(object, at, pick(p, oddTexts))
	case int64:
		return set(object, at, pick(p, oddNumbers))
	case bool:
		return set(object, at, !old)
	case []any:
		if others, _ := like.([]any); len(others) > 0 {
			return set(object, at, append(slices.Clip(old), pick(p, others)))
		}
	case map[string]any:
		if others, _ := like.(map[string]any); len(others) > 0 {
			key := pick(p, slices.Sorted(maps.Keys(others)))
			return set(object, append(slices.Clip(at), key), others[key])
		}
	}
	return remove(object, at)
}

func set(object map[string]any, at input.FieldPath, value any) string {
	value = runtime.DeepCopyJSONValue(value)
	switch parent, _ := at[:len(at)-1].In(object); parent := parent.(type) {
	case map[string]any:
		parent[at[len(at)-1].(string)] = value
	case []any:
		parent[at[len(at)-1].(int)] = value
	}
	text, _ := json.Marshal(value) // It was decoded from JSON.
	return fmt.Sprintf("%s = %.200s", at, text)
}

func remove(object map[string]any, at input.FieldPath) string {
	above, last := at[:len(at)-1], at[len(at)-1]
	switch parent, _ := above.In(object); parent := parent.(type) {
	case map[string]any:
		delete(parent, last.(string))
	case []any:
		set(object, above, slices.Delete(slices.Clone(parent), last.(int), last.(int)+1))
	}
	return fmt.Sprintf("no %s", at)
}
