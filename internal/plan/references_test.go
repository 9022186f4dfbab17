package plan_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/flotilla-oam/flotilla/internal/plan"
	"github.com/flotilla-oam/flotilla/internal/plan/helm"
	"github.com/flotilla-oam/flotilla/internal/plan/source/sourcetest"
)

// hubReader keeps a Pod on the hub, which cannot see the ConfigMaps of a cluster.
const hubReader = `"hub-reader": {type: "trait", attributes: controlPlaneOnly: true}
template: outputs: reader: {apiVersion: "v1", kind: "Pod", metadata: name: "on-hub", spec: containers: [{name: "c", image: "i", envFrom: [{configMapRef: name: "settings"}]}]}`

func TestReferencesAreUpdatedInChartsButNotOnTheHub(t *testing.T) {
	const reader = "{apiVersion: v1, kind: Pod, metadata: {name: in-chart}, spec: {containers: [{name: c, image: i, envFrom: [{configMapRef: {name: settings}}]}]}}"
	revision := sourcetest.Revision(t, `components: [{name: settings, type: named, traits: [{type: hub-reader}]}, {name: store, type: helmchart, properties: {chart: {source: 'oci://example.com/store'}}}]
policies: [`+onA+changes("p", "{clusterSetName: prod, manifestOverrides: [{resourceIdentifier: {kind: ConfigMap}, override: {metadataOverride: {name: live}}}]}")+`]
workflow: {steps: [{name: ship, type: clusterset-deploy, properties: {policies: [a, p]}}]}`, named, hubReader)
	sources, err := (&helm.Fetcher{Local: map[string]*helm.Archive{"store": archiveOf(t, reader)}}).Fetch(t.Context(), nil, plan.ChartUses(revision), nil)
	if err != nil {
		t.Fatal(err)
	}
	outcomes, problems := plan.AllSteps(t.Context(), revision, sourcetest.Fleet(t, inventory), plan.WithCharts(sources))
	const want = "a: ConfigMap default/live, Pod default/on-hub=settings, Pod default/in-chart=live"
	if diff := problems.Error() + cmp.Diff(want, valuesAt(outcomes, "spec.containers[0].envFrom[0].configMapRef.name")); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestTheApplicationsOwnCRDGivesKeysAndScope(t *testing.T) {
	revision := sourcetest.Revision(t, `components:
- name: widgets
  type: k8s-objects
  properties:
    objects:
    - {apiVersion: example.com/v1, kind: Widget, metadata: {name: blue}, spec: {parts: [{id: a, size: 1}, {id: b, size: 1}]}}
    - apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata: {name: widgets.example.com}
      spec:
        group: example.com
        names: {kind: Widget, plural: widgets}
        scope: Cluster
        versions:
        - name: v1
          served: true
          storage: true
          schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {parts: {
            type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [id],
            items: {type: object, required: [id], properties: {id: {type: string}, size: {type: integer}}}}}}}}}
policies: [`+onA+changes("p", "{clusterSetName: prod, manifestOverrides: [{resourceIdentifier: {kind: Widget}, override: {mergePatch: {spec: {parts: [{id: b, size: 2}]}}, metadataOverride: {namespace: live}}}]}")+`]
workflow: {steps: [{name: ship, type: clusterset-deploy, properties: {policies: [a, p]}}]}`)
	outcomes, problems := plan.AllSteps(t.Context(), revision, sourcetest.Fleet(t, inventory))
	const want = "a: Widget blue=[map[id:a size:1] map[id:b size:2]], CustomResourceDefinition widgets.example.com"
	if diff := problems.Error() + cmp.Diff(want, valuesAt(outcomes, "spec.parts")); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}
