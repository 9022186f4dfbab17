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
	// id is the same in a component and in a rule, for it has names in place of indexes: properties.env[name=LOG].value.
	id   string
	path *field.Path
	// name is its key, if it is in a map.
	name  string
	value any
	// leaf is set unless its value is told by other nodes. The items of a list of plain values are no leaves, and the list is one.
	leaf        bool
	inNamedItem bool
	// secret is set in the data of a Secret.
	secret bool
	// keys are those of the maps that lead to it.
	keys []string
}

// nodes lists those of a component that is written at path, each before those in it.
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

// within appends the nodes in a node. Named says that it is an item of a list that merges
// by name, and ofSecrets that it is what a definition makes Secrets of.
func (n node) within(all []node, named, ofSecrets bool) []node {
	switch v := n.value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			child := node{id: n.id + "." + key, path: n.path.Child(key), name: key, value: v[key], inNamedItem: named, keys: append(slices.Clip(n.keys), key)}
			if strings.ContainsAny(key, ".[") {
				child.id = fmt.Sprintf("%s[%q]", n.id, key)
			}
			// An item's name is told by the ids of its other fields.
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

// isPlain reports whether a value has no field in it.
func isPlain(value any) bool {
	fields, _ := value.(map[string]any)
	list, _ := value.([]any)
	return len(fields) == 0 && countOf(list, isPlain) == len(list)
}

// isWithin reports whether a path or an id is another, or leads on from it.
func isWithin(path, outer string) bool {
	rest, found := strings.CutPrefix(path, outer)
	return found && (rest == "" || rest[0] == '.' || rest[0] == '[')
}

// nearest returns the deepest of the nodes that an id is within.
func nearest(nodes []node, id string) (found node) {
	for _, n := range nodes {
		if isWithin(id, n.id) && len(n.id) >= len(found.id) {
			found = n
		}
	}
	return found
}

// Locate returns where a field of the Result is written, given its path from the component. The Origin has
// no Policy if that is in the component itself, which is at own. Exact is false if only a field around it is written.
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

// Secrets has the values that the component or a rule gives for the data of a Secret.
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
	// Base is nil if the component as written lacks it.
	Base   any
	Writes []PropertyWrite
	// Secret is set if it is written as the data of a Secret.
	Secret bool
	// Keys are those of the maps that lead to it, from properties on.
	Keys []string
}

// A PropertyWrite is one rule's value for a property, or nil for its removal.
type PropertyWrite struct {
	Origin
	Value any
}

// History returns the properties that rules have set or removed, by ID.
func (v Variation) History() []Property {
	states, leaves := make([]map[string]node, len(v.states)), map[string]node{}
	for i, state := range v.states {
		states[i] = map[string]node{}
		for _, n := range state.nodes(nil) {
			if states[i][n.id] = n; n.leaf {
				// In a list that is replaced, one id may be a Secret's before and another kind's after.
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
			toldByOthers := after.path != nil && !after.leaf
			if !toldByOthers && written.path != nil && (written.id == id || !reflect.DeepEqual(before.leafValue(), after.value)) {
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
