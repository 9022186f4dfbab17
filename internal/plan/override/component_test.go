package override_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/plan/override"
)

// varied applies one componentOverrides item to a component, and returns the result and the problems. Both arguments
// are YAML maps without their braces.
func varied(t *testing.T, component, item string) (override.Component, string) {
	t.Helper()
	properties, err := yaml.YAMLToJSON([]byte("clusterSetOverrides: [{clusterSelector: {}, componentOverrides: [{component: api, " + item + "}]}]"))
	if err != nil {
		t.Fatal(err)
	}
	policy, problems := override.Parse("p", properties, field.NewPath("p"), []string{"api"})
	if len(problems) > 0 {
		return override.Component{}, problems.Error()
	}
	cluster := fleet.Cluster{Name: "one", Labels: map[string]string{
		"n": "-7", "big": "9007199254740993", "huge": "99999999999999999999", "half": "0.5", "on": "true", "word": "1e3", "empty": "", "nested": "${cluster.name}",
	}}
	written := componentOf(t, component)
	variation, problems := override.For(cluster, []override.Policy{policy}).Vary("api", written)
	if !reflect.DeepEqual(written, componentOf(t, component)) {
		t.Errorf("the component as written has changed to %v", written)
	}
	return variation.Result(), problems.Error()
}

func componentOf(t *testing.T, text string) override.Component {
	t.Helper()
	var spec common.ApplicationComponent
	data, err := yaml.YAMLToJSON([]byte("{" + text + "}"))
	if err == nil {
		err = json.Unmarshal(data, &spec)
	}
	if err != nil {
		t.Fatal(err)
	}
	c := override.ComponentOf(spec)
	c.Chart = spec.Type == "helmchart"
	return c
}

type componentCase struct{ component, item, want, problem string }

func checkComponents(t *testing.T, cases map[string]componentCase) {
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			result, problems := varied(t, tc.component, tc.item)
			if tc.problem != "" || problems != "" {
				if tc.problem == "" || !strings.Contains(problems, tc.problem) {
					t.Errorf("want the problem %q, got %q", tc.problem, problems)
				}
				return
			}
			got, _ := json.Marshal(result.In(common.ApplicationComponent{}))
			want, _ := json.Marshal(componentOf(t, tc.want).In(common.ApplicationComponent{}))
			if string(got) != string(want) {
				t.Errorf("want %s\ngot  %s", want, got)
			}
		})
	}
}

