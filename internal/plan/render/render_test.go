package render_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/plan/render"
	"github.com/flotilla-oam/flotilla/internal/plan/source/sourcetest"
)

func prepare(t *testing.T, component string, definitions ...string) (*render.Component, error) {
	t.Helper()
	revision := sourcetest.Revision(t, "components: [{name: c, "+component+"}]", definitions...)
	return render.Prepare(revision, revision.Spec.Application.Spec.Components[0])
}

func mustPrepare(t *testing.T, component string, definitions ...string) *render.Component {
	t.Helper()
	prepared, err := prepare(t, component, definitions...)
	if err != nil {
		t.Fatal(err)
	}
	return prepared
}

// custom defines a component type that renders a ConfigMap with one value.
func custom(value, more string) string {
	return `custom: {type: "component", attributes: workload: type: "autodetects.core.oam.dev"}
template: {
	output: {apiVersion: "v1", kind: "ConfigMap", value: ` + value + `}
	` + more + `
}`
}

func trait(template string) string { return "extra: type: \"trait\"\ntemplate: {\n" + template + "\n}" }

func TestEachClusterSeesItself(t *testing.T) {
	clusters := sourcetest.Fleet(t, "clusters: [{name: a, version: v1.22.0}, {name: b, version: v1.34.0}]")
	cases := map[string]struct {
		reason, value, more, patch, want string
	}{
		"Cluster":  {reason: "A selector is noticed.", value: "context.cluster", want: "a b"},
		"Version":  {reason: "The minor version is a number.", value: "context.clusterVersion.minor", want: "22 34"},
		"Index":    {reason: "An index is noticed.", value: `context["cluster"]`, want: "a b"},
		"Computed": {reason: "A computed index could be anything.", value: `context["clus"+"ter"]`, want: "a b"},
		"Aliased":  {reason: "A use of the whole context could read anything.", value: "_all.clusterVersion.gitVersion", more: "_all: context", want: "v1.22.0 v1.34.0"},
		"InText":   {reason: "Interpolation is looked into.", value: `"on-\(context.cluster)"`, want: "on-a on-b"},
		"InTrait":  {reason: "Traits count.", value: `*"" | string`, patch: "value: context.cluster", want: "a b"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			component := mustPrepare(t, "type: custom, traits: [{type: extra}]", custom(tc.value, tc.more), trait("patch: {"+tc.patch+"}"))
			var got []string
			for _, cluster := range []string{"a", "b"} {
				target, _ := clusters.Get(cluster)
				objects, err := component.Render(t.Context(), target, "")
				if err != nil {
					t.Fatal(err)
				}
				got = append(got, fmt.Sprint(objects[0].Object["value"]))
			}
			if diff := cmp.Diff(tc.want, strings.Join(got, " ")); diff != "" {
				t.Errorf("%s\n-want +got:\n%s", tc.reason, diff)
			}
		})
	}
}

func TestRenderingReachesNoNetwork(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		_, _ = fmt.Fprint(w, "{}")
	}))
	defer server.Close()
	request := fmt.Sprintf(`{method: "GET", url: %q, request: {body: "", header: {}, trailer: {}}}`, server.URL)

	// Neither call shows in the template's imports or labels, so both are rendered.
	cases := map[string]struct{ reason, component, trait, want string }{
		"InlineProvider": {"A provider needs no import.", `call: {#provider: "http", #do: "do", $params: ` + request + `}`, "patch: {}", "provider http not found"},
		"Processing":     {"A trait's processing field does not use the compiler.", "", `("process" + "ing"): http: ` + request, "rendering cannot reach the network"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			component := mustPrepare(t, "type: custom, traits: [{type: extra}]", custom("1", tc.component), trait(tc.trait))
			_, err := component.Render(t.Context(), fleet.Cluster{}, "")
			if err == nil || !strings.Contains(err.Error(), tc.want) || requests.Load() > 0 {
				t.Errorf("%s\nwant %q and no request, got %v and %d", tc.reason, tc.want, err, requests.Load())
			}
		})
	}
}

func TestOpaque(t *testing.T) {
	cases := map[string]struct{ reason, component, want string }{
		"Plain":      {"CUE's own library is no provider.", "type: webservice", ""},
		"Helm":       {"It needs its chart.", "type: helmchart, properties: {chart: {source: 'oci://example.com/web'}}", "its chart has not been fetched"},
		"Inputs":     {"They come from the workflow.", "type: webservice, inputs: [{from: a, parameterKey: image}]", "it has inputs, whose values are known only while it is deployed"},
		"References": {"Its objects are on the hub.", "type: ref-objects", "it copies objects from the hub, which were not read"},
		"Late":       {"It reads nothing that is live.", "type: webservice, traits: [{type: expose}]", ""},
		"Processing": {"A trait's request counts.", "type: webservice, traits: [{type: extra}]", "its definition calls the provider processing.http"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(tc.want, mustPrepare(t, tc.component, trait("processing: http: {}")).Opaque); diff != "" {
				t.Errorf("%s\n-want +got:\n%s", tc.reason, diff)
			}
		})
	}
}

