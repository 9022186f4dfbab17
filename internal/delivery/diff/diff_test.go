package diff

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"
)

// stateOf reads a map from clusters to lists of objects.
func stateOf(t *testing.T, text string) State {
	t.Helper()
	var clusters map[string][]map[string]any
	data, err := yaml.YAMLToJSON([]byte(text))
	if err == nil {
		err = kjson.Unmarshal(data, &clusters)
	}
	if err != nil {
		t.Fatal(err)
	}
	state := State{}
	for name, objects := range clusters {
		state[name] = nil
		for _, object := range objects {
			state[name] = append(state[name], objectItem(object, false))
		}
	}
	return state
}

func lines(report Report) []string {
	var all []string
	for _, g := range report.Groups {
		all = append(all, fmt.Sprintf("%s %s", g.Action, strings.Join(g.Clusters, " ")))
		for _, o := range g.Objects {
			if o.Action != Changed {
				all = append(all, fmt.Sprintf("%s %s", o.Action, Text(o.Manifest)))
			}
			for _, f := range o.Fields {
				all = append(all, fmt.Sprintf("%s %s %s %s", f.Action, f.Path, Text(f.Old), Text(f.New)))
			}
		}
	}
	return all
}

func TestCompare(t *testing.T) {
	cases := map[string]struct {
		reason, before, after string
		want                  []string
	}{
		"Same": {"A top-level null is an absent field.", "a: [{n1: 1, status: null}]", "a: [{n1: 1}]", nil},
		"Fields": {
			"Types and every digit count, and odd keys are quoted.",
			"a: [{big: 9007199254740992, port: 80, m: {x.y/z: 1}}]", "a: [{big: 9007199254740993, port: '80', m: {}, new: false}]",
			[]string{"changed a", "changed big 9007199254740992 9007199254740993", `removed m["x.y/z"] 1 null`, "added new null false", `changed port 80 "80"`},
		},
		"NamedItems": {
			"An item put in front does not shift the others.",
			"a: [{env: [{name: A, v: 1}, {name: B}]}]", "a: [{env: [{name: C}, {name: A, v: 2}]}]",
			[]string{"changed a", `removed env[name=B] {"name":"B"} null`, `added env[name=C] null {"name":"C"}`, "changed env[name=A].v 1 2"},
		},
		"Order": {
			"A new order is a change.", "a: [{env: [{name: A}, {name: B}]}]", "a: [{env: [{name: B}, {name: A}]}]",
			[]string{"changed a", `reordered env ["A","B"] ["B","A"]`},
		},
		"OtherLists": {
			"Items that share a name go by position, and plain values as a whole.",
			"a: [{args: [u], m: [{name: A, p: 1}]}]", "a: [{args: [u, v], m: [{name: A, p: 1}, {name: A, p: 2}]}]",
			[]string{"changed a", `changed args ["u"] ["u","v"]`, `added m[1] null {"name":"A","p":2}`},
		},
		"Clusters": {
			"Added and removed clusters come first, even with no objects.", "{a: [{v: 1}], b: [{v: 1}], c: [], d: []}", "{a: [{v: 2}], b: [{v: 2}], d: [], e: []}",
			[]string{"added e", "removed c", "changed a b", "changed v 1 2"},
		},
		"Version": {
			"Another version of a group is the same object.", "a: [{apiVersion: g/v1}]", "a: [{apiVersion: g/v2}]",
			[]string{"changed a", `changed apiVersion "g/v1" "g/v2"`},
		},
		"OwnName": {
			"A change that differs only by the cluster's name, as a word, is one change.",
			"{prod: [{}], test: [{}], far: [{}]}", "{prod: [{v: prod.production}], test: [{v: test.production}], far: [{v: far.away}]}",
			[]string{"changed far", `added v null "far.away"`, "changed prod test", `added v null "${cluster.name}.production"`},
		},
		"LiteralPlaceholder": {
			"The placeholder as text is not the name.", "{a: [{}], b: [{}]}", "{a: [{v: a}], b: [{v: '${cluster.name}'}]}",
			[]string{"changed a", `added v null "a"`, "changed b", `added v null "${cluster.name}"`},
		},
		"Secrets": {
			"Masked values still show as changed, and different ones are different changes.",
			"{a: [{kind: Secret, data: {k: one, same: s}}], b: [{kind: Secret, data: {k: one}}]}",
			"{a: [{kind: Secret, data: {k: two, same: s}}], b: [{kind: Secret, data: {k: six}}]}",
			[]string{"changed a", `changed data.k "(masked)" "(masked)"`, "changed b", `changed data.k "(masked)" "(masked)"`},
		},
		"WholeSecrets": {
			"Added and removed Secrets are masked.", "a: [{kind: Secret, data: {k: one}}]", "b: [{kind: Secret, stringData: {k: one}}]",
			[]string{"added b", `added {"kind":"Secret","stringData":{"k":"(masked)"}}`, "removed a", `removed {"data":{"k":"(masked)"},"kind":"Secret"}`},
		},
		"InnerSecret": {
			"So is one inside a component's properties.", "a: [{o: [{kind: Secret}]}]", "a: [{o: [{kind: Secret, data: {k: one}}]}]",
			[]string{"changed a", `added o[0].data null {"k":"(masked)"}`},
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			if d := cmp.Diff(tc.want, lines(Compare(stateOf(t, tc.before), stateOf(t, tc.after)))); d != "" {
				t.Errorf("%s\n-want +got:\n%s", tc.reason, d)
			}
		})
	}
}
