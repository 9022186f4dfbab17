package fleet

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	velatypes "github.com/oam-dev/kubevela/apis/types"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/input"
)

const aSet = "\n---\napiVersion: flotilla.oam.dev/v1alpha1\nkind: ClusterSet\n"

const inventory = `clusters:
- {name: stage, version: 1.30.2, labels: {cluster.open-cluster-management.io/clusterset: staging, region: eu}}
- {name: eu, labels: {cluster.open-cluster-management.io/clusterset: prod, region: eu}}
- {name: us, labels: {cluster.open-cluster-management.io/clusterset: prod, region: us}}
- {name: bare}` +
	aSet + "metadata: {name: prod}\nspec: {clusters: [eu, gone]}" +
	aSet + "metadata: {name: not-us}\nspec: {clusterSelector: {matchExpressions: [{key: region, operator: NotIn, values: [us]}]}}" +
	aSet + "metadata: {name: admin}\nspec: {clusters: [local]}" +
	aSet + "metadata: {name: vacant}"

func parse(t *testing.T, text string) (Inventory, error) {
	t.Helper()
	documents, err := input.ReadYAML("f", strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return ParseInventory(documents)
}

func testFleet(t *testing.T) Fleet {
	t.Helper()
	inv, err := parse(t, inventory)
	if err != nil {
		t.Fatal(err)
	}
	broken := v1alpha1.ClusterSet{ObjectMeta: metav1.ObjectMeta{Name: "broken"}}
	broken.Spec.ClusterSelector = &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: "a", Operator: "Is"}}}
	return New(inv.Clusters, append(inv.Sets, broken))
}

func TestMembership(t *testing.T) {
	cases := map[string]struct {
		reason string
		want   []string
	}{
		"us":    {"The label is enough.", []string{"prod"}},
		"eu":    {"A cluster may be in several sets, and is in each once.", []string{"not-us", "prod"}},
		"stage": {"A set needs no object.", []string{"not-us", "staging"}},
		"bare":  {"NotIn matches a missing label.", []string{"not-us"}},
		"local": {"The hub joins by name, never by selector.", []string{"admin"}},
	}
	fleet := testFleet(t)
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			cluster, _ := fleet.Get(name)
			if diff := cmp.Diff(tc.want, cluster.Sets); diff != "" {
				t.Errorf("%s\n-want +got:\n%s", tc.reason, diff)
			}
		})
	}
}

func TestInventoryVersions(t *testing.T) {
	for name, want := range map[string]velatypes.ClusterVersion{"stage": {Major: "1", Minor: "30", GitVersion: "v1.30.2"}, "bare": DefaultVersion} {
		if got, _ := testFleet(t).Get(name); got.Version != want {
			t.Errorf("%s has version %v, want %v", name, got.Version, want)
		}
	}
}

type topologyCase struct{ reason, properties, want, problems string }

func checkTopologies(t *testing.T, parse func([]byte, *field.Path) (Topology, input.Problems), cases map[string]topologyCase) {
	fleet := testFleet(t)
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			properties, err := yaml.YAMLToJSON([]byte(tc.properties))
			if err != nil {
				t.Fatal(err)
			}
			var clusters []Cluster
			topology, problems := parse(properties, field.NewPath("p"))
			if len(problems) == 0 {
				clusters, problems = topology.Select(fleet)
			}
			var names []string
			for _, c := range clusters {
				names = append(names, c.Name)
			}
			if diff := cmp.Diff(tc.want, strings.Join(names, " ")) + cmp.Diff(tc.problems, problems.Error()); diff != "" {
				t.Errorf("%s\n-want +got:\n%s", tc.reason, diff)
			}
		})
	}
}

