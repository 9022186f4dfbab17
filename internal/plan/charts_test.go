package plan_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/crossplane/crossplane-runtime/pkg/fieldpath"
	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/flotilla-oam/flotilla/internal/plan"
	"github.com/flotilla-oam/flotilla/internal/plan/helm"
	"github.com/flotilla-oam/flotilla/internal/plan/override"
	"github.com/flotilla-oam/flotilla/internal/plan/source/sourcetest"
)

// storeChart has a Service, and as many Deployments as its values ask for.
const storeChart = `{{ if .Values.fail }}{{ fail "not today" }}{{ end }}{{ range until (int (.Values.loops | default 0)) }}{{ range until 1000000 }}{{ end }}{{ end }}
apiVersion: v1
kind: Service
metadata: {name: {{ .Release.Name }}, annotations: {from: {{ .Release.Namespace }}}}
spec: {ports: [{port: 80}]}
{{ range until (int (.Values.workloads | default 1)) }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web-{{ . }}}
spec:
  replicas: {{ $.Values.replicas | default 1 }}
  selector: {matchLabels: {app: web}}
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: main, image: web}]}}
{{ end }}`

const stamp = `stamp: {type: "trait"}
template: patchOutputs: {for key, _ in context.outputs {(key): metadata: labels: team: "stamped"}}`

func TestCharts(t *testing.T) {
	const (
		large   = "{name: large, type: override, properties: {components: [{name: store, properties: {values: {replicas: 5}}}]}},"
		service = "Service default/store"
	)
	cases := map[string]struct {
		reason, properties, traits, policies string
		// steps has the policies of each.
		steps []string
		// want has the objects of each cluster, with their values at path, or else the problems.
		path, want string
	}{
		"BySet": {
			reason: "KubeVela's override changes the values, and Flotilla's the objects.", properties: "values: {replicas: 2}",
			policies: onA + large + changes("p", "{clusterSetName: prod, manifestOverrides: [{resourceIdentifier: {kind: Service}, override: {metadataOverride: {name: front}}}]}"),
			steps:    []string{"all", "a, large, p"}, path: "spec.replicas",
			want: "a: Service default/front, Deployment default/web-0=5\nb: " + service + ", Deployment default/web-0=2",
		},
		"Release": {
			reason: "The release has a name and a namespace of its own.", properties: "release: {name: shop, namespace: retail}", policies: onA,
			steps: []string{"a"}, path: "metadata.annotations.from", want: "a: Service retail/shop=retail, Deployment retail/web-0",
		},
		"Topology": {
			reason: "The topology's namespace wins, and the chart knows of it.", properties: "release: {namespace: retail}", policies: inOther,
			steps: []string{"other"}, path: "metadata.annotations.from", want: "a: Service other/store=other, Deployment other/web-0",
		},
		"Traits": {
			reason: "Traits patch the only workload, and add objects.", traits: "{type: scaler, properties: {replicas: 3}}, {type: early}", policies: onA,
			steps: []string{"a"}, path: "spec.replicas", want: "a: " + service + ", Deployment default/web-0=3, ConfigMap default/early",
		},
		"PatchOutputs": {
			reason: "A trait can patch the other objects.", traits: "{type: stamp}", policies: onA,
			steps: []string{"a"}, path: "metadata.labels.team", want: "a: " + service + "=stamped, Deployment default/web-0",
		},
		"Labels": {
			reason: "With several workloads, labels go to every object.", properties: "values: {workloads: 2}", traits: "{type: labels, properties: {team: blue}}", policies: onA,
			steps: []string{"a"}, path: "metadata.labels.team", want: "a: " + service + "=blue, Deployment default/web-0=blue, Deployment default/web-1=blue",
		},
		"WhichWorkload": {
			reason: "With several workloads, a trait's patch has no single target.", properties: "values: {workloads: 2}", traits: "{type: scaler}", policies: onA, steps: []string{"a"},
			want: `cluster a: component "store": a trait patches the workload, and the chart has 2 Deployments, StatefulSets and DaemonSets; ` +
				"set the chart's values, or name one in a clusterset-override policy (at spec.components[0].traits)",
		},
		"Fails": {
			reason: "The error is reported once for all clusters.", properties: "values: {fail: true}", steps: []string{"all"},
			want: `clusters a, b: component "store": store/templates/all.yaml:1: not today; correct the values (at spec.components[0])`,
		},
		"Excluded": {
			reason: "A chart does not have to render on a cluster that excludes it.", properties: "values: {fail: true}",
			policies: changes("p", "{clusterSetName: prod, excludeComponents: [store]}"), steps: []string{"all, p"}, want: "a: \nb: ",
		},
		"HealthStatus": {
			reason: "A health criterion that matches no object is refused.", properties: "healthStatus: [{resource: {kind: Deployment, name: web-1}, condition: {type: Available}}]",
			policies: onA, steps: []string{"a"},
			want: `cluster a: component "store": the chart has no Deployment web-1; did you mean "Deployment web-0"? (at spec.components[0].properties.healthStatus[0].resource)`,
		},
		"Runaway": {
			reason: "A chart has the limits of any definition.", properties: "values: {loops: 100000}", steps: []string{"all"},
			want: `clusters a, b: component "store": rendering the chart takes longer than the limit of 5s; look for a runaway loop in its templates, or split it (at spec.components[0])`,
		},
	}
	fetcher := &helm.Fetcher{Local: map[string]*helm.Archive{"store": archiveOf(t, storeChart)}}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			var steps string
			for i, policies := range tc.steps {
				steps += fmt.Sprintf("{name: s%d, type: clusterset-deploy, properties: {policies: [%s]}},", i, policies)
			}
			if strings.Contains(steps, "all") {
				tc.policies += onAll
			}
			revision := sourcetest.Revision(t, fmt.Sprintf(
				"components: [{name: store, type: helmchart, traits: [%s], properties: {chart: {source: 'oci://example.com/store'}, %s}}]\npolicies: [%s]\nworkflow: {steps: [%s]}",
				tc.traits, tc.properties, tc.policies, steps), append(definitions, stamp)...)
			sources, err := fetcher.Fetch(t.Context(), nil, plan.ChartUses(revision), nil)
			if err != nil {
				t.Fatal(err)
			}
			outcomes, problems := plan.AllSteps(t.Context(), revision, sourcetest.Fleet(t, inventory), plan.WithCharts(sources))
			got := problems.Error()
			if len(problems) == 0 {
				got = valuesAt(outcomes, tc.path)
			}
			if diff := cmp.Diff(tc.want, got); diff != "" {
				t.Errorf("%s\n-want +got:\n%s", tc.reason, diff)
			}
		})
	}
}

