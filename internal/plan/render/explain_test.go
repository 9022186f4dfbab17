package render

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestParseRendererError(t *testing.T) {
	const workload = "evaluate base template app=a in namespace=default: validation failed for workload c:\n\n"
	cases := map[string]struct {
		reason, text string
		want         rendererError
	}{
		"Author": {"The author's words come first.", workload + "User Errors:\n  one\n  two\n\n\nTemplate errors:\n  x: bad", rendererError{text: "one; two", byAuthor: true}},
		"Echoes": {
			"Template errors echo those of parameters.",
			workload + "Parameter errors:\n  parameter.p: 2 errors in empty disjunction:\n  parameter.p: bad\n\nTemplate errors:\n  output.p: bad", rendererError{text: "parameter.p: bad"},
		},
		"Incomplete": {"A missing value is noted.", "cannot generate manifests from component c:\n\nTemplate errors:\n  a: incomplete value string", rendererError{text: "a: incomplete value string", incomplete: true}},
		"Trait":      {"The trait stays named.", "evaluate template trait=hpa app=c: validation failed for trait hpa:\n\nTemplate errors:\n  a: bad", rendererError{text: "trait hpa: a: bad"}},
		"Unknown":    {"Other wording is kept, on one line.", "something\n  else", rendererError{text: "something; else"}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(tc.want, parseRendererError(tc.text), cmp.AllowUnexported(rendererError{})); diff != "" {
				t.Errorf("%s\n-want +got:\n%s", tc.reason, diff)
			}
		})
	}
}