func TestTopology(t *testing.T) {
	checkTopologies(t, ParseTopology, map[string]topologyCase{
		"Union":      {"Sets and clusters add up, each cluster once.", "{clusterSets: [staging, prod], clusters: [eu, local]}", "eu local stage us", ""},
		"Narrowed":   {"The selector narrows named clusters too.", "{clusterSets: [prod], clusters: [bare], clusterSelector: {matchLabels: {region: eu}}}", "eu", ""},
		"Excluded":   {"Exclusion beats naming.", "{clusterSets: [prod], clusters: [us], exclude: [us]}", "eu", ""},
		"Selector":   {"Alone it selects from all but the hub.", "{clusterSelector: {}}", "bare eu stage us", ""},
		"AllowEmpty": {"Sets may be empty or unknown.", "{clusterSets: [vacant, later], allowEmpty: true}", "", ""},
		"Nothing":    {"One of the three is needed.", "{exclude: [us]}", "", "selects nothing; set clusterSets, clusters or clusterSelector (at p)"},
		"NoneLeft":   {"A step that would do nothing is a problem.", "{clusters: [us], exclude: [us]}", "", "selects no cluster; check the selector and exclude, or set allowEmpty (at p)"},
		"EmptySet":   {"The other sets' members are still returned.", "{clusterSets: [staging, vacant]}", "stage", `set "vacant" has no member; add one, or set allowEmpty (at p.clusterSets[1])`},
		"Misspelt":   {"A typo gets a suggestion.", "{clusterSets: [prd]}", "", `set "prd" has no member, and allowEmpty is not set; did you mean "prod"? (at p.clusterSets[0])`},
		"NoCluster":  {"A named cluster must exist.", "{clusters: [stgae], allowEmpty: true}", "", `cluster "stgae" is not registered; did you mean "stage"? (at p.clusters[0])`},
		"BrokenSet": {
			"Unknown members are not the same as none.", "{clusterSets: [broken], allowEmpty: true}", "",
			`ClusterSet "broken" has a bad selector; correct it: "Is" is not a valid label selector operator (at p.clusterSets[0])`,
		},
		"FlatSelector": {
			"KubeVela's form of selector must not select everything.", "{clusterSelector: {region: eu}}", "",
			`unknown field "region"; choose from matchExpressions, matchLabels (at p.clusterSelector.region)`,
		},
		"Namespace": {"It must be a name.", "{clusters: [us], namespace: a.b}", "", `"a.b" is not a namespace name: must not contain dots (at p.namespace)`},
	})
}

func TestBuiltInTopology(t *testing.T) {
	checkTopologies(t, ParseBuiltInTopology, map[string]topologyCase{
		"Default":       {"The default is the hub.", "{namespace: x}", "local", ""},
		"ClustersFirst": {"Clusters beat a selector.", "{clusters: [us], clusterLabelSelector: {region: eu}}", "us", ""},
		"Selector":      {"It is a flat map.", "{clusterLabelSelector: {region: eu}}", "eu stage", ""},
		"OldSelector":   {"The deprecated name works.", "{clusterSelector: {region: us}}", "us", ""},
		"Everything":    {"An empty selector takes the hub too.", "{clusterLabelSelector: {}}", "bare eu local stage us", ""},
		"EmptyList":     {"An empty list is no cluster, not the hub.", "{clusters: []}", "", ""},
		"NoMatch":       {"A selector must match.", "{clusterLabelSelector: {a: b}}", "", "selects no cluster; check the selector and exclude, or set allowEmpty (at p)"},
	})
}

func TestInventoryErrors(t *testing.T) {
	cases := map[string]struct{ reason, text, want string }{
		"Twice":     {"Names are unique across documents.", "clusters: [{name: a}]\n---\nclusters: [{name: a}]", `f:3: "a" is listed twice; keep one (at clusters[0].name)`},
		"NoName":    {"A cluster needs one.", "clusters:\n- labels: {}", `f:2: "" is not a name; use lower-case letters, digits, dots and hyphens (at clusters[0].name)`},
		"Field":     {"An unknown field is an error.", "clusters:\n- name: a\n  lables: {}", `f:3: unknown field "lables"; did you mean "labels"? (at clusters[0].lables)`},
		"Version":   {"It must parse.", "clusters: [{name: a, version: new}]", `f:1: "new" is not a Kubernetes version such as v1.34.3 (at clusters[0].version)`},
		"OtherKind": {"Other objects are refused.", "kind: Clusterset", `f:1: an inventory holds a list of clusters, ClusterSets, definitions and CRDs, not objects of kind "Clusterset" (at kind)`},
		"NoKind":    {"An apiVersion marks an object.", "apiVersion: v1\nspec: {}", `f:1: an inventory holds a list of clusters, ClusterSets, definitions and CRDs, not objects of kind "" (at kind)`},
		"Group":     {"The group is checked.", "apiVersion: v1\nkind: ClusterSet\nmetadata: {name: a}", `f:1: a ClusterSet has apiVersion flotilla.oam.dev/v1alpha1, not "v1" (at apiVersion)`},
		"Operator": {
			"A set's selector is compiled.", aSet + "metadata: {name: a}\nspec: {clusterSelector: {matchExpressions: [{key: a, operator: in}]}}",
			`f:6: "in" is not a valid label selector operator; the operators In and NotIn take values, Exists and DoesNotExist take none (at spec.clusterSelector)`,
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			if _, err := parse(t, tc.text); err == nil || err.Error() != tc.want {
				t.Errorf("%s\nwant %s\n got %v", tc.reason, tc.want, err)
			}
		})
	}
}
