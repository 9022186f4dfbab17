package helmchart

import (
	"strings"
	"unicode"
)

// A generated value is identified by where it goes, not by the template that generates it. So it survives a new version
// of the chart that moves the call, adds another call before it, or copies the value to a second object.

// A place is where the value of a call goes.
type place struct {
	field
	call string
	// label is the text before the value in its line, such as "password: " in a configuration file.
	label string
	// verbatim is set if the value appears unchanged. layer is then the base64 layer that has it, and rest is the text
	// after it in its line.
	verbatim bool
	layer    int
	rest     string
}

// findPlaceholders returns the places where the placeholders of some calls appear unchanged.
func findPlaceholders(objects []map[string]any, calls []Call) []place {
	var places []place
	for _, object := range objects {
		for _, f := range fieldsOf(object) {
			layers := f.layers()
			for _, call := range calls {
				if p, found := findPlaceholder(layers, call); found {
					p.field = f
					places = append(places, p)
				}
			}
		}
	}
	return places
}

func findPlaceholder(layers []string, call Call) (place, bool) {
	for layer, text := range layers {
		for _, placeholder := range call.Placeholders {
			if before, after, found := strings.Cut(text, placeholder); found {
				rest, _, _ := strings.Cut(after, "\n")
				return place{call: call.ID, label: lastLine(before), verbatim: true, layer: layer, rest: rest}, true
			}
		}
	}
	return place{}, false
}

// placeOf returns the place of a value that the chart has transformed, for example into a hash.
func placeOf(call string, c change) place {
	layers, others := c.layers(), c.other.layers()
	deepest := min(len(layers), len(others)) - 1
	text, other, same := layers[deepest], others[deepest], 0
	for same < min(len(text), len(other)) && text[same] == other[same] {
		same++
	}
	// The two values may start with the same characters by chance.
	label := strings.TrimRightFunc(lastLine(text[:same]), func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
	return place{field: c.field, call: call, label: label}
}

func lastLine(text string) string { return text[strings.LastIndex(text, "\n")+1:] }

// id identifies a field. It leaves out the API version of the object, which a chart may change.
func (f field) id() string {
	return digest(f.object.groupKind(), f.object.Namespace, f.object.Name, f.name)
}

// keysOf returns, by call, the keys that the call's value is stored under. The keys that use its label come first. The
// others use its position among the field's values, in case the label has changed.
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

// valueIn returns what an existing object has in a verbatim place, or "".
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

// between returns the text between label and rest, if exactly one of the lines has both.
func between(lines []string, label, rest string) string {
	// Without a label, the value can be identified only if the field has a single line.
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
