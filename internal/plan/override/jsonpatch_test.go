package override

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestJSONPatch(t *testing.T) {
	patched := func(reason, document, operations, want string) changeCase {
		return changeCase{reason, document, "{specOverride: [" + operations + "]}", want}
	}
	checkChanges(t, map[string]changeCase{
		"Add":      patched("Add inserts, appends and overwrites.", "{l: [a], k: 1}", "{op: add, path: /l/0, value: b}, {op: add, path: /l/2, value: c}, {op: add, path: /l/-, value: d}, {op: add, path: /k, value: 2}", "{l: [b, a, c, d], k: 2}"),
		"Escapes":  patched("~01 is ~1, not a slash.", "{a/b: 1, ~1: 2, m~n: 3}", "{op: remove, path: /a~1b}, {op: remove, path: /~01}", "{m~n: 3}"),
		"Null":     patched("Null is a value.", "{a: 1}", "{op: replace, path: /a, value: null}, {op: test, path: /a, value: null}, {op: copy, from: /a, path: /b}, {op: replace, path: /a, value: [null]}, {op: test, path: /a, value: [null]}", "{a: [null], b: null}"),
		"Move":     patched("The target is counted once the source has gone.", "{l: [a, b, c]}", "{op: move, from: /l/0, path: /l/2}, {op: move, from: /l, path: /l}", "{l: [b, c, a]}"),
		"Copy":     patched("A copy is independent.", "{a: {x: 1}}", "{op: copy, from: /a, path: /b}, {op: add, path: /b/x, value: 2}", "{a: {x: 1}, b: {x: 2}}"),
		"Test":     patched("Key order and the spelling of numbers do not matter.", "{a: {x: 1, z: '<&>'}}", "{op: test, path: /a, value: {z: '<&>', x: 1.0}}", "{a: {x: 1, z: '<&>'}}"),
		"Root":     patched("The empty pointer is the object.", "{a: {b: 1}}", "{op: replace, path: '', value: {c: {d: 1}}}, {op: copy, from: /c, path: ''}", "{d: 1}"),
		"EmptyKey": patched("A key may be empty.", "{'': {'': 1}}", "{op: test, path: //, value: 1}, {op: add, path: //a, value: 2}, {op: copy, from: /, path: /b}", "{'': {'': 1, a: 2}, b: {'': 1, a: 2}}"),
		"Numbers":  patched("Untouched numbers stay exact.", "{a: 9007199254740993, f: 0.1}", "{op: add, path: /b, value: 9007199254740995}", "{a: 9007199254740993, f: 0.1, b: 9007199254740995}"),
	})
}

func TestJSONPatchRefusals(t *testing.T) {
	const noItem = `; count from 0, or add at /- to append`
	cases := map[string]struct{ reason, operation, want string }{
		"NoParent":    {"Add creates no parents.", "{op: add, path: /sepc/a, value: 1}", `cannot add /sepc/a: the object has no field "sepc"; did you mean "spec"?`},
		"NoTarget":    {"Replace needs an existing target.", "{op: replace, path: /spec/other, value: 1}", `cannot replace /spec/other: /spec has no field "other"; choose from l`},
		"Negative":    {"The RFC has no negative index.", "{op: remove, path: /spec/l/-1}", `cannot remove /spec/l/-1: /spec/l is a list of 2, which has no item "-1"` + noItem},
		"LeadingZero": {"The RFC allows no leading zeros.", "{op: remove, path: /spec/l/01}", `cannot remove /spec/l/01: /spec/l is a list of 2, which has no item "01"` + noItem},
		"PastEnd":     {"Add leaves no gap.", "{op: add, path: /spec/l/3, value: 1}", `cannot add /spec/l/3: /spec/l is a list of 2, which has no item "3"` + noItem},
		"Scalar":      {"A scalar has no members.", "{op: add, path: /spec/l/0/a, value: 1}", "cannot add /spec/l/0/a: /spec/l/0 is neither a map nor a list"},
		"TestFails":   {"Types matter.", "{op: test, path: /spec/l/0, value: '1'}", "cannot test /spec/l/0: the object has another value there"},
		"TestNull":    {"A null in a list is compared like any value.", "{op: test, path: /spec/l, value: [1, null]}", "cannot test /spec/l: the object has another value there"},
		"TestMissing": {"Missing is not null.", "{op: test, path: /spec/other, value: null}", `cannot test /spec/other: /spec has no field "other"; choose from l`},
		"IntoItself":  {"A move cannot nest.", "{op: move, from: /spec, path: /spec/a}", "cannot move /spec/a: /spec cannot move into itself"},
		"NoObject":    {"The result is an object.", "{op: replace, path: '', value: [1]}", "cannot replace : the result would not be an object"},
		"NoValue":     {"A missing value is not null.", "{op: add, path: /a}", `add needs the field "value"`},
		"Misspelled":  {"Ignoring the member would hide the typo.", "{op: add, path: /a, vaule: 1}", `unknown field "vaule"; did you mean "value"?`},
		"NoOp":        {"Nothing says what to do.", "{path: /a, comment: x}", `an operation needs the field "op"`},
		"Dots":        {"A path is a pointer.", "{op: remove, path: spec.l}", "spec.l is not a JSON pointer; write it like /spec/replicas, with ~1 for a / and ~0 for a ~ inside a key"},
		"Operation":   {"A typo gets a suggestion.", "{op: repalce, path: /a}", `unknown operation "repalce"; did you mean "replace"?`},
		"Growth": {
			"Doubling is stopped.", "{op: add, path: /spec/l/-, value: " + strings.Repeat("x", 1<<19) + "}" + strings.Repeat(", {op: copy, from: /spec/l, path: /spec/l/-}", 30),
			"cannot copy /spec/l/-: the object would exceed the limit of 1536 KiB",
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			_, problems := run(t, inProd("{override: {specOverride: ["+tc.operation+"]}}"), "spec: {l: [1, 2]}")
			got, _, _ := strings.Cut(problems, " (at override.specOverride[")
			if diff := cmp.Diff(tc.want, got); diff != "" {
				t.Errorf("%s\n-want +got:\n%s", tc.reason, diff)
			}
		})
	}
}
