package cli

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/flotilla-oam/flotilla/internal/input"
)

// awkwardText is what YAML quotes, folds or sorts in a way of its own.
var awkwardText = rapid.OneOf(
	rapid.StringMatching(`[a-cA-C_./-]{1,3}[0-9]{0,2}`),
	rapid.SampledFrom([]string{"", "no", "~", "1.10", "0x1f", "1:30", "2001-01-01", "<<", "---", "- a", "a: 1", "a #b", " a", "it's", `"`, "\t", "日本語", "😀"}),
	rapid.StringMatching(`[ab]{55,75}( [a-c]{1,6})?`),
	rapid.SampledFrom([]string{"a\nb", "a\n", "a\u2028b", "\u0085", "\x7f", "\xff", strings.Repeat("k", 129)}),
	rapid.StringN(0, 3, -1),
)

func drawJSON(t *rapid.T, depth int) any {
	switch kind := rapid.IntRange(0, 5).Draw(t, "kind"); {
	case kind == 0 && depth > 0:
		return drawJSONObject(t, depth-1)
	case kind == 1 && depth > 0:
		list := make([]any, rapid.IntRange(0, 3).Draw(t, "items"))
		for i := range list {
			list[i] = drawJSON(t, depth-1)
		}
		return list
	case kind == 2:
		return rapid.OneOf(rapid.Int64().AsAny(), rapid.Float64().AsAny(), rapid.Bool().AsAny(), rapid.Just[any](nil)).Draw(t, "scalar")
	}
	return awkwardText.Draw(t, "text")
}

func drawJSONObject(t *rapid.T, depth int) map[string]any {
	object := map[string]any{}
	for range rapid.IntRange(0, 3).Draw(t, "members") {
		object[awkwardText.Draw(t, "key")] = drawJSON(t, depth)
	}
	return object
}

func TestYAMLPrinterAgreesWithTheLibrary(t *testing.T) {
	const examples = 5000
	objects := rapid.Custom(func(t *rapid.T) map[string]any { return drawJSONObject(t, 4) })
	printer, unaided := newYAMLPrinter(), 0
	for seed := range examples {
		object := objects.Example(seed)
		want, wantErr := input.MarshalYAML(object)
		got, err := printer.print(object)
		if diff := cmp.Diff(string(want), string(got)); diff != "" || (err == nil) != (wantErr == nil) {
			t.Fatalf("%#v: got error %v, want %v\n-want +got:\n%s", object, err, wantErr, diff)
		}
		if printer.mapping(object, 0) {
			unaided++
		}
	}
	if unaided < examples/10 {
		t.Errorf("only %d of %d objects were not left to the library, so little was compared", unaided, examples)
	}
}
