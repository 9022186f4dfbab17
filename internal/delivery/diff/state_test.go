package diff

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/delivery"
	"github.com/flotilla-oam/flotilla/internal/plan"
	"github.com/flotilla-oam/flotilla/internal/plan/source/sourcetest"
)

const shop = `components:
  - name: files
    type: k8s-objects
    properties:
      objects:
        - {apiVersion: v1, kind: ConfigMap, metadata: {name: first}}
        - {apiVersion: v1, kind: ConfigMap, metadata: {name: second}, data: {k: v}}
        - {apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: hunter2}}
  - {name: late, type: webservice, dependsOn: [files], properties: {image: "web:1"}, inputs: [{from: x, parameterKey: cmd}]}
policies:
  - {name: where, type: clusterset-topology, properties: {clusters: [a], namespace: far}}
  - {name: keep, type: garbage-collect, properties: {rules: [{selector: {componentNames: [files]}, strategy: never}]}}
  - name: trim
    type: clusterset-override
    properties:
      clusterSetOverrides:
        - clusterSelector: {}
          manifestOverrides: [{resourceIdentifier: {name: second}, override: {specOverride: [{op: remove, path: /data}]}}]
workflow:
  steps: [{name: ship, type: clusterset-deploy, properties: {policies: [where, trim]}}]`

// deploy returns what a spec plans for cluster a, and the inventory that would record it.
func deploy(t *testing.T, spec string) (State, v1alpha1.ClusterInventory) {
	t.Helper()
	revision := sourcetest.Revision(t, spec)
	outcomes, problems := plan.AllSteps(t.Context(), revision, sourcetest.Fleet(t, "clusters: [{name: a}]"))
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	encoder, err := delivery.NewEncoder(&revision.Spec.Application, delivery.NewKey())
	if err != nil {
		t.Fatal(err)
	}
	inventory := v1alpha1.ClusterInventory{Spec: v1alpha1.ClusterInventorySpec{Cluster: "a"}}
	for _, planned := range outcomes[0].Parts {
		component, err := encoder.Component(planned)
		if err != nil {
			t.Fatal(err)
		}
		inventory.Spec.Components = append(inventory.Spec.Components, component)
	}
	state, err := Planned(outcomes)
	if err != nil {
		t.Fatal(err)
	}
	return state, inventory
}

func TestDeployed(t *testing.T) {
	_, running := deploy(t, shop)
	deployed, err := Deployed([]v1alpha1.ClusterInventory{running})
	if err != nil {
		t.Fatal(err)
	}
	cases := map[string]struct {
		reason, spec string
		want         []string
	}{
		"Same":      {"An inventory reads back as what was planned.", shop, nil},
		"Secret":    {"A changed value shows, masked.", strings.Replace(shop, "hunter2", "hunter3", 1), []string{"changed a", `changed stringData.password "` + Masked + `" "` + Masked + `"`}},
		"Delegated": {"A delegated component is compared by its spec.", strings.Replace(shop, "web:1", "web:2", 1), []string{"changed a", `changed properties.image "web:1" "web:2"`}},
		"Restored": {
			"A field that an override removed is absent, not null.", strings.Replace(shop, "op: remove, path: /data", "op: test, path: /kind, value: ConfigMap", 1),
			[]string{"changed a", `added data null {"k":"v"}`},
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			planned, _ := deploy(t, tc.spec)
			planned, _ = planned.MaskedLike(deployed)
			if d := cmp.Diff(tc.want, lines(Compare(deployed, planned))); d != "" {
				t.Errorf("%s\n-want +got:\n%s", tc.reason, d)
			}
		})
	}
}

func TestOmittedValuesAreNotAChange(t *testing.T) {
	secret := func(data string) State {
		return State{"a": {objectItem(parse(t, "apiVersion: v1, kind: Secret, metadata: {namespace: shop, name: login}, data: "+data), false)}}
	}
	deployed := secret("{old: " + delivery.Omitted + "}")
	planned, withheld := secret("{old: YQ==, new: YQ==}").MaskedLike(deployed)
	want := []string{"changed a", `added data.new null "` + Masked + `"`, "Secret shop/login"}
	if d := cmp.Diff(want, append(lines(Compare(deployed, planned)), withheld...)); d != "" {
		t.Errorf("-want +got:\n%s", d)
	}
}
