package admission

import (
	"context"
	"testing"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/controller/ledger"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/plan/helm"
)

// definedTraits is a fake hub with the specs of some TraitDefinitions, by name.
type definedTraits struct {
	client.Reader
	specs map[string]string
}

func (d definedTraits) Get(_ context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	return yaml.Unmarshal([]byte("{metadata: {name: "+key.Name+"}, spec: "+d.specs[key.Name]+"}"), into)
}

func TestMovingAChartToKubeVela(t *testing.T) {
	const (
		flotilla     = "{name: ship, type: clusterset-deploy, properties: {policies: [a]}}"
		builtIn      = "{name: ship, type: deploy, properties: {policies: [a]}}"
		withOverride = "{name: ship, type: clusterset-deploy, properties: {policies: [a, probed]}}"
		refused      = "generated, in Secret team/login on cluster a"
	)
	shop := func(annotations, component, steps string) *v1beta1.Application {
		return parse[v1beta1.Application](`{metadata: {namespace: team, name: shop, annotations: {` + annotations + `}}, spec: {
  components: [{type: helmchart, ` + component + `}], workflow: {steps: [` + steps + `]},
  policies: [{name: a, type: topology, properties: {clusters: [a]}}, {name: b, type: topology, properties: {clusters: [b]}},
    {name: probed, type: clusterset-override, properties: {clusterSetOverrides: [{clusterSetName: prod, componentOverrides: [{component: db, traits: [{type: probe}]}]}]}}]}}`)
	}
	clusters := fleet.Inventory{Clusters: []fleet.Cluster{{Name: fleet.Hub}, {Name: "a", Labels: map[string]string{v1alpha1.LabelClusterSet: "prod"}}, {Name: "b"}}}.Fleet()
	releases := []ledger.GeneratingRelease{{Component: "db", Release: "db", Cluster: "a", Objects: []string{"Secret team/login"}}}
	g := chartGuard{ledger.Store{Reader: definedTraits{specs: map[string]string{
		"probe":  `{stage: PostDispatch, schematic: {cue: {template: 'outputs: x: data: ready: context.output.status.ready'}}}`,
		"caller": `{schematic: {cue: {template: "import \"vela/kube\"\nfound: kube.#Get"}}}`,
		"labels": `{schematic: {cue: {template: 'patch: metadata: labels: of: context.output.kind'}}}`,
	}}}}
	for name, c := range map[string]struct{ annotations, component, steps, want string }{
		"Switched":     {"", "name: db", builtIn, refused},
		"NoSteps":      {"", "name: db", "", refused},
		"Renamed":      {"", "name: store, properties: {release: {name: db}}", builtIn, refused},
		"Delegated":    {"", "name: db, inputs: [{from: host, parameterKey: values.host}]", flotilla, refused},
		"LateTrait":    {"", "name: db, traits: [{type: probe}]", flotilla, refused},
		"CallingTrait": {"", "name: db, traits: [{type: caller}]", flotilla, refused},
		"TraitOfASet":  {"", "name: db", withOverride, refused},
		"PlainTrait":   {"", "name: db, traits: [{type: labels}]", flotilla, ""},
		"Accepted":     {helm.AnnotationRegenerate + ": 'web, db'", "name: db", builtIn, ""},
		"OtherCluster": {"", "name: db", flotilla + ", {name: more, type: deploy, properties: {policies: [b]}}", ""},
		"OtherChart":   {"", "name: web", builtIn, ""},
	} {
		t.Run(name, func(t *testing.T) {
			old, updated := shop("", "name: db", flotilla), shop(c.annotations, c.component, c.steps)
			if !MayLoseChartValues(old, updated) {
				t.Error("MayLoseChartValues returns false, so the edit would not be checked")
			}
			delegating, err := g.delegatingTraits(t.Context(), updated, clusters)
			if err != nil {
				t.Fatal(err)
			}
			expectRefusal(t, checkMovedCharts(old, updated, clusters, releases, delegating), c.want)
		})
	}
}
