package render

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestParseRendererError(t *testing.T) {
	const workload = "evaluate base template app=a in namespace=default: validation failed for workload c:\n\n"
	cases := map[string]struct {
		reason, text string
		want         complaint
	}{
		"Author": {"The author's words come first.", workload + "User Errors:\n  one\n  two\n\n\nTemplate errors:\n  x: bad", complaint{text: "one; two", byAuthor: true}},
		"Echoes": {
			"Template errors echo those of parameters.",
			workload + "Parameter errors:\n  parameter.p: 2 errors in empty disjunction:\n  parameter.p: bad\n\nTemplate errors:\n  output.p: bad", complaint{text: "parameter.p: bad"},
		},
		"Incomplete": {"A missing value is noted.", "cannot generate manifests from component c:\n\nTemplate errors:\n  a: incomplete value string", complaint{text: "a: incomplete value string", incomplete: true}},
		"Trait":      {"The trait stays named.", "evaluate template trait=hpa app=c: validation failed for trait hpa:\n\nTemplate errors:\n  a: bad", complaint{text: "trait hpa: a: bad"}},
		"Unknown":    {"Other wording is kept, on one line.", "something\n  else", complaint{text: "something; else"}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(tc.want, readComplaint(tc.text), cmp.AllowUnexported(complaint{})); diff != "" {
				t.Errorf("%s\n-want +got:\n%s", tc.reason, diff)
			}
		})
	}
}
