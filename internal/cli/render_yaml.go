package cli

import (
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/flotilla-oam/flotilla/internal/input"
)

// foldColumn is where the YAML library starts to fold text at spaces.
const foldColumn = 80

// A yamlPrinter writes the same text as input.MarshalYAML, but much faster when objects are similar, as they are
// in a fleet. It only does the indentation: it asks the library how to write each scalar and each set of keys, and
// caches the results. The library writes any object that has a key or value of several lines.
//
// Using a library alone would more than double the CPU time of flotilla render, which is 0.7 to 1.0 ms for each
// cluster of a large fleet. For one cluster's ten objects, BenchmarkYAML measured 0.2 ms of CPU for this printer,
// 1.4 ms for go.yaml.in/yaml/v3, 1.5 ms for input.MarshalYAML and 2.9 ms for sigs.k8s.io/yaml.
type yamlPrinter struct {
	scalars map[any]string
	keySets map[string][]yamlKey
	// objects has an entry for each object that was printed. The text is stored from the second time.
	objects map[any][]byte
	text    []byte
	// lineStart is where the last line of text begins.
	lineStart int
}

type yamlKey struct{ name, text string }

func newYAMLPrinter() *yamlPrinter {
	return &yamlPrinter{scalars: map[any]string{}, keySets: map[string][]yamlKey{}, objects: map[any][]byte{}}
}

// printShared is like print, but caches the text of objects that several clusters share. The objects must not
// change between calls.
func (p *yamlPrinter) printShared(object map[string]any) ([]byte, error) {
	identity := reflect.ValueOf(object).UnsafePointer()
	known, seen := p.objects[identity]
	if known != nil {
		return known, nil
	}
	text, err := p.print(object)
	if p.objects[identity] = nil; seen {
		p.objects[identity] = slices.Clone(text)
	}
	return text, err
}

// print returns an object's YAML, which is valid until the next call.
func (p *yamlPrinter) print(object map[string]any) ([]byte, error) {
	p.text, p.lineStart = p.text[:0], 0
	if !p.mapping(object, 0) {
		return input.MarshalYAML(object)
	}
	return p.text, nil
}

// mapping writes a map. Like the methods that it calls, it returns false if the library must write the object
// instead.
func (p *yamlPrinter) mapping(m map[string]any, indent int) bool {
	keys := p.keysOf(m)
	for _, key := range keys {
		p.padTo(indent)
		p.text = append(append(p.text, key.text...), ':')
		if !p.member(m[key.name], indent) {
			return false
		}
	}
	return len(keys) > 0
}

// member writes what follows a key's colon.
func (p *yamlPrinter) member(value any, indent int) bool {
	if m, _ := value.(map[string]any); len(m) > 0 {
		p.endLine()
		return p.mapping(m, indent+2)
	}
	if list, _ := value.([]any); len(list) > 0 {
		p.endLine()
		return p.sequence(list, indent)
	}
	return p.scalar(value)
}

func (p *yamlPrinter) sequence(list []any, indent int) bool {
	for _, item := range list {
		p.padTo(indent)
		p.text = append(p.text, '-')
		if !p.item(item, indent+2) {
			return false
		}
	}
	return true
}

// item writes what follows a list's dash.
func (p *yamlPrinter) item(value any, indent int) bool {
	if m, _ := value.(map[string]any); len(m) > 0 {
		return p.mapping(m, indent)
	}
	if list, _ := value.([]any); len(list) > 0 {
		return p.sequence(list, indent)
	}
	return p.scalar(value)
}

// scalar ends a line with a scalar, or with an empty map or list.
func (p *yamlPrinter) scalar(value any) bool {
	var text string
	switch v := value.(type) {
	case map[string]any:
		if v != nil {
			text = "{}"
		}
	case []any:
		if v != nil {
			text = "[]"
		}
	case nil, bool, int64, float64, string:
		text = p.scalarText(v)
	}
	p.text = append(append(p.text, ' '), text...)
	folds := len(p.text)-p.lineStart > foldColumn && strings.Contains(text, " ")
	p.endLine()
	return text != "" && !folds
}

// scalarText returns a value as the library writes it, or an empty string if that takes more than one line.
func (p *yamlPrinter) scalarText(value any) string {
	text, known := p.scalars[value]
	if !known {
		if lines := libraryLines([]any{value}); len(lines) == 1 {
			text = strings.TrimPrefix(lines[0], "- ")
		}
		p.scalars[value] = text
	}
	return text
}

// keysOf returns a map's keys in the library's order, or nil if any key takes more than one line.
func (p *yamlPrinter) keysOf(m map[string]any) []yamlKey {
	names, id := make([]string, 0, 16), make([]byte, 0, 256)
	for name := range m {
		names = append(names, name)
	}
	slices.Sort(names)
	for _, name := range names {
		id = append(append(strconv.AppendInt(id, int64(len(name)), 10), ' '), name...)
	}
	keys, known := p.keySets[string(id)]
	if !known {
		keys = libraryKeys(names)
		p.keySets[string(id)] = keys
	}
	return keys
}

// libraryKeys finds out how the library orders and quotes keys, by marshalling a map from each name to its index.
func libraryKeys(names []string) []yamlKey {
	positions := map[string]int{}
	for i, name := range names {
		positions[name] = i
	}
	lines := libraryLines(positions)
	if len(lines) != len(names) {
		return nil
	}
	keys := make([]yamlKey, len(names))
	for i, line := range lines {
		colon := strings.LastIndex(line, ": ")
		position, err := strconv.Atoi(line[colon+len(": "):])
		if err != nil {
			return nil
		}
		keys[i] = yamlKey{names[position], line[:colon]}
	}
	return keys
}

// libraryLines returns the lines that the library writes for a value. It returns nil if the library fails, or if
// the text has another character that YAML treats as a line break.
func libraryLines(value any) []string {
	text, err := input.MarshalYAML(value)
	if err != nil || strings.ContainsAny(string(text), "\r\u0085\u2028\u2029") {
		return nil
	}
	return strings.Split(strings.TrimSuffix(string(text), "\n"), "\n")
}

func (p *yamlPrinter) padTo(column int) {
	for len(p.text)-p.lineStart < column {
		p.text = append(p.text, ' ')
	}
}

func (p *yamlPrinter) endLine() {
	p.text = append(p.text, '\n')
	p.lineStart = len(p.text)
}