func archiveOf(t *testing.T, template string) *helm.Archive {
	t.Helper()
	folder := t.TempDir()
	if err := os.Mkdir(filepath.Join(folder, "templates"), 0o700); err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{"Chart.yaml": "{apiVersion: v2, name: store, version: 1.0.0}", "templates/all.yaml": template} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	archive, err := helm.ReadArchive(folder)
	if err != nil {
		t.Fatal(err)
	}
	return archive
}

func valuesAt(outcomes []plan.Outcome, path string) string {
	var lines []string
	for _, outcome := range outcomes {
		var items []string
		for _, object := range outcome.Objects() {
			item := override.Describe(object.Final)
			if value, err := fieldpath.Pave(object.Final.Object).GetValue(path); err == nil {
				item += fmt.Sprint("=", value)
			}
			items = append(items, item)
		}
		lines = append(lines, outcome.Cluster.Name+": "+strings.Join(items, ", "))
	}
	return strings.Join(lines, "\n")
}

func TestAnObjectListsTheSecretValuesInIt(t *testing.T) {
	revision := sourcetest.Revision(t, `components: [{name: store, type: helmchart, properties: {chart: {source: 'oci://example.com/store'}, valuesFrom: [{kind: Secret, name: private}]}}]
policies: [`+onA+`]
workflow: {steps: [{name: ship, type: clusterset-deploy, properties: {policies: [a]}}]}`, definitions...)
	hub := fake.NewClientBuilder().WithObjects(&corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "private"}, Data: map[string][]byte{"values.yaml": []byte("{password: opensesame, unused: hunter2}")},
	}).Build()
	chart := archiveOf(t, "{apiVersion: v1, kind: ConfigMap, metadata: {name: web}, data: {url: 'db://{{ .Values.password }}'}}")
	sources, err := (&helm.Fetcher{Local: map[string]*helm.Archive{"store": chart}}).Fetch(t.Context(), hub, plan.ChartUses(revision), nil)
	if err != nil {
		t.Fatal(err)
	}
	outcomes, problems := plan.AllSteps(t.Context(), revision, sourcetest.Fleet(t, inventory), plan.WithCharts(sources))
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	if diff := cmp.Diff([]string{"opensesame"}, []string(outcomes[0].Objects()[0].Secrets)); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}
