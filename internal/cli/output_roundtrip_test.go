package cli

import (
	"bufio"
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-oam/flotilla/internal/input"
)

var anyText = rapid.OneOf(rapid.String(), rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{
	"\u0085", "\u2028", "\u2029", "\ufeff", "\ufffe", "\uffff", "\u00a0", "\u009f", "\x7f", "\x00", "\x1b", "\r", "\n", "\n", "\t", " ", " ", "😀",
	"<<", "<<\x000", `"<<\00"`, "=", "---", "...", "#", ":", "-", "?", "|", ">", "'", `"`, `\`, `\/`, "&a", "*a", "!", "%", "{", "[", ",", "~",
	"a", "y", "No", "null", "0", "1", ".", "e", "_", "0o7", "0x", "0b", "1.30", ".inf", "2026-01-01", "9007199254740993", strings.Repeat("word ", 16), strings.Repeat("k", 1030),
}), 0, 5), func(parts []string) string { return strings.Join(parts, "") }))

// Every command prints YAML with one of these two functions.
func TestYAMLOutputReadsBackEqual(t *testing.T) {
	writers := map[string]func(map[string]any) ([]byte, error){
		"render": newYAMLPrinter().print,
		"others": func(object map[string]any) ([]byte, error) { return input.MarshalYAML(object) },
	}
	for seed := range 4000 {
		key, value := anyText.Example(2*seed), anyText.Example(2*seed+1)
		want := map[string]any{"a": map[string]any{key: map[string]any{value: key}}, "list": []any{value, []any{key}, map[string]any{key: value}}, "z": value}
		for name, write := range writers {
			text, err := write(want)
			if err != nil {
				t.Fatalf("%s cannot write %q and %q: %v", name, key, value, err)
			}
			stream := []byte("---\n" + string(text) + "---\n# next\nb: 1\n")
			var kubectls, ours map[string]any
			first, err := utilyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(stream))).Read()
			if err == nil {
				err = yaml.Unmarshal(first, &kubectls)
			}
			if diff := cmp.Diff(want, kubectls); err != nil || diff != "" {
				t.Fatalf("%s writes %q, which kubectl reads differently: %v\n%s", name, text, err, diff)
			}
			documents, err := input.ReadYAML("f", bytes.NewReader(stream))
			if err == nil {
				err = json.Unmarshal(documents[0].JSON, &ours)
			}
			if diff := cmp.Diff(want, ours); err != nil || diff != "" {
				t.Fatalf("%s writes %q, which we read differently: %v\n%s", name, text, err, diff)
			}
		}
	}
}

func TestJSONOutputReadsBackEqual(t *testing.T) {
	for seed := range 2000 {
		want := map[string]any{"value": anyText.Example(seed)}
		text, err := json.Marshal(want)
		if err != nil {
			t.Fatal(err)
		}
		var got map[string]any
		documents, err := input.ReadYAML("f", bytes.NewReader(text))
		if err == nil {
			err = json.Unmarshal(documents[0].JSON, &got)
		}
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Fatalf("%q is read differently: %v\n%s", text, err, diff)
		}
	}
}
