package diff

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A Step leads from a map or a list to one of its values.
type Step struct {
	// Key is a map's key, or a list's index as text.
	Key string
	// List is the list that the step leads into, or nil for a map.
	List  []any
	Index int
	// Name is the item's name, in a list whose items have unique names.
	Name string
	// secret is set on a step into the values of a Secret.
	secret bool
}

// A Path leads from an object's root to a field.
type Path []Step

var plainKey = regexp.MustCompile(`^[\pL\pN_$-]+$`)

// String has the form spec.containers[name=web].ports[0].
func (p Path) String() string {
	var text strings.Builder
	for _, s := range p {
		switch {
		case s.Name != "":
			text.WriteString("[name=" + s.Name + "]")
		case s.List != nil:
			text.WriteString("[" + s.Key + "]")
		case plainKey.MatchString(s.Key):
			text.WriteString("." + s.Key)
		default:
			fmt.Fprintf(&text, "[%q]", s.Key)
		}
	}
	return strings.TrimPrefix(text.String(), ".")
}

func (p Path) key(key string, secret bool) Path {
	return append(slices.Clip(p), Step{Key: key, secret: (secret || p.inSecretList()) && holdsSecrets(key)})
}

func (p Path) item(list []any, i int, name string) Path {
	return append(slices.Clip(p), Step{Key: strconv.Itoa(i), List: list, Index: i, Name: name})
}

// A Leaf is a field with no fields of its own. A list of plain values is one leaf.
type Leaf struct {
	Path  Path
	Value any
}

// Leaves returns an object's leaves, with map keys in sorted order. If secret is set,
// the object is treated as a Secret whatever its kind.
func Leaves(object map[string]any, secret bool) []Leaf {
	var leaves []Leaf
	var walk func(Path, any)
	walk = func(at Path, value any) {
		if fields, ok := value.(map[string]any); ok && len(fields) > 0 {
			for _, key := range slices.Sorted(maps.Keys(fields)) {
				walk(at.key(key, IsSecret(fields) || secret && len(at) == 0), fields[key])
			}
		} else if list, ok := value.([]any); ok && len(list) > 0 && allMaps(list) {
			names, _ := itemNames(list)
			for i, item := range list {
				walk(at.item(list, i, names[i]), item)
			}
		} else {
			leaves = append(leaves, Leaf{at, value})
		}
	}
	walk(nil, object)
	return leaves
}

func allMaps(list []any) bool {
	return !slices.ContainsFunc(list, func(item any) bool {
		_, ok := item.(map[string]any)
		return !ok
	})
}

// itemNames returns the names of a list's items if each has a unique name. Otherwise it returns empty names and false.
func itemNames(list []any) (names []string, named bool) {
	seen := make(map[string]bool, len(list))
	for _, item := range list {
		fields, _ := item.(map[string]any)
		name, _ := fields["name"].(string)
		if name == "" || seen[name] {
			return make([]string, len(list)), false
		}
		seen[name], names = true, append(names, name)
	}
	return names, true
}

// Equal compares values as JSON, where 1 and 1.0 are one number.
func Equal(a, b any) bool {
	return reflect.DeepEqual(a, b) || Text(a) == Text(b)
}

// Text returns a value as JSON on one line.
func Text(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // It was decoded from JSON.
	return strings.TrimSuffix(text.String(), "\n")
}
