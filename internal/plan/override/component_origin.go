package override

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-oam/flotilla/internal/input/masking"
)

// A node is one value in a component's properties or traits, at any depth.
type node struct {
	// id identifies the value in both a component and a rule, because it uses names instead of indexes:
	// properties.env[name=LOG].value.
	id   string
	path *field.Path
	// name is the value's key, if it is in a map.
	name  string
	value any
	// leaf is set unless other nodes describe the value. A list of plain values is one
	// leaf, and its items are not leaves.
	leaf        bool
	inNamedItem bool
	// secret is set if the value is in the data of a Secret.
	secret bool
	// keys lists the map keys on the way to the value.
	keys []string
}

// nodes returns the nodes of a component that is written at path. Parents come before their children.
func (c Component) nodes(path *field.Path) []node {
	all := node{id: "properties", path: path.Child("properties"), value: c.Properties, keys: []string{"properties"}}.within(nil, false, false)
	for i, trait := range c.Traits {
		n := node{id: "traits[type=" + trait.Definition() + "]", path: path.Child("traits").Index(i), leaf: len(trait.Properties) == 0}
		if nth := countOf(c.Traits[:i], trait.SameType); nth > 0 {
			n.id += fmt.Sprintf("[%d]", nth)
		}
		if !trait.Disable {
			n.value = map[string]any{}
		}
		all = node{id: n.id + ".properties", path: n.path.Child("properties"), value: trait.Properties, keys: []string{"properties"}}.within(append(all, n), false, false)
	}
	return all
}

// within appends the node's descendants to all. named is set if the node is an item of a list that merges by name.
// ofSecrets is set if a definition renders Secrets from the node.
func (n node) within(all []node, named, ofSecrets bool) []node {
	switch v := n.value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			child := node{id: n.id + "." + key, path: n.path.Child(key), name: key, value: v[key], inNamedItem: named, keys: append(slices.Clip(n.keys), key)}
			if strings.ContainsAny(key, ".[") {
				child.id = fmt.Sprintf("%s[%q]", n.id, key)
			}
			// An item's name is not a leaf, because the ids of its other fields already contain it.
			child.leaf = isPlain(child.value) && (!named || key != "name" || len(v) == 1)
			child.secret = n.secret || (ofSecrets || v["kind"] == "Secret") && (key == "data" || key == "stringData")
			all = child.within(append(all, child), false, key == "secret")
		}
	case []any:
		byName := allNamed(v)
		for i, item := range v {
			child := node{id: fmt.Sprintf("%s[%d]", n.id, i), path: n.path.Index(i), value: item, leaf: !isPlain(v) && isPlain(item), secret: n.secret, keys: n.keys}
			if byName {
				child.id = n.id + "[name=" + itemName(item) + "]"
			}
			all = child.within(append(all, child), byName, ofSecrets)
		}
	}
	return all
}

// isPlain reports whether a value contains no field at any depth.
func isPlain(value any) bool {
	fields, _ := value.(map[string]any)
	list, _ := value.([]any)
	return len(fields) == 0 && countOf(list, isPlain) == len(list)
}

// isWithin reports whether a path or an id is equal to outer, or is below it.
func isWithin(path, outer string) bool {
	rest, found := strings.CutPrefix(path, outer)
	return found && (rest == "" || rest[0] == '.' || rest[0] == '[')
}

// nearest returns the node with an id or, if there is none, its closest ancestor.
func nearest(nodes []node, id string) (found node) {
	for _, n := range nodes {
		if isWithin(id, n.id) && len(n.id) >= len(found.id) {
			found = n
		}
	}
	return found
}

// Locate returns where a field of the Result is written. path is relative to the component, and own is where the
// component is written. The Origin has no Policy if the field comes from the component itself. exact is false if only
// an ancestor of the field was found.
func (v Variation) Locate(path string, own *field.Path) (_ Origin, exact bool) {
	id, longest := path, 0
	for _, n := range v.Result().nodes(nil) {
		if at := n.path.String(); isWithin(path, at) && len(at) > longest {
			id, longest = n.id+path[len(at):], len(at)
		}
	}
	best := nearest(v.states[0].nodes(own), id)
	origin := Origin{Path: best.path}
	for _, r := range v.rules {
		if n := nearest(r.patch().nodes(r.Path), id); n.path != nil && len(n.id) >= len(best.id) {
			best, origin = n, Origin{r.Policy, r.Set, n.path}
		}
	}
	if origin.Path == nil {
		return v.rules[len(v.rules)-1].Origin, false
	}
	return origin, best.id == id
}

// Secrets returns a masker for the values that the component or any rule puts in the data of a Secret.
func (v Variation) Secrets() masking.Masker {
	var values []any
	for _, state := range v.states {
		for _, n := range state.nodes(nil) {
			if n.secret && n.leaf {
				values = append(values, n.value)
			}
		}
	}
	return masking.MaskerOf(map[string]any{"kind": "Secret", "data": values})
}

// A Property is the history of one value that rules have written.
type Property struct {
	// ID has the form properties.env[name=LOG].value, or traits[type=scaler].properties.replicas.
	ID string
	// Base is the value before any rule, or nil if the component did not have the property.
	Base   any
	Writes []PropertyWrite
	// Secret is set if the value is in the data of a Secret.
	Secret bool
	// Keys lists the map keys on the way to the value, starting with "properties".
	Keys []string
}

// A PropertyWrite is the value that one rule gave a property. Value is nil if the rule removed it.
type PropertyWrite struct {
	Origin
	Value any
}

// History returns the properties that rules have set or removed, sorted by ID.
func (v Variation) History() []Property {
	states, leaves := make([]map[string]node, len(v.states)), map[string]node{}
	for i, state := range v.states {
		states[i] = map[string]node{}
		for _, n := range state.nodes(nil) {
			if states[i][n.id] = n; n.leaf {
				// When a list is replaced, the same id may belong to a Secret before and to another kind after.
				n.secret = n.secret || leaves[n.id].secret
				leaves[n.id] = n
			}
		}
	}
	patches := make([][]node, len(v.rules))
	for i, r := range v.rules {
		patches[i] = r.patch().nodes(r.Path)
	}
	var history []Property
	for _, id := range slices.Sorted(maps.Keys(leaves)) {
		p := Property{ID: id, Base: states[0][id].leafValue(), Secret: leaves[id].secret, Keys: leaves[id].keys}
		for i, r := range v.rules {
			before, after, written := states[i][id], states[i+1][id], nearest(patches[i], id)
			describedByChildren := after.path != nil && !after.leaf
			if !describedByChildren && written.path != nil && (written.id == id || !reflect.DeepEqual(before.leafValue(), after.value)) {
				p.Writes = append(p.Writes, PropertyWrite{Origin{r.Policy, r.Set, written.path}, after.value})
			}
		}
		if len(p.Writes) > 0 {
			history = append(history, p)
		}
	}
	return history
}

func (n node) leafValue() any {
	if !n.leaf {
		return nil
	}
	return n.value
}
