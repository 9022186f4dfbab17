package input

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	kyaml "sigs.k8s.io/yaml"
)

func TestReadAgreesWithKubectl(t *testing.T) {
	cases := map[string]struct{ reason, text string }{
		"OldYAML":    {"Kubernetes reads YAML 1.1.", "a: [no, 'no', on, 010, 0x10, 1_000, 1e3, 2024-01-01, ~, !!str 1]"},
		"EmptyFlow":  {"A missing value is null, which deletes a label.", "a: {b: , c: ''}"},
		"Folded":     {"Folded text keeps its line breaks.", "a: >\n  one\n  two\n\n    deeper\n  back\nb: >+\n  kept\n\n"},
		"Literal":    {"Literal text keeps its spaces.", "a:\n- |2\n    indented\n  trailing  \n- |\n\n  after a blank\n"},
		"Comments":   {"Comments can be anywhere.", "a: # one\n  [ # two\n  1, # three\n  ]\nb: &b # four\n  c: 1\n"},
		"Anchors":    {"Aliases and merges are expanded.", "a: &a {x: 1, z: 2}\nb: {<<: *a, z: 3}\nc: *a"},
		"Windows":    {"A byte-order mark and CRLF change nothing.", "\ufeffa: |\r\n  one\r\n  two\r\n"},
		"BigNumbers": {"Integers stay exact.", "a: 9007199254740993"},
		"JSON":       {"JSON may be indented with tabs.", "{\n\t\"a\": [\"\\u00e9\", 1.5, null]\n}"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			want, err := kyaml.YAMLToJSON([]byte(tc.text))
			if err != nil {
				t.Fatal(err)
			}
			documents, err := ReadYAML("f", strings.NewReader("---\n# nothing\n---\n"+strings.TrimPrefix(tc.text, "\ufeff")))
			alone, errAlone := ReadYAML("f", strings.NewReader(tc.text))
			if err != nil || errAlone != nil || len(documents) != 1 || len(alone) != 1 {
				t.Fatalf("got %d and %d documents, and the errors %v and %v", len(documents), len(alone), err, errAlone)
			}
			if diff := cmp.Diff(string(want), string(documents[0].JSON)) + cmp.Diff(string(want), string(alone[0].JSON)); diff != "" {
				t.Errorf("%s\n-want +got:\n%s", tc.reason, diff)
			}
		})
	}
}

func TestReadRefuses(t *testing.T) {
	cases := map[string]struct{ reason, text, want string }{
		"Duplicate": {"One value would be lost.", "a: 1\na: 2", `f: line 2: mapping key "a" already defined at line 1`},
		"List":      {"A document is an object.", "a: 1\n---\n- a", "f: line 3: a document must be a map of fields"},
		"Kind":      {"A kind is text.", "kind: [a]", "f: line 1: apiVersion and kind must be strings"},
		"Tab":       {"A tab cannot be seen.", "a:\n\tb: 1", "f: yaml: line 2: found character that cannot start any token; note that line 2 is indented with a tab; use spaces"},
		"NoBreak":   {"A no-break space cannot be seen.", "a:\u00a01\nb: 2", "f: yaml: line 2: mapping values are not allowed in this context; note that line 1 has a no-break space; use an ordinary one"},
		"Fence":     {"Markdown is an ordinary syntax error, and the first line gets its number too.", "```yaml\na: 1\n```", "f: yaml: line 1: found character that cannot start any token"},
		"Huge":      {"Input is bounded.", strings.Repeat("#", maxSize+1), "f: larger than the limit of 16 MiB; split it"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			if _, err := ReadYAML("f", strings.NewReader(tc.text)); err == nil || err.Error() != tc.want {
				t.Errorf("%s\nwant %s\n got %v", tc.reason, tc.want, err)
			}
		})
	}
}

func TestPosition(t *testing.T) {
	documents, err := ReadYAML("f", strings.NewReader(`first: 1
---
base: &base
  shared: 1
spec:
  items:
    - name: a
    - <<: *base
      name: b
  labels:
    a: 1
    a.b/c: 2
  alias: *base
`))
	if err != nil {
		t.Fatal(err)
	}
	cases := map[string]struct {
		reason, path string
		want         int
	}{
		"Item":    {"Lines count from the top of the file.", "spec.items[1].name", 9},
		"Dots":    {"A key may hold dots.", "spec.labels.a.b/c", 12},
		"Prefix":  {"A key that only starts the same is another.", "spec.labels.ab", 10},
		"Merged":  {"A merged field is where it is written.", "spec.items[1].shared", 4},
		"Alias":   {"An aliased field is at its anchor.", "spec.alias.shared", 4},
		"Missing": {"A missing field is at its parent.", "spec.items[0].image", 7},
		"NoItem":  {"A missing item is at its list.", "spec.items[10]", 6},
		"Nowhere": {"The last parent is the document.", "status", 3},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(Position{"f", tc.want}, documents[1].Position(tc.path)); diff != "" {
				t.Errorf("%s\n-want +got:\n%s", tc.reason, diff)
			}
		})
	}
}
