package input

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func TestLimitsAndAmbiguity(t *testing.T) {
	bomb := "a0: &a0 [1, 1]\n"
	for i := range 40 {
		bomb += fmt.Sprintf("a%d: &a%d [*a%d, *a%d]\n", i+1, i+1, i, i)
	}
	cases := map[string]struct{ reason, text, want string }{
		"Deep":         {"Nesting is bounded.", "a: " + strings.Repeat("[", 300) + strings.Repeat("]", 300), "line 1: past the limit of 200 levels"},
		"Bomb":         {"Alias expansion is bounded.", bomb, "expands past the limit of 1000000 keys and values"},
		"Cycle":        {"An anchor may hold itself.", "a: &a [*a]", "line 1: the alias *a expands past"},
		"Key":          {"It would arrive as false.", "a:\n  no: 1", "line 2: YAML reads the key no as false"},
		"Digits":       {"It would be rounded.", "a: 92233720368547758070", "line 1: 92233720368547758070 has more than the 64 bits"},
		"Foreign":      {"Other objects are not checked.", "apiVersion: v1\nno: 1", `"false":1`},
		"Escapes":      {"JSON writes an emoji in halves.", `{"a": "\ud83d\ude00\/\\/"}`, `{"a":"😀/\\/"}`},
		"Concatenated": {"Each concatenated file keeps its byte-order mark.", "\ufeff# a\n---\n\ufeffa: 1", `{"a":1}`},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			documents, err := ReadYAML("f", strings.NewReader(tc.text))
			got := fmt.Sprint(err)
			if err == nil {
				got = string(documents[0].JSON)
			}
			if !strings.Contains(got, tc.want) {
				t.Errorf("%s\nwant %s\n got %s", tc.reason, tc.want, got)
			}
		})
	}
}

func FuzzRead(f *testing.F) {
	f.Add("a: &a {b: [1, no]}\nc: {<<: *a}\n---\n", "c.b[1]")
	f.Add(`{"kind": "List", "items": [{"a": "\ud83d\ude00"}]}`, "a")
	f.Fuzz(func(t *testing.T, text, path string) {
		documents, _ := ReadYAML("f", strings.NewReader(text))
		flat, _ := FlattenLists(documents)
		for _, doc := range append(documents, flat...) {
			if !json.Valid(doc.JSON) || doc.Position(path).Line < 1 {
				t.Errorf("got %s at %s", doc.JSON, doc.Position(path))
			}
		}
	})
}