func TestMergingComponents(t *testing.T) {
	const (
		env      = "properties: {env: [{name: B, value: b}, {name: A, value: a}]}"
		twice    = "properties: {mounts: [{name: v, path: /a}, {name: v, path: /b}]}"
		sidecars = "traits: [{type: sidecar, properties: {name: a}}, {type: scaler}, {type: sidecar, properties: {name: b}}]"
	)
	checkComponents(t, map[string]componentCase{
		"Maps":              {"properties: {a: {b: 1, c: 2}, d: 3}", "properties: {a: {b: null, e: {f: null, g: 4}}, d: {h: 5}}", "properties: {a: {c: 2, e: {g: 4}}, d: {h: 5}}", ""},
		"NoProperties":      {"", "properties: {a: 1}", "properties: {a: 1}", ""},
		"PlainList":         {"properties: {args: [a, b], ports: [{port: 1}]}", "properties: {args: [c], ports: [{port: 2, name: web}]}", "properties: {args: [c], ports: [{port: 2, name: web}]}", ""},
		"EmptyList":         {env, "properties: {env: []}", "properties: {env: []}", ""},
		"NamedList":         {env, "properties: {env: [{name: C, value: c, gone: null}, {name: B, value: x}]}", "properties: {env: [{name: B, value: x}, {name: A, value: a}, {name: C, value: c}]}", ""},
		"SomeNamed":         {"properties: {ports: [{port: 1}, {name: b, port: 2}]}", "properties: {ports: [{name: b, port: 3}]}", "properties: {ports: [{port: 1}, {name: b, port: 3}]}", ""},
		"ValueFrom":         {env, "properties: {env: [{name: B, valueFrom: {a: b}}]}", "properties: {env: [{name: B, valueFrom: {a: b}}, {name: A, value: a}]}", ""},
		"RemovedItem":       {env, "properties: {env: [{name: B, $patch: delete}, {name: Z, $patch: delete}]}", "properties: {env: [{name: A, value: a}]}", ""},
		"RemovedFromNoList": {"properties: {a: 1}", "properties: {env: [{name: B, $patch: delete}], args: []}", "properties: {a: 1, args: []}", ""},
		"RemovedFromValues": {"type: helmchart, properties: {values: {env: [{name: B}]}}", "properties: {values: {env: [{name: B, $patch: delete}]}}", "properties: {values: {env: []}}", ""},
		"RemovedFromChart":  {"type: helmchart", "properties: {values: {env: [{name: B, $patch: delete}]}}", "", "cannot be removed from a chart's default"},
		"RepeatedName":      {twice, "properties: {mounts: [{name: v, path: /c}]}", "", `several items are named "v"`},
		"RepeatedNameAnew":  {twice, "properties: {mounts: [{name: v, $patch: delete}, {name: v, path: /c}, {name: v, path: /d}]}", "properties: {mounts: [{name: v, path: /c}, {name: v, path: /d}]}", ""},
		"OtherDirective":    {env, "properties: {env: [{name: B, $patch: replace}]}", "", "$patch can only be delete"},
		"DirectiveInMap":    {env, "properties: {labels: {name: a, $patch: delete}}", "", "$patch can only be delete"},
		"ChartDefault":      {"type: helmchart, properties: {values: {a: {b: 1}}}", "properties: {values: {a: {b: null, c: null}}, options: null}", "properties: {values: {a: {c: null}}}", ""},
		"Traits":            {"traits: [{type: a@v1, properties: {x1: 1}}, {type: b}]", "traits: [{type: c}, {type: b, disable: true}, {type: a, properties: {x2: 2}}]", "traits: [{type: a@v1, properties: {x1: 1, x2: 2}}, {type: c}]", ""},
		"OtherVersion":      {"traits: [{type: a}]", "traits: [{type: a@v2}]", "", "one version of a definition"},
		"WhichTrait":        {sidecars, "traits: [{type: sidecar, properties: {image: x}}]", "", "the component has 2 traits of type sidecar"},
		"TraitsInOrder":     {sidecars, "traits: [{type: sidecar, disable: true}, {type: sidecar, properties: {image: x}}, {type: sidecar}]", "traits: [{type: scaler}, {type: sidecar, properties: {name: b, image: x}}, {type: sidecar}]", ""},
		"AllOfAType":        {sidecars, "traits: [{type: sidecar, disable: true}]", "traits: [{type: scaler}]", ""},
		"DisabledAndSet":    {sidecars, "traits: [{type: scaler, disable: true, properties: {a: 1}}]", "", "its properties would be ignored"},
		"Nothing":           {env, "properties: {}", "", "changes nothing"},
		"PlaceholderAsAKey": {env, `properties: {labels: {"${cluster.name}": a}}`, "", "not in keys"},
	})
}

func TestTypedPlaceholders(t *testing.T) {
	cases := map[string]componentCase{}
	for written, want := range map[string]string{
		`${cluster.labels.n | number}`:                       "-7",
		`${cluster.labels.big|number}`:                       "9007199254740993",
		`${cluster.labels.half | number}`:                    "0.5",
		`${cluster.labels.on | bool}`:                        "true",
		`${cluster.labels.on}`:                               `"true"`,
		`${cluster.labels.none | default "2" | number}`:      "2",
		`${cluster.labels.n | default "2" | number}`:         "-7",
		`${cluster.labels.none | default "false" | bool}`:    "false",
		`a ${cluster.labels.none | default "} | \"b"} c`:     `'a } | "b c'`,
		`${cluster.labels.empty | default "x"}`:              `""`,
		`${cluster.labels.nested}`:                           `"${cluster.name}"`,
		`$${cluster.labels.n | number}`:                      `"${cluster.labels.n | number}"`,
		`${cluster.labels.none | default "${cluster.name}"}`: `"${cluster.name}"`,
	} {
		cases[written] = componentCase{item: "properties: {a: '" + written + "'}", want: "properties: {a: " + want + "}"}
	}
	for written, problem := range map[string]string{
		`${cluster.labels.word | number}`:              `"1e3" is not a number`,
		`${cluster.labels.huge | number}`:              "too large",
		`${cluster.labels.n | bool}`:                   "neither true nor false",
		`${cluster.labels.none | number}`:              `has no label "none"`,
		`${cluster.labels.n | default "x" | number}`:   "correct the default",
		`${cluster.labels.n | number | default "1"}`:   "is not a placeholder",
		`${cluster.labels.n | int}`:                    "is not a placeholder",
		`${cluster.labels.n | number}Gi`:               "remove | number",
		`${cluster.labels.n | number}${cluster.name}`:  "remove | number",
		`${cluster.nmae and the rest of some password`: ": ${cluster.nmae is not a placeholder",
	} {
		cases[written] = componentCase{item: "properties: {a: '" + written + "'}", problem: problem}
	}
	checkComponents(t, cases)
}
