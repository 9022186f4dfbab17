package plan_test

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/flotilla-oam/flotilla/internal/plan"
	"github.com/flotilla-oam/flotilla/internal/plan/helm"
	"github.com/flotilla-oam/flotilla/internal/plan/source/sourcetest"
)

func TestComponentOverridesOfAChart(t *testing.T) {
	const (
		store   = "{name: store, type: helmchart, properties: {chart: {source: 'oci://127.0.0.1:1/store', version: 1.0.0}, values: {note: own}}}"
		version = "{component: store, properties: {chart: {version: 2.0.0}}}"
	)
	template := func(release string) string {
		return "{apiVersion: v1, kind: ConfigMap, metadata: {name: web}, data: {all: '" + release + " {{ .Values.note }} {{ .Values.extra }}'}}"
	}
	pinned := &helm.Sources{Archives: map[string]*helm.Archive{
		"oci://127.0.0.1:1/store 1.0.0": archiveOf(t, template("one")), "oci://127.0.0.1:1/store 2.0.0": archiveOf(t, template("two")),
		"oci://127.0.0.1:1/mirror 1.0.0": archiveOf(t, template("mirrored")),
	}}
	hub := fake.NewClientBuilder().WithObjects(&corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "live"}, Data: map[string]string{"values.yaml": "extra: read"},
	}).Build()
	cases := map[string]struct{ reason, entries, want string }{
		"Values": {
			"Each cluster has its own values.", inLive(`{component: store, properties: {values: {extra: "${cluster.name}"}}}`), "'one own live-1'\n'one own live-2'\n'one own '",
		},
		"Version": {
			"Both versions are fetched, and another entry's values apply to either.", inLive(version) + ", {clusterSelector: {}, componentOverrides: [{component: store, properties: {values: {note: all}}}]}",
			"'two all '\n'two all '\n'one all '",
		},
		"ValuesFrom": {
			"valuesFrom is read, whichever entry sets the version.", inLive("{component: store, properties: {valuesFrom: [{kind: ConfigMap, name: live}]}}") + ", " + inLive(version),
			"'two own read'\n'two own read'\n'one own '",
		},
		"MissingValues": {
			"The problem is at the rule.", inLive("{component: store, properties: {valuesFrom: [{kind: ConfigMap, name: gone}]}}"), "(at [0][0].properties.valuesFrom[0])",
		},
		"MissingCredentials": {
			"A chart of one set is fetched with that set's Secret.", inLive("{component: store, properties: {chart: {version: 3.0.0, auth: {secretRef: {name: gone}}}}}"),
			"(at [0][0].properties.chart.auth.secretRef)",
		},
		"PartsOfAChart": {
			"No entry has the chart that the two add up to.", "{clusterSelector: {}, componentOverrides: [{component: store, properties: {chart: {source: 'oci://127.0.0.1:1/mirror'}}}]}, " + inLive(version),
			"give source, repoURL and version in the last one (at [1][0].properties.chart)",
		},
		"Placeholder": {
			"A cluster that joins later would need a chart that is not pinned.", inLive(`{component: store, properties: {chart: {version: "${cluster.labels.size}"}}}`),
			"write an entry for each value (at [0][0].properties.chart.version)",
		},
		"Misspelled": {
			"The properties are checked.", inLive("{component: store, properties: {value: {a: b}}}"), `did you mean "values"? (at [0][0].properties.value)`,
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			revision := overridden(t, store, tc.entries)
			sources, err := (&helm.Fetcher{}).Fetch(t.Context(), hub, plan.ChartUses(revision), pinned)
			var got string
			if err == nil {
				outcomes, problems := plan.AllSteps(t.Context(), revision, sourcetest.Fleet(t, twoSets), plan.WithCharts(sources))
				if got = firstValues(t, outcomes, "data.all"); len(problems) > 0 {
					err = problems
				}
			}
			if err != nil {
				got = shortPaths.Replace(err.Error())
			}
			if !strings.HasSuffix(got, tc.want) {
				t.Errorf("%s\nwant: %s\ngot:  %s", tc.reason, tc.want, got)
			}
		})
	}
}
