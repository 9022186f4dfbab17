package fleet

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

func TestExplain(t *testing.T) {
	inventory, err := parse(t, `clusters: [{name: a, labels: {`+v1alpha1.LabelClusterSet+`: prod, region: eu}}, {name: b}]
---
`+aSet+`metadata: {name: prod}
spec: {clusters: [a], clusterSelector: {matchLabels: {region: eu}}}`)
	if err != nil {
		t.Fatal(err)
	}
	cases := map[string]struct {
		cluster, properties string
		builtIn, selected   bool
		want                []string
	}{
		"EveryWay": {"a", "{clusterSets: [prod], clusters: [a]}", false, true, []string{
			`p.clusterSets[0]: it is in set "prod", because it has the label SET=prod, and the ClusterSet object lists it, and it matches the ClusterSet object's selector {region=eu}`,
			"p.clusters[0]: it is listed by name",
		}},
		"NoWay": {"b", "{clusterSets: [prod], clusters: [a]}", false, false, []string{
			`p.clusterSets[0]: it is not in set "prod", because it has no label SET, and the ClusterSet object does not list it, ` +
				"and the ClusterSet object's selector does not match: it needs region=eu and has no label region",
			"p.clusters: it is not listed by name",
		}},
		"Narrowed": {"a", "{clusters: [a], clusterSelector: {matchLabels: {region: us}}}", false, false, []string{
			"p.clusters[0]: it is listed by name", "p.clusterSelector: its labels do not match the selector: it needs region=us and has region=eu",
		}},
		"Excluded": {"a", "{clusterSelector: {matchLabels: {region: eu}}, exclude: [b, a]}", false, false, []string{
			"p.clusterSelector: its labels match the selector region=eu", "p.exclude[1]: it is excluded by name",
		}},
		"Hub":          {Hub, "{clusterSelector: {}}", false, false, []string{"p.clusterSelector: it is the hub, which a selector alone never selects"}},
		"BuiltInHub":   {Hub, "{clusterLabelSelector: {}}", true, true, []string{"p.clusterLabelSelector: the selector is empty, so it matches every cluster"}},
		"BuiltInEmpty": {"a", "{clusters: []}", true, false, []string{"p.clusters: the list of clusters is empty"}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			properties, err := yaml.YAMLToJSON([]byte(tc.properties))
			if err != nil {
				t.Fatal(err)
			}
			read := ParseTopology
			if tc.builtIn {
				read = ParseBuiltInTopology
			}
			topology, problems := read(properties, field.NewPath("p"))
			if len(problems) > 0 {
				t.Fatal(problems)
			}
			cluster, _ := inventory.Fleet().Get(tc.cluster)
			selected, reasons := topology.Explain(inventory.Fleet(), cluster)
			var got []string
			for _, r := range reasons {
				got = append(got, r.Path.String()+": "+strings.ReplaceAll(r.Text, v1alpha1.LabelClusterSet, "SET"))
			}
			if d := cmp.Diff(tc.want, got); d != "" || selected != tc.selected {
				t.Errorf("selected is %v, want %v\n-want +got:\n%s", selected, tc.selected, d)
			}
		})
	}
}
