package explain

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/flotilla-oam/flotilla/internal/delivery/diff"
	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/plan"
	"github.com/flotilla-oam/flotilla/internal/plan/source"
	"github.com/flotilla-oam/flotilla/internal/plan/source/sourcetest"
)

const head = `apiVersion: core.oam.dev/v1beta1
kind: Application
metadata: {name: shop}
spec:
  components:
    - name: pod
      type: k8s-objects
      properties:
        objects:
          - apiVersion: v1
            kind: Pod
            metadata: {labels: {tier: web}}
            spec:
              containers: [{name: a, image: one, args: [u], resources: {}, ports: [{containerPort: 80}, {containerPort: 81, hostPort: 1}]}]
  workflow:
    steps:
      - {name: first, type: clusterset-deploy, properties: {policies: [where]}}
      - {name: second, type: clusterset-deploy, properties: {policies: [where, rules]}}
  policies:
    - {name: where, type: clusterset-topology, properties: {clusters: [a]}}
    - name: rules
      type: clusterset-override
      properties:
        clusterSetOverrides:
          - clusterSelector: {}
            manifestOverrides:
`

// explainWith explains cluster a, with each override on a line of its own.
func explainWith(t *testing.T, overrides ...string) Explanation {
	t.Helper()
	text := head
	for _, o := range overrides {
		text += "              - {resourceIdentifier: {}, override: {" + o + "}}\n"
	}
	documents, err := input.ReadYAML("app.yaml", strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	app, err := source.FindApplication("app.yaml", documents, "default")
	if err != nil {
		t.Fatal(err)
	}
	revision, f := sourcetest.Revision(t, "components: []"), sourcetest.Fleet(t, "clusters: [{name: a}]")
	revision.Spec.Application = *app.Application
	outcomes, problems := plan.AllSteps(t.Context(), revision, f)
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	e, err := Cluster("a", app, f, outcomes)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func TestFields(t *testing.T) {
	const container = "spec.containers[name=a]"
	patch := func(fields string) string {
		return `mergePatch: {spec: {containers: [{name: "${cluster.name}", ` + fields + "}]}}"
	}
	cases := map[string]struct {
		reason    string
		overrides []string
		// want has each field's base value, and then each rule's number and value.
		want []string
	}{
		"SameValue": {
			"Every kind of rule counts when it writes the value already there, but a test does not.",
			[]string{
				"metadataOverride: {labels: {tier: web}}", "mergePatch: {metadata: {labels: {tier: web}}}",
				"specOverride: [{op: replace, path: /metadata/labels/tier, value: web}]", "specOverride: [{op: test, path: /metadata/labels/tier, value: web}]",
			},
			[]string{`metadata.labels.tier "web" 1:"web" 2:"web" 3:"web"`},
		},
		"RemovedTwice": {
			"A second removal wins.", []string{"specOverride: [{op: remove, path: /metadata/labels/tier}]", "metadataOverride: {labels: {tier: null}}"},
			[]string{`metadata.labels.tier "web" 1:null 2:null`},
		},
		"ByName": {
			"An item's name may hold a placeholder, and is no field of its own.",
			[]string{patch("image: one"), "specOverride: [{op: replace, path: /spec/containers/0/image, value: two}]"},
			[]string{container + `.image "one" 1:"one" 2:"two"`},
		},
		"OtherMergeKey": {
			"Only the item that was merged is written.", []string{patch("ports: [{containerPort: 81, hostPort: 1}]")},
			[]string{container + ".ports[1].containerPort 81 1:81", container + ".ports[1].hostPort 1 1:1"},
		},
		"PlainList": {
			"A list of plain values is one field.", []string{"specOverride: [{op: add, path: /spec/containers/0/args/-, value: v}]"},
			[]string{container + `.args ["u"] 1:["u","v"]`},
		},
		"EmptyMap": {
			"A map that gains its first field is not removed.", []string{patch("resources: {limits: {cpu: 1}}")},
			[]string{container + ".resources.limits.cpu null 1:1"},
		},
		"Replaced": {
			"A replacement writes what it has, and removes the rest.",
			[]string{"replaceManifest: {spec: {containers: [{name: a, image: one, resources: {}, ports: [{containerPort: 80}]}]}}"},
			[]string{
				`metadata.labels.tier "web" 1:null`, container + `.args ["u"] 1:null`, container + `.image "one" 1:"one"`,
				container + ".ports[0].containerPort 80 1:80", container + ".ports[1].containerPort 81 1:null", container + ".ports[1].hostPort 1 1:null",
				container + ".resources {} 1:{}",
			},
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			var got []string
			for _, f := range explainWith(t, tc.overrides...).Objects[0].Fields {
				line := f.Path + " " + diff.Text(f.Base)
				for i, w := range f.Writes {
					line += fmt.Sprintf(" %d:%s", w.Line-strings.Count(head, "\n"), diff.Text(w.Value))
					if w.Winner != (i == len(f.Writes)-1) {
						t.Errorf("%s: only the last write wins, but got %+v", f.Path, f.Writes)
					}
				}
				got = append(got, line)
			}
			if d := cmp.Diff(tc.want, got); d != "" {
				t.Errorf("%s\n-want +got:\n%s", tc.reason, d)
			}
		})
	}
}

func TestLaterStepSupersedes(t *testing.T) {
	steps := explainWith(t, "metadataOverride: {name: other}").Steps
	if d := cmp.Diff([][]string{{"pod"}, nil}, [][]string{steps[0].Superseded, steps[1].Superseded}); d != "" {
		t.Errorf("-want +got:\n%s", d)
	}
}
