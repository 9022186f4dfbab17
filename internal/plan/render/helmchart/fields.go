package helmchart

import (
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"unicode/utf8"

	"github.com/crossplane/crossplane-runtime/pkg/fieldpath"
	"k8s.io/apimachinery/pkg/runtime"
)

// A field is one value in an object.
type field struct {
	object Reference
	// name is the field's path, with list items identified by their names, so that it stays the same after an
	// insertion.
	name string
	path fieldpath.Segments
	text string
}

// fieldsOf returns all the fields of an object, always in the same order.
func fieldsOf(object map[string]any) []field {
	var fields []field
	ref := referenceTo(object)
	var walk func(value any, name string, path fieldpath.Segments)
	walk = func(value any, name string, path fieldpath.Segments) {
		switch v := value.(type) {
		case map[string]any:
			for _, key := range slices.Sorted(maps.Keys(v)) {
				walk(v[key], name+"."+key, append(path, fieldpath.Field(key)))
			}
		case []any:
			for i, item := range v {
				var label any = i
				if named, _ := item.(map[string]any); named["name"] != nil {
					label = named["name"]
				}
				walk(item, fmt.Sprintf("%s[%v]", name, label), append(path, fieldpath.Segment{Type: fieldpath.SegmentIndex, Index: uint(i)}))
			}
		default:
			fields = append(fields, field{ref, name, slices.Clone(path), fmt.Sprint(v)})
		}
	}
	walk(AsServed(object), "", nil)
	return fields
}

// layers returns the field's text, followed by each text that results from decoding base64 once more.
func (f field) layers() []string {
	layers := []string{f.text}
	for {
		decoded, err := base64.StdEncoding.DecodeString(layers[len(layers)-1])
		if err != nil || len(decoded) == 0 || !utf8.Valid(decoded) {
			return layers
		}
		layers = append(layers, string(decoded))
	}
}

// AsServed returns a manifest as a cluster would return it, where a Secret's stringData is in its data.
func AsServed(manifest map[string]any) map[string]any {
	texts, _ := manifest["stringData"].(map[string]any)
	if manifest["kind"] != "Secret" || texts == nil {
		return manifest
	}
	served := runtime.DeepCopyJSON(manifest)
	data, _ := served["data"].(map[string]any)
	if data == nil {
		data = map[string]any{}
	}
	for key, text := range texts {
		data[key] = base64.StdEncoding.EncodeToString(fmt.Append(nil, text))
	}
	served["data"] = data
	delete(served, "stringData")
	return served
}

// A change is a field whose text differs in a second rendering.
type change struct {
	field
	// index is the position of the field's object in the rendering.
	index int
	other field
}

// changes compares two renderings of the same templates. It pairs objects by position, because their names may differ.
func changes(objects, others []map[string]any) []change {
	var found []change
	for i := range min(len(objects), len(others)) {
		byPath := map[string]field{}
		for _, f := range fieldsOf(others[i]) {
			byPath[f.path.String()] = f
		}
		for _, f := range fieldsOf(objects[i]) {
			if other := byPath[f.path.String()]; other.text != f.text {
				found = append(found, change{f, i, other})
			}
		}
	}
	return found
}
