package input

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestGrouped(t *testing.T) {
	on := func(message string, clusters ...string) Problem {
		return Problem{Path: "spec", Message: message, Clusters: clusters}
	}
	cases := map[string]struct {
		reason string
		list   Problems
		want   string
	}{
		"OneProblem":   {"Clusters are merged, sorted and named once.", Problems{on("x", "b"), on("x", "a"), on("x", "b")}, "clusters a, b: x (at spec)"},
		"ManyClusters": {"A large fleet makes no long message.", Problems{on("x", "a", "b", "c"), on("x", "d", "e")}, "clusters a, b, c and 2 more: x (at spec)"},
		"TwoProblems":  {"They keep the order they were found in.", Problems{on("y", "a"), on("x"), on("y", "b")}, "clusters a, b: y (at spec)\nx (at spec)"},
		"OtherObjects": {
			"The whole scope tells problems apart, and is shown.",
			Problems{{Path: "p", Message: "x", Policy: "pol", Set: "s", Clusters: []string{"a"}, Object: "Job j"}, {Path: "p", Message: "x", Object: "Job k"}},
			"policy \"pol\", set \"s\", cluster a, Job j: x (at p)\nJob k: x (at p)",
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			before := tc.list.Error()
			if diff := cmp.Diff(tc.want, tc.list.Grouped().Error()); diff != "" {
				t.Errorf("%s\n-want +got:\n%s", tc.reason, diff)
			}
			if after := tc.list.Error(); after != before {
				t.Errorf("Grouped changed its list to %s", after)
			}
		})
	}
}

func TestSuggest(t *testing.T) {
	cases := map[string]struct {
		reason, word string
		valid        []string
		want         string
	}{
		"Typo":    {"Swapped letters are a typo.", "prot", []string{"image", "port"}, `; did you mean "port"?`},
		"Case":    {"Case costs nothing.", "SERVICE", []string{"Service"}, `; did you mean "Service"?`},
		"Far":     {"With no near word, all are listed once.", "elephant", []string{"b", "a", "b"}, "; choose from a, b"},
		"Many":    {"A long list is cut.", "elephant", []string{"1", "2", "3", "4", "5", "6", "7", "8", "9"}, "; choose from 1, 2, 3 and 6 more"},
		"Nothing": {"With no valid word there is no advice.", "x", nil, ""},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(tc.want, Suggest(tc.word, tc.valid)); diff != "" {
				t.Errorf("%s\n-want +got:\n%s", tc.reason, diff)
			}
		})
	}
}
