package helmchart

import (
	"strings"
	"unicode"
)

// A generated value is known by where it goes, and not by the template that makes
// it. So it survives a version of the chart that moves the call, adds another
// before it, or copies the value to a second object.

// A place is where the value of a call goes.
type place struct {
	field
	call string
	// label is what comes before the value in its line, such as "password: " in a file of settings.
	label string
	// verbatim says that the value is there as it is, in that layer of the field, with rest after it in its line.
	verbatim bool
	layer    int
	rest     string
}

// findStandIns returns the places that have the stand-ins of some calls as they are.
func findStandIns(objects []map[string]any, calls []Call) []place {
	var places []place
	for _, object := range objects {
		for _, f := range fieldsOf(object) {
			layers := f.layers()
			for _, call := range calls {
				if p, found := findStandIn(layers, call); found {
					p.field = f
					places = append(places, p)
				}
			}
		}
	}
	return places
}

func findStandIn(layers []string, call Call) (place, bool) {
	for layer, text := range layers {
		for _, standIn := range call.StandIns {
			if before, after, found := strings.Cut(text, standIn); found {
				rest, _, _ := strings.Cut(after, "\n")
				return place{call: call.ID, label: lastLine(before), verbatim: true, layer: layer, rest: rest}, true
			}
		}
	}
	return place{}, false
}

// placeOf is for a value that the chart has made something else of, such as a hash.
func placeOf(call string, c change) place {
	layers, others := c.layers(), c.other.layers()
	deepest := min(len(layers), len(others)) - 1
	text, other, same := layers[deepest], others[deepest], 0
	for same < min(len(text), len(other)) && text[same] == other[same] {
		same++
	}
	// The two values may begin alike by chance.
	label := strings.TrimRightFunc(lastLine(text[:same]), func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
	return place{field: c.field, call: call, label: label}
}

func lastLine(text string) string { return text[strings.LastIndex(text, "\n")+1:] }

// id leaves the version of the object's API out, which a chart may change.
func (f field) id() string {
	return digest(f.object.groupKind(), f.object.Namespace, f.object.Name, f.name)
}

// keysOf returns, by call, the keys that its value is kept under. Those that go by its label
// come first. The others go by its position among the field's values, for a label that has changed.
func keysOf(places []place) map[string][]string {
	keys, labelled, inField := map[string][]string{}, map[[2]string]int{}, map[string]int{}
	for _, p := range places {
		label := [2]string{p.id(), strings.TrimSpace(p.label)}
		labelled[label]++
		inField[p.id()]++
		keys[p.call] = append(keys[p.call], digest(label, labelled[label]))
	}
	position := map[string]int{}
	for _, p := range places {
		position[p.id()]++
		keys[p.call] = append(keys[p.call], digest(p.id(), position[p.id()], inField[p.id()]))
	}
	return keys
}

// valueIn returns what an existing object has in a verbatim place, if anything.
func (p place) valueIn(existing map[string]any) string {
	for _, f := range fieldsOf(existing) {
		if f.name != p.name {
			continue
		}
		layers := f.layers()
		if p.layer >= len(layers) {
			return ""
		}
		return between(strings.Split(strings.TrimSuffix(layers[p.layer], "\n"), "\n"), p.label, p.rest)
	}
	return ""
}

// between returns what lies between a label and a rest, if exactly one of some lines has both.
func between(lines []string, label, rest string) string {
	// Without a label, only the field's being one line says which text is the value.
	if label == "" && len(lines) > 1 {
		return ""
	}
	var values []string
	for _, line := range lines {
		after, labelled := strings.CutPrefix(line, label)
		if value, ends := strings.CutSuffix(after, rest); labelled && ends {
			values = append(values, value)
		}
	}
	if len(values) != 1 {
		return ""
	}
	return values[0]
}
