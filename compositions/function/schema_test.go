package main

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func testSchemas(t *testing.T) schemas {
	t.Helper()
	known, err := loadSchemas("testdata")
	if err != nil {
		t.Fatal(err)
	}
	return known
}

func TestValuesAreCheckedAgainstTheSchema(t *testing.T) {
	for name, c := range map[string]struct{ version, values, want string }{
		"None":          {"0.36.1", `null`, ""},
		"Partial":       {"0.36.1", `{"logging": {"encoding": "json"}}`, ""},
		"Null":          {"0.36.1", `{"logging": {"encoding": null}}`, ""},
		"Typo":          {"0.36.2", `{"logging": {"encodng": "json"}}`, "values.logging.encodng: vCluster 0.36.2 has no such value; correct or remove it"},
		"Type":          {"0.36.1", `{"logging": {"encoding": 1}}`, "values.logging.encoding: got number, want string"},
		"LeftToHelm":    {"0.37.0", `{"logging": {"encodng": "json"}}`, ""},
		"SecondLine":    {"0.37.0", `{"logging": {"encoding": "a\n---"}}`, `values.logging.encoding: "a\n---" has a line break; write it on one line`},
		"InAKeyOfAList": {"0.36.1", `{"controlPlane": {"x": [{"a\u2028b": 1}]}}`, `values.controlPlane.x[0]: "a\u2028b" has a line break; write it on one line`},
		"Document":      {"0.36.1", `{"experimental": {"deploy": {"vcluster": {"manifests": "a\nb"}}}}`, ""},
	} {
		t.Run(name, func(t *testing.T) {
			var got string
			if err := testSchemas(t).check(c.version, decode[tree](t, c.values)); err != nil {
				got = err.Error()
			}
			if diff := cmp.Diff(c.want, got); diff != "" {
				t.Errorf("-want +got:\n%s", diff)
			}
		})
	}
}
