package ocm

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	velav1alpha1 "github.com/oam-dev/kubevela/apis/core.oam.dev/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-oam/flotilla/internal/input"
)

func convert(t *testing.T, text string) (Application, string, error) {
	t.Helper()
	documents, err := input.ReadYAML("f", strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	app, warnings, err := Import("f", documents)
	return app, warnings.Error(), err
}

func TestNoMoreClustersAreSelectedThanByTheOriginal(t *testing.T) {
	placement := func(spec string) string {
		return "\n---\n{kind: Placement, metadata: {name: p, namespace: team}, spec: {" + spec + "}}"
	}
	binding := func(namespace, set string) string {
		return fmt.Sprintf("\n---\n{kind: ManagedClusterSetBinding, metadata: {name: %[2]s, namespace: %[1]s}, spec: {clusterSet: %[2]s}}", namespace, set)
	}
	decision := func(of, cluster string) string {
		return fmt.Sprintf("\n---\n{kind: PlacementDecision, metadata: {labels: {%s: %s}}, status: {decisions: [{clusterName: %s, reason: ''}]}}", labelPlacement, of, cluster)
	}
	cluster := func(name, taint string) string {
		return fmt.Sprintf("\n---\n{kind: ManagedCluster, metadata: {name: %s}, spec: {hubAcceptsClient: true, taints: [{%s}]}}", name, taint)
	}
	selecting := func(selector string) string {
		return placement("clusterSets: [east], predicates: [{requiredClusterSelector: {" + selector + "}}]")
	}
	const east = `{"clusterSets":["east"],"allowEmpty":true}`
	for name, tc := range map[string]struct{ text, topology, warning, refusal string }{
		"null is unset":           {text: placement("clusterSets: [east], numberOfClusters: null, decisionStrategy: null, prioritizerPolicy: ~, predicates: null"), topology: east},
		"empty selects all":       {text: selecting("claimSelector: {}, celSelector: {celExpressions: []}, labelSelector: null"), topology: east},
		"a null label":            {text: selecting("labelSelector: {matchLabels: {a: b, c: null}}"), topology: `{"clusterSets":["east"],"clusterSelector":{"matchLabels":{"a":"b"}},"allowEmpty":true}`},
		"listed and bound":        {text: placement("clusterSets: [east, west, global]") + binding("team", "east") + binding("team", "north") + binding("other", "west"), topology: east},
		"only bound":              {text: placement("") + binding("team", "east"), topology: east},
		"global binds no other":   {text: placement("clusterSets: [east]") + binding("team", "global"), refusal: "none of the Placement's sets is bound"},
		"bound elsewhere":         {text: placement("clusterSets: [east]") + binding("other", "east"), refusal: "none of the Placement's sets is bound"},
		"no sets are known":       {text: placement(""), refusal: "add the ManagedClusterSetBindings"},
		"a number":                {text: placement("clusterSets: [east], numberOfClusters: 1"), refusal: "f:7: a topology has no numberOfClusters"},
		"zero is a number":        {text: placement("clusterSets: [east], numberOfClusters: 0"), refusal: "no numberOfClusters"},
		"claims":                  {text: selecting("claimSelector: {matchExpressions: [{key: a, operator: Exists}]}"), refusal: "no claimSelector"},
		"expressions":             {text: selecting("celSelector: {celExpressions: ['false']}"), refusal: "no celSelector"},
		"a binding spread":        {text: placement("clusterSets: [east], spreadPolicy: {spreadConstraints: [{whenUnsatisfiable: DoNotSchedule}]}"), refusal: "no spread constraint"},
		"a typo":                  {text: selecting("labelSelector: {matchLabel: {a: b}}"), refusal: `did you mean "matchLabels"?`},
		"an empty predicate":      {text: placement("clusterSets: [east], predicates: [null]"), refusal: "this predicate has no value"},
		"decisions":               {text: placement("numberOfClusters: 2") + decision("p", "b") + decision("p", "a") + decision("q", "c"), topology: `{"clusters":["a","b"]}`, warning: "PlacementDecisions, by name"},
		"decisions alone":         {text: decision("p", "a"), topology: `{"clusters":["a"]}`, warning: "PlacementDecisions, by name"},
		"decisions are not fixed": {text: placement("clusterSets: [east]") + decision("p", "a"), topology: east},
		"taints": {
			text: placement("clusterSets: [east], tolerations: [{key: gpu, operator: Exists}, {key: old, tolerationSeconds: 60}, {key: zone, value: a}]") +
				cluster("a", "key: gpu, value: big, effect: NoSelect") + cluster("b", "key: old, effect: NoSelect") +
				cluster("c", "key: zone, value: c, effect: NoSelectIfNew") + cluster("d", "key: slow, effect: PreferNoSelect"),
			topology: `{"clusterSets":["east"],"exclude":["b","c"],"allowEmpty":true}`, warning: "cluster b is excluded for its taint old",
		},
	} {
		t.Run(name, func(t *testing.T) {
			app, warnings, err := convert(t, replicaSetStart+"placementRefs: [{name: p}]"+tc.text)
			if err != nil || tc.refusal != "" {
				if err == nil || tc.refusal == "" || !strings.Contains(err.Error(), tc.refusal) {
					t.Fatalf("got %v, want the refusal %q", err, tc.refusal)
				}
				return
			}
			if got, _ := json.Marshal(app.Spec.Policies[0].Properties); string(got) != tc.topology || len(app.Spec.Policies) != 1 {
				t.Errorf("got %s among %d policies, want just %s", got, len(app.Spec.Policies), tc.topology)
			}
			if !strings.Contains(warnings, tc.warning) || tc.warning == "" && warnings != "" {
				t.Errorf("got the warnings %q, want %q", warnings, tc.warning)
			}
		})
	}
}

func TestANullInAPatchStillDeletes(t *testing.T) {
	got := imported(t, replicaSetStart+"clusterSetOverrides: [{clusterSetName: e, manifestOverrides: [{override: {specOverride: null, mergePatch: {data: {a: null}}}}]}]")
	if !strings.Contains(got, `"mergePatch":{"data":{"a":null}}`) {
		t.Error(got)
	}
}

func TestWhatTheOriginalOrphansOutlivesTheApplication(t *testing.T) {
	const original = `kind: ManifestWorkReplicaSet
metadata: {name: shop}
spec:
  placementRefs: [{name: p}]
  manifestWorkTemplate:
    deleteOption: %s
    workload:
      manifests:
        - {apiVersion: v1, kind: Secret, metadata: {name: s, namespace: one}}
        - {apiVersion: v1, kind: ConfigMap, metadata: {name: s, namespace: one}}
        - {apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, metadata: {name: g, namespace: one}}` + inEast + "}"
	selectively := func(rule string) string {
		return "{propagationPolicy: SelectivelyOrphan, selectivelyOrphans: {orphaningRules: [{namespace: one, " + rule + "}]}}"
	}
	for option, want := range map[string]string{
		"null":                                    "[]",
		"{propagationPolicy: Foreground}":         "[]",
		"{propagationPolicy: Orphan}":             "[Secret ConfigMap Gateway]",
		"{propagationPolicy: orphan}":             `did you mean "Orphan"?`,
		"{propagationPolcy: Orphan}":              `did you mean "propagationPolicy"?`,
		selectively("resource: secrets, name: s"): "[Secret]",
		selectively("group: gateway.networking.k8s.io, resource: gateways, name: g"): "[Gateway]",
		selectively("resource: secret, name: s"):                                     "[Secret ConfigMap]f:6: no manifest clearly matches",
		selectively("resource: secrets, name: other"):                                "[]f:6: this rule is not carried over",
	} {
		app, warnings, err := convert(t, fmt.Sprintf(original, option))
		var policy velav1alpha1.GarbageCollectPolicySpec
		if last := len(app.Spec.Policies) - 1; last >= 0 && app.Spec.Policies[last].Type == velav1alpha1.GarbageCollectPolicyType {
			data, _ := json.Marshal(app.Spec.Policies[last].Properties)
			err = json.Unmarshal(data, &policy)
		}
		kept := []string{}
		for _, id := range [][2]string{{"Secret", "s"}, {"ConfigMap", "s"}, {"Gateway", "g"}} {
			object := &unstructured.Unstructured{}
			object.SetKind(id[0])
			object.SetName(id[1])
			object.SetLabels(map[string]string{"app.oam.dev/component": "shop"})
			if strategy := policy.FindStrategy(object); strategy != nil && *strategy == velav1alpha1.GarbageCollectStrategyNever {
				kept = append(kept, id[0])
			}
		}
		got := fmt.Sprint(kept) + warnings
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) || strings.HasSuffix(want, "]") && got != want {
			t.Errorf("%s: got %s, want %s", option, got, want)
		}
	}
}
