package override

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestEntries(t *testing.T) {
	// An entry that applies leaves its mark in the object's log.
	item := func(fields, mark string) string {
		return "{" + fields + " override: {specOverride: [{op: add, path: /log/-, value: " + mark + "}]}}"
	}
	entry := func(fields, mark string) string {
		return "{" + fields + ", manifestOverrides: [" + item("", mark) + "]},"
	}
	cases := map[string]struct{ reason, entries, want, problems string }{
		"Matching": {
			reason: "Every matching entry applies in order, and with a set and a selector both must match.",
			entries: entry("clusterSelector: {matchLabels: {region: eu}}", "a") + entry("clusterSetName: staging", "b") + entry("clusterSetName: prod", "c") +
				entry("clusterSetName: prod, clusterSelector: {matchLabels: {region: us}}", "d") + entry("name: fragment", "e"),
			want: "[a c]",
		},
		"Diamond": {
			reason: "What is extended goes first and once, wherever it is written.",
			entries: entry("clusterSetName: prod, extends: [right, left]", "own") + entry("name: left, extends: [base]", "left") +
				entry("name: right, extends: [base]", "right") + entry("name: base", "base"),
			want: "[base right left own]",
		},
		"OtherSet": {
			reason:  "Extending takes an entry's overrides, not its clusters.",
			entries: entry("name: s, clusterSetName: staging", "a") + entry("clusterSetName: prod, extends: [s]", "b"),
			want:    "[a b]",
		},
		"Identifiers": {
			reason: "Each field must match, and the name is the rendered one.",
			entries: inProd("{override: {metadataOverride: {name: renamed}}}," +
				item("resourceIdentifier: {apiVersion: v1, kind: A, name: a, namespace: eu, component: web},", "all") + "," +
				item(`resourceIdentifier: {namespace: "${cluster.labels.region}"},`, "placeholder") + "," +
				item("optional: true, resourceIdentifier: {name: renamed},", "name") + "," +
				item("optional: true, resourceIdentifier: {apiVersion: v2},", "version") + "," +
				item("optional: true, resourceIdentifier: {namespace: us},", "namespace") + "," +
				item("optional: true, resourceIdentifier: {component: db},", "component")),
			want: "[all placeholder]",
		},
		"Excluded": {
			reason:  "An excluded object still counts as a match, and exclusions are inherited.",
			entries: "{name: small, excludeComponents: [web]}," + entry("clusterSetName: prod, extends: [small]", "a"),
			want:    "[]",
		},
		"Cycle": {
			reason: "A cycle is shown once.", entries: "{name: a, extends: [b]}, {name: b, extends: [c]}, {name: c, extends: [a]}",
			want: "[]", problems: "extends forms a cycle: a -> b -> c -> a; remove one link (at [2].extends[0])",
		},
		"Self": {
			reason: "The shortest cycle is one too.", entries: "{name: a, extends: [a]}",
			want: "[]", problems: "extends forms a cycle: a -> a; remove one link (at [0].extends[0])",
		},
		"Problems": {
			reason:  "Entries that match no cluster are checked too.",
			entries: "{name: base}, {name: base}, {extends: [bsae]}, {clusterSetName: other, excludeComponents: [webb]}",
			want:    "[]", problems: `two entries are named "base"; rename one (at [1].name)
applies to no cluster; set clusterSetName or clusterSelector, or give it a name to extend it by (at [2])
the Application has no component "webb"; did you mean "web"? (at [3].excludeComponents[0])
no entry of this policy is named "bsae"; did you mean "base"? (at [2].extends[0])`,
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			got, problems := run(t, tc.entries, "{apiVersion: v1, kind: A, metadata: {name: a, namespace: eu}, log: []}")
			if diff := cmp.Diff(tc.want, fmt.Sprint(got["log"])) + cmp.Diff(tc.problems, problems); diff != "" {
				t.Errorf("%s\n-want +got:\n%s", tc.reason, diff)
			}
		})
	}
}
