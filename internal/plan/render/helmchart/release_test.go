package helmchart

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const widgets = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.example.com},
  spec: {group: example.com, names: {kind: Widget}, versions: [{name: v1, served: true}]}}`

func hook(name, events string, weight int) string {
	return fmt.Sprintf("\n---\napiVersion: batch/v1\nkind: Job\nmetadata: {name: %s, annotations: {helm.sh/hook: %q, helm.sh/hook-weight: '%d'}}", name, events, weight)
}

func namesOf(rendering *Rendering) string {
	var names []string
	for _, o := range rendering.Objects {
		names = append(names, referenceTo(o.Fields).String())
	}
	return strings.Join(names, ", ")
}

func TestObjectsAndTheirOrder(t *testing.T) {
	chart := files{
		"crds/widgets.yaml":    "# A comment.\n---\n" + widgets,
		"templates/NOTES.txt":  "Thank you.",
		"templates/empty.yaml": "# Nothing.\n---\n{{ if false }}a: b{{ end }}",
		"templates/hooks.yaml": hook("after", "post-upgrade", -9) + hook("second", "pre-install", 10) + hook("first", "pre-upgrade,post-install", 2) +
			hook("test", "test", 0) + hook("farewell", "pre-delete,post-rollback", 0),
		"templates/main.yaml": "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web, namespace: other}\n---\n" +
			"apiVersion: v1\nkind: List\nitems: [{apiVersion: v1, kind: Service, metadata: {name: listed, labels: null}}]\n---\napiVersion: v1\nkind: List\nitems:\n---\n" +
			"apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata: {name: reader, namespace: team}",
	}
	const own = "ClusterRole reader, Deployment other/web, Service team/listed"
	f := newFleet(t)
	if diff := cmp.Diff("CustomResourceDefinition widgets.example.com, Job team/first, Job team/second, "+own+", Job team/after", namesOf(f.render(f.release(chart, ""), "a"))); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
	r := f.release(chart, "")
	r.SkipCRDs, r.SkipHooks = true, true
	if diff := cmp.Diff(own, namesOf(f.render(r, "a"))); diff != "" {
		t.Errorf("without CRDs and hooks (-want +got):\n%s", diff)
	}
}

func TestAnObjectThatAChartHasTwiceIsListedOnce(t *testing.T) {
	const account = "\n---\napiVersion: v1\nkind: ServiceAccount\nmetadata: {name: web, annotations: {%s}}"
	f := newFleet(t)
	rendering := f.render(f.release(files{
		"crds/a.yaml": widgets, "crds/b.yaml": widgets,
		"templates/a.yaml": fmt.Sprintf(account+account, "team: blue", "helm.sh/hook: pre-install, helm.sh/hook-delete-policy: hook-succeeded") + hook("setup", "pre-install", 1),
	}, ""), "a")
	if diff := cmp.Diff("CustomResourceDefinition widgets.example.com, ServiceAccount team/web, Job team/setup", namesOf(rendering)); diff != "" {
		t.Fatalf("-want +got:\n%s", diff)
	}
	const want = "map[annotations:map[helm.sh/hook:pre-install,pre-upgrade helm.sh/hook-weight:0 team:blue] name:web namespace:team]"
	if got := fmt.Sprint(rendering.Objects[1].Fields["metadata"]); got != want {
		t.Errorf("the ServiceAccount must come before the hook that needs it, and stay; it has %s", got)
	}
}

func TestSubcharts(t *testing.T) {
	chart := files{
		"Chart.yaml": `{apiVersion: v2, name: shop, version: 1.0.0, dependencies: [
  {name: db, version: 1.0.0, alias: orders, condition: orders.enabled, import-values: [{child: connection, parent: imported}]},
  {name: db, version: 1.0.0, alias: reports, tags: [extras]}]}`,
		"values.yaml":                "{global: {site: eu}, tags: {extras: false}}",
		"templates/web.yaml":         configMap("web", `port: {{ dig "imported" "port" "none" .Values.AsMap | quote }}`),
		"charts/db/Chart.yaml":       "{apiVersion: v2, name: db, version: 1.0.0}",
		"charts/db/values.yaml":      "{size: small, connection: {port: 5432}}",
		"charts/db/templates/a.yaml": configMap("{{ .Chart.Name }}", "is: {{ .Values.size }} in {{ .Values.global.site }}"),
	}
	for values, want := range map[string]map[string]string{
		"": {"web.port": "5432", "orders.is": "small in eu"},
		"{orders: {enabled: false}, tags: {extras: true}, reports: {size: large}, global: {site: us}}": {"web.port": "none", "reports.is": "large in us"},
	} {
		if diff := cmp.Diff(want, newFleet(t).deploy("a", chart, values)); diff != "" {
			t.Errorf("with the values %q (-want +got):\n%s", values, diff)
		}
	}
}

func TestClustersThatLookTheSameShareARendering(t *testing.T) {
	const has = `{{ .Capabilities.APIVersions.Has "example.org/v1/Gadget" }} {{ .Capabilities.APIVersions.Has "example.com/v1/Widget" }}`
	cases := map[string]struct {
		value, values, want string
		runs, discoveries   int
	}{
		"Neither":  {"same", "", "same, same, same, same", 1, 0},
		"Version":  {"{{ .Capabilities.KubeVersion.Minor }}", "", "30, 30, 31, 31", 2, 0},
		"InValues": {"{{ tpl .Values.text . }}", "text: '{{ .Capabilities.KubeVersion.Minor }}'", "30, 30, 31, 31", 2, 0},
		// One run, with Helm's defaults, finds out that the chart reads them.
		"APIs": {has, "", "true true, false true, false true, true true", 3, 4},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t)
			f.apis = map[string][]string{"a": {"v1", "example.org/v1/Gadget"}, "b": {"v1"}, "c": {"v1"}, "d": {"example.org/v1/Gadget", "v1"}}
			r := f.release(files{"crds/a.yaml": widgets, "templates/a.yaml": configMap("web", `is: "`+tc.value+`"`)}, tc.values)
			var got []string
			for _, cluster := range []Target{target("a", "30"), target("b", "30"), target("c", "31"), target("d", "31"), target("a", "30")} {
				rendering, err := r.Render(t.Context(), cluster)
				must(t, err)
				got = append(got, dataOf(rendering)["web.is"])
			}
			if got := strings.Join(got[:4], ", "); got != tc.want || f.runs != tc.runs || f.discoveries != tc.discoveries {
				t.Errorf("got %q in %d runs and %d discoveries, want %q in %d and %d", got, f.runs, f.discoveries, tc.want, tc.runs, tc.discoveries)
			}
		})
	}
}

func TestErrorsNameTheFileTheLineAndTheFix(t *testing.T) {
	const schema = `{"properties": {"replicas": {"type": "integer"}}, "required": ["image"]}`
	cases := map[string]struct {
		chart        files
		values, want string
	}{
		"Syntax":   {files{"templates/a.yaml": "\n{{ nosuch 1 }}"}, "", `shop/templates/a.yaml:2: function "nosuch" not defined; correct the chart`},
		"Required": {files{"templates/a.yaml": "{{ uuidv4 }}\n\n{{ required \"set image\" .Values.image }}"}, "", "shop/templates/a.yaml:3: set image; correct the values"},
		"InHelper": {
			files{"templates/a.yaml": `{{ include "h" . }}`, "templates/_h.tpl": "{{ define \"h\" }}\n{{ .Values.a.b }}{{ end }}"}, "",
			"shop/templates/_h.tpl:2: .Values.a.b: nil pointer evaluating interface {}.b; correct the values or the chart",
		},
		"InAValue": {
			files{"templates/a.yaml": "\n{{ tpl .Values.text . }}"}, "text: 'opensesame {{ .Values.a.b }}'",
			"shop/templates/a.yaml:2: .Values.a.b: nil pointer evaluating interface {}.b; correct the values or the chart",
		},
		"Argument": {
			files{"templates/a.yaml": `{{ randAlpha "long" }}`}, "", "shop/templates/a.yaml:1: arg 0: value has type string; should be int; correct the values or the chart",
		},
		"YAML": {
			files{"templates/a.yaml": "a: b\n c: d"}, "",
			"YAML parse error on shop/templates/a.yaml: error converting YAML to JSON: yaml: line 2: mapping values are not allowed in this context; " +
				"the line is that of the rendered object, which helm template --debug shows",
		},
		"NoName": {files{"templates/a.yaml": "kind: Secret"}, "", "shop/templates/a.yaml: an object is missing its apiVersion, kind or metadata.name; correct the values or the chart"},
		"Label": {
			files{"templates/a.yaml": "apiVersion: v1\nkind: Secret\nmetadata: {name: a, labels: {version: 1.5}}"}, "",
			"shop/templates/a.yaml: the labels of Secret a must all be strings, so numbers and booleans need quotes; correct the values or the chart",
		},
		"Schema": {
			files{"values.schema.json": schema}, "replicas: many",
			"shop/values.schema.json: values.replicas: Invalid type. Expected: integer, given: string; values: image is required; correct the values",
		},
		"SubchartSchema": {
			files{"charts/db/Chart.yaml": "{apiVersion: v2, name: db, version: 1.0.0}", "charts/db/values.schema.json": schema}, "",
			"shop/charts/db/values.schema.json: values.db: image is required; correct the values",
		},
		"KubeVersion": {
			files{"Chart.yaml": "{apiVersion: v2, name: shop, version: 1.0.0, kubeVersion: '>=1.32'}"}, "",
			"shop/Chart.yaml: the chart needs Kubernetes >=1.32, and the cluster has v1.31.0; use another version of the chart, or leave the cluster out",
		},
		"Unbuilt": {
			files{"Chart.yaml": "{apiVersion: v2, name: shop, version: 1.0.0, dependencies: [{name: db, version: 1.0.0}]}"}, "",
			"shop/Chart.yaml: dependencies found in Chart.yaml, but missing in charts/ directory: db; run helm dependency build, and package the chart again",
		},
		"Library": {
			files{"Chart.yaml": "{apiVersion: v2, name: shop, version: 1.0.0, type: library}"}, "",
			"shop/Chart.yaml: a library chart has nothing to install; use a chart that depends on it",
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t)
			if diff := cmp.Diff(tc.want, fmt.Sprint(f.render(f.release(tc.chart, tc.values), "a").Err)); diff != "" {
				t.Errorf("-want +got:\n%s", diff)
			}
		})
	}
}

func TestRenderingReachesNothing(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("rendering asked for %s", r.URL) }))
	defer server.Close()
	chart := files{
		"templates/a.yaml":   configMap("web", `address: {{ getHostByName "localhost" | quote }}`),
		"values.schema.json": fmt.Sprintf(`{"$id": "%s/own.json", "properties": {"a": {"$ref": "%[1]s/a.json"}, "b": {"$ref": "b.json"}, "c": {"$ref": "#/definitions/c"}}, "definitions": {"c": {"type": "string"}}}`, server.URL),
	}
	f := newFleet(t)
	if diff := cmp.Diff(map[string]string{"web.address": ""}, f.deploy("a", chart, "{a: 1, b: 2, c: text}")); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
	if err := f.render(f.release(chart, "c: 3"), "a").Err; err == nil || !strings.Contains(err.Error(), "values.c: Invalid type") {
		t.Errorf("a reference within the schema must count, got %v", err)
	}
}
