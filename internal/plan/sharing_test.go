package plan_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-oam/flotilla/internal/plan"
	"github.com/flotilla-oam/flotilla/internal/plan/source/sourcetest"
)

func TestOnlyClustersThatLookAlikeShareARendering(t *testing.T) {
	f := sourcetest.Fleet(t, "clusters: [{name: a, version: v1.30.0}, {name: b, version: v1.34.0}, {name: c, version: v1.34.0}]")
	const names, versions = "a b c", "v1.30.0 v1.34.0 v1.34.0"
	cases := map[string]struct {
		reason, template, trait, want string
		renderings                    int
	}{
		"Blind":          {"A template that reads neither the cluster's name nor its version is rendered once.", "_seen: context.appName", "", "shop shop shop", 1},
		"OnlyWords":      {"Text and parameters are not the context.", "parameter: cluster: *\"context.cluster\" | string\n_seen: parameter.cluster", "", "context.cluster context.cluster context.cluster", 1},
		"Selector":       {"A template that reads the cluster's name is rendered for each cluster.", "_seen: context.cluster", "", names, 3},
		"Version":        {"Clusters of one version share.", "_seen: context.clusterVersion.gitVersion", "", versions, 2},
		"Quoted":         {"A selector may be quoted.", `_seen: context."cluster"`, "", names, 3},
		"Index":          {"An index is a selector.", `_seen: context["clusterVersion"]["gitVersion"]`, "", versions, 2},
		"RawIndex":       {"A raw string is a string.", `_seen: context[#"cluster"#]`, "", names, 3},
		"EscapedIndex":   {"An index may use escapes.", `_seen: context["\u0063luster"]`, "", names, 3},
		"ComputedIndex":  {"A computed index could be any field.", "_key: \"cluster\"\n_seen: context[_key]", "", names, 3},
		"Parentheses":    {"Parentheses do not hide a read.", "_seen: (context).cluster", "", names, 3},
		"Reference":      {"A copy of the context has all of it.", "_all: context\n_seen: _all.cluster", "", names, 3},
		"Alias":          {"An alias of the context has all of it.", "C=context: _\n_seen: C.cluster", "", names, 3},
		"QuotedAlias":    {"An alias of a quoted label has all of the context.", "C=\"context\": _\n_seen: C.cluster", "", names, 3},
		"InsideContext":  {"A field of the context sees its siblings.", "\"context\": {cluster: string, mine: cluster}\n_seen: context.mine", "", names, 3},
		"Let":            {"A let clause has all of the context.", "let all = context\n_seen: all.clusterVersion.gitVersion", "", versions, 3},
		"Comprehension":  {"A loop reads every field.", `for key, value in context if key == "cluster" {_seen: value}`, "", names, 3},
		"Condition":      {"A test is a read.", `_seen: [if context.clusterVersion.minor < 34 {"old"}, "new"][0]`, "", "old new new", 2},
		"Trait":          {"Traits count.", `_seen: *"" | string`, "data: seen: context.cluster", names, 3},
		"VersionInTrait": {"A trait may read the version.", `_seen: *"" | string`, "data: seen: context.clusterVersion.gitVersion", versions, 2},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			revision := sourcetest.Revision(t, toEveryCluster("{name: one, type: seer, traits: [{type: extra}]}", ""),
				"seer: {type: \"component\", attributes: workload: type: \"autodetects.core.oam.dev\"}\ntemplate: output: {}",
				"extra: type: \"trait\"\ntemplate: patch: {"+tc.trait+"}")
			// As in a definition written in YAML, whose text no converter has checked or tidied.
			revision.Spec.ComponentDefinitions["seer"].Spec.Schematic.CUE.Template = "_seen: _\n" + tc.template +
				"\noutput: {apiVersion: \"v1\", kind: \"ConfigMap\", data: seen: _seen}"
			outcomes, problems := plan.AllSteps(t.Context(), revision, f)
			if len(problems) > 0 {
				t.Fatal(problems)
			}
			var seen []string
			renderings := map[*unstructured.Unstructured]bool{}
			for _, outcome := range outcomes {
				object := outcome.Parts[0].Objects[0]
				value, _, _ := unstructured.NestedString(object.Final.Object, "data", "seen")
				seen, renderings[object.Rendered] = append(seen, value), true
			}
			if diff := cmp.Diff(tc.want, strings.Join(seen, " ")) + cmp.Diff(tc.renderings, len(renderings)); diff != "" {
				t.Errorf("%s\n-want +got:\n%s", tc.reason, diff)
			}
		})
	}
}
