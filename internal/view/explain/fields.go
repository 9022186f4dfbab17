package explain

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-oam/flotilla/internal/delivery/diff"
	"github.com/flotilla-oam/flotilla/internal/plan/override"
)

// An Object lists the overridden fields of one object. Its kind, namespace and name are those before overrides.
type Object struct {
	Component string  `json:"component"`
	Kind      string  `json:"kind"`
	Namespace string  `json:"namespace,omitempty"`
	Name      string  `json:"name"`
	Fields    []Field `json:"fields"`
}

// A Field is the history of one overridden field.
type Field struct {
	Path string `json:"path"`
	// Base is the rendered value, or nil if the rendered object does not have the field.
	Base   any     `json:"base"`
	Writes []Write `json:"writes"`
}

// A Write is the value that one rule gave a field. Value is nil if the rule removed
// it. Winner is set on the last write.
type Write struct {
	Rule
	Value  any  `json:"value"`
	Winner bool `json:"winner"`
}

// leaves holds an object's fields, by path.
type leaves map[string]diff.Leaf

func leavesOf(object map[string]any, secret bool) leaves {
	all := leaves{}
	for _, leaf := range diff.Leaves(object, secret) {
		all[leaf.Path.String()] = leaf
	}
	return all
}

func (l leaves) hasBelow(path string) bool {
	for other := range l {
		if strings.HasPrefix(other, path+".") || strings.HasPrefix(other, path+"[") {
			return true
		}
	}
	return false
}

// differ reports whether a field has changed. An empty map or list that gains its first field or loses its last does
// not count, because that field already shows the change.
func differ(before, after leaves, path string) bool {
	was, had := before[path]
	is, has := after[path]
	if had != has {
		return !before.hasBelow(path) && !after.hasBelow(path)
	}
	return !diff.Equal(was.Value, is.Value)
}

func explainObject(object *override.Object, rules ruleReader) Object {
	rendered := object.Rendered
	explained := Object{Component: object.Component, Kind: rendered.GetKind(), Namespace: rendered.GetNamespace(), Name: rendered.GetName()}
	secret := diff.IsSecret(rendered.Object) || diff.IsSecret(object.Final.Object)
	base := leavesOf(rendered.Object, secret)

	// known holds every field that the object has ever had, at its most recent position.
	before, known, writes := base, maps.Clone(base), map[string][]Write{}
	for _, w := range object.Writes {
		after := leavesOf(w.Result, secret)
		maps.Copy(known, after)
		for path, leaf := range known {
			is, present := after[path]
			var at *field.Path
			if !w.Follows {
				at = rules.findField(w, leaf.Path, present)
			}
			if differ(before, after, path) || at != nil && (present || !after.hasBelow(path)) {
				rule := Rule{rules.doc.Position(cmp.Or(at, w.Path).String()), w.Policy, w.Set}
				writes[path] = append(writes[path], Write{Rule: rule, Value: leaf.Path.Mask(is.Value)})
			}
		}
		before = after
	}

	for _, path := range slices.Sorted(maps.Keys(writes)) {
		if onlyIdentifies(known[path].Path, writes) {
			continue
		}
		history := writes[path]
		history[len(history)-1].Winner = true
		explained.Fields = append(explained.Fields, Field{path, known[path].Path.Mask(base[path].Value), history})
	}
	return explained
}

// onlyIdentifies reports whether a field is the name of a list item, and already
// appears in the path of another written field.
func onlyIdentifies(path diff.Path, writes map[string][]Write) bool {
	n := len(path)
	if n < 2 || path[n-1].Key != "name" || path[n-2].Name == "" {
		return false
	}
	item, name := path[:n-1].String(), path.String()
	for other := range writes {
		if other != name && strings.HasPrefix(other, item) {
			return true
		}
	}
	return false
}
