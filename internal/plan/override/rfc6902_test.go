package override

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// appendixA has the examples of RFC 6902, written as YAML. Want is empty where
// the patch must fail. A.13 repeats a key, which is refused when the file is read.
var appendixA = map[string]struct{ document, operations, want string }{
	"A.1":  {"{foo: bar}", "{op: add, path: /baz, value: qux}", "{baz: qux, foo: bar}"},
	"A.2":  {"{foo: [bar, baz]}", "{op: add, path: /foo/1, value: qux}", "{foo: [bar, qux, baz]}"},
	"A.3":  {"{baz: qux, foo: bar}", "{op: remove, path: /baz}", "{foo: bar}"},
	"A.4":  {"{foo: [bar, qux, baz]}", "{op: remove, path: /foo/1}", "{foo: [bar, baz]}"},
	"A.5":  {"{baz: qux, foo: bar}", "{op: replace, path: /baz, value: boo}", "{baz: boo, foo: bar}"},
	"A.6":  {"{foo: {bar: baz, waldo: fred}, qux: {corge: grault}}", "{op: move, from: /foo/waldo, path: /qux/thud}", "{foo: {bar: baz}, qux: {corge: grault, thud: fred}}"},
	"A.7":  {"{foo: [all, grass, cows, eat]}", "{op: move, from: /foo/1, path: /foo/3}", "{foo: [all, cows, eat, grass]}"},
	"A.8":  {"{baz: qux, foo: [a, 2, c]}", "{op: test, path: /baz, value: qux}, {op: test, path: /foo/1, value: 2}", "{baz: qux, foo: [a, 2, c]}"},
	"A.9":  {"{baz: qux}", "{op: test, path: /baz, value: bar}", ""},
	"A.10": {"{foo: bar}", "{op: add, path: /child, value: {grandchild: {}}}", "{foo: bar, child: {grandchild: {}}}"},
	"A.11": {"{foo: bar}", "{op: add, path: /baz, value: qux, xyz: 123}", "{foo: bar, baz: qux}"},
	"A.12": {"{foo: bar}", "{op: add, path: /baz/bat, value: qux}", ""},
	"A.14": {"{/: 9, ~1: 10}", "{op: test, path: /~01, value: 10}", "{/: 9, ~1: 10}"},
	"A.15": {"{/: 9, ~1: 10}", "{op: test, path: /~01, value: '10'}", ""},
	"A.16": {"{foo: [bar]}", "{op: add, path: /foo/-, value: [abc, def]}", "{foo: [bar, [abc, def]]}"},
}

func TestRFC6902Examples(t *testing.T) {
	for name, tc := range appendixA {
		t.Run(name, func(t *testing.T) {
			got, problems := run(t, inProd("{override: {specOverride: ["+tc.operations+"]}}"), tc.document)
			if tc.want == "" {
				if !strings.HasPrefix(problems, "cannot ") {
					t.Errorf("the patch must fail, but gave %v %s", got, problems)
				}
			} else if diff := problems + cmp.Diff(toMap(t, tc.want), got); diff != "" {
				t.Errorf("-want +got:\n%s", diff)
			}
		})
	}
}

func TestMembersThatAnOperationDoesNotDefineAreIgnored(t *testing.T) {
	checkChanges(t, map[string]changeCase{"All": {
		"The RFC says so, even of members that other operations have.", "{a: 1, b: 2}",
		"{specOverride: [{op: remove, path: /a, value: {$patch: delete}, comment: why}, {op: add, path: /c, value: 3, from: 7}, {op: move, from: /b, path: /d, value: 4}]}",
		"{c: 3, d: 2}",
	}})
}