func TestAPostDispatchTraitThatReadsTheWorkloadIsOpaque(t *testing.T) {
	late := strings.Replace(trait("outputs: note: data: ready: context.output.status.readyReplicas"), `type: "trait"`, `{type: "trait", attributes: stage: "PostDispatch"}`, 1)
	c := mustPrepare(t, "type: webservice, traits: [{type: extra}]", late)
	if want := "its trait extra is rendered from the live workload"; c.Opaque != want || !c.HasPostDispatchTrait() {
		t.Errorf("got %q and %v, want %q and a PostDispatch trait", c.Opaque, c.HasPostDispatchTrait(), want)
	}
}

func TestProblems(t *testing.T) {
	strict := custom("parameter.image", `errs: [if parameter.port == 22 {"port 22 is taken"}]
	parameter: close({
		image: string
		port: *80 | int & <65536
		mode: *"Fast" | "Safe"
		env?: [string]: string
		mounts?: [...close({path: string})]
	})`)
	const web = "type: webservice, properties: {image: i}, "
	cases := map[string]struct{ reason, component, want string }{
		"Unknown":  {"The nearest parameter is named.", "type: custom, properties: {image: i, prot: 1}", `unknown field "prot"; did you mean "port"? (at c.properties.prot)`},
		"Nested":   {"At any depth.", "type: custom, properties: {image: i, mounts: [{path: a, pth: b}]}", `unknown field "pth"; did you mean "path"? (at c.properties.mounts[0].pth)`},
		"Missing":  {"There may be no properties at all.", "type: custom", `"image" is required; set it (at c.properties.image)`},
		"Null":     {"A key with nothing after it.", "type: custom, properties: {image: null}", `"image" has no value; give it one, or remove it (at c.properties.image)`},
		"Type":     {"A disjunction is one problem.", "type: custom, properties: {image: i, port: '80'}", `expected a whole number, found the string "80" (at c.properties.port)`},
		"Bound":    {"The bound is named, not the default.", "type: custom, properties: {image: i, port: 70000}", "invalid value 70000 (out of bound <65536) (at c.properties.port)"},
		"Choice":   {"The default is a choice too.", "type: custom, properties: {image: i, mode: fast}", `"fast" is not valid here; did you mean "Fast"? (at c.properties.mode)`},
		"Author":   {"A definition's own errors are passed on.", "type: custom, properties: {image: i, port: 22}", "port 22 is taken (at c)"},
		"NoMap":    {"Properties are a map.", "type: custom, properties: [a]", "expected a map, found a list (at c.properties)"},
		"NoType":   {"A typo in the type gets a suggestion.", "type: webservise", `no definition of component type "webservise"; did you mean "webservice"? (at c.type)`},
		"NoTrait":  {"A typo in a trait's type gets a suggestion.", web + "traits: [{type: scalr}]", `no definition of trait type "scalr"; did you mean "scaler"? (at c.traits[0].type)`},
		"InTrait":  {"A trait has its own properties.", web + "traits: [{type: scaler}, {type: sidecar, properties: {name: s}}]", `"image" is required; set it (at c.traits[1].properties.image)`},
		"NotTrait": {"KubeVela blames the trait for this.", "type: webservice, traits: [{type: scaler}]", `"image" is required; set it (at c.properties.image)`},
		"Template": {"Other errors lose only their preamble.", "type: k8s-objects, properties: {objects: [{}]}", "Object 'Kind' is missing in '{}' (at c)"},
		"Keys": {
			"A key is not hidden by one that starts the same.", "type: custom, properties: {image: i, env: {a: [], a.b: []}}",
			"expected a string, found a list (at c.properties.env.a)\nexpected a string, found a list (at c.properties.env.a.b)",
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			component, err := prepare(t, tc.component, strict)
			if err == nil {
				_, err = component.Render(t.Context(), fleet.Cluster{}, "")
			}
			got := strings.ReplaceAll(render.Problems(err, "c", field.NewPath("c")).Error(), `component "c": `, "")
			if diff := cmp.Diff(tc.want, got); diff != "" {
				t.Errorf("%s\n-want +got:\n%s", tc.reason, diff)
			}
		})
	}
}
