// Package charts compares the objects that Flotilla plans for real charts with those of helm template,
// and runs Flotilla's own charts on a bare API server. It needs no lab.
package charts

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/crossplane/crossplane-runtime/pkg/fieldpath"
	"github.com/google/go-cmp/cmp"
	"github.com/oam-dev/kubevela/pkg/oam"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/flotilla-oam/flotilla/e2e/programs"
	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/plan"
	"github.com/flotilla-oam/flotilla/internal/plan/helm"
	"github.com/flotilla-oam/flotilla/internal/plan/render"
	"github.com/flotilla-oam/flotilla/internal/plan/source/sourcetest"
	"github.com/flotilla-oam/flotilla/tools/gomod"
)

const (
	root      = "../../.."
	namespace = "retail"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func run(t *testing.T, program string, args ...string) []byte {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Stderr = root, &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, &stderr)
	}
	return out
}

func TestObjectsEqualThoseOfHelmTemplate(t *testing.T) {
	installed, err := programs.InstallHelm(t.Context(), root, os.Stderr)
	must(t, err)
	upstream := func(pins, module, folder string) string {
		downloaded, err := gomod.Download(t.Context(), filepath.Join(root, "e2e", "upstream", pins), module)
		must(t, err)
		return filepath.Join(downloaded.Dir, folder)
	}
	type chartCase struct{ path, values string }
	kubeVela, vCluster := upstream("kubevela", "github.com/oam-dev/kubevela", "charts/vela-core"), upstream("vcluster", "github.com/loft-sh/vcluster", "chart")
	cases := map[string]chartCase{
		"kubevela":              {kubeVela, "{}"},
		"kubevela-with-cert":    {kubeVela, "{admissionWebhooks: {certManager: {enabled: true}}, authentication: {enabled: true}, replicaCount: 3}"},
		"crossplane":            {upstream("crossplane", "github.com/crossplane/crossplane/v2", "cluster/charts/crossplane"), "{replicas: 2, metrics: {enabled: true}}"},
		"vcluster":              {vCluster, "{}"},
		"vcluster-with-network": {vCluster, "{policies: {networkPolicy: {enabled: true}, resourceQuota: {enabled: true}}}"},
	}
	folder := t.TempDir()
	run(t, "go", "run", "./tools/dist", "charts", folder)
	own, err := filepath.Glob(filepath.Join(folder, "*.tgz"))
	if must(t, err); len(own) == 0 {
		t.Fatal("none of Flotilla's own charts was packaged")
	}
	for _, archive := range own {
		cases[filepath.Base(archive)] = chartCase{archive, "{}"}
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			values := filepath.Join(t.TempDir(), "values.yaml")
			must(t, os.WriteFile(values, []byte(tc.values), 0o600))
			want := installedBy(t, run(t, installed.Paths["helm"], "template", "shop", tc.path,
				"--namespace="+namespace, "--kube-version=v"+programs.KubernetesVersion, "--include-crds", "--values="+values))
			got := planned(t, tc.path, tc.values, want)
			if diff := cmp.Diff(slices.Sorted(maps.Keys(want)), slices.Sorted(maps.Keys(got))); diff != "" || len(want) == 0 {
				t.Fatalf("of helm's %d objects (-helm +flotilla):\n%s", len(want), diff)
			}
			for id := range want {
				if diff := cmp.Diff(want[id], got[id]); diff != "" {
					t.Errorf("%s (-helm +flotilla):\n%s", id, diff)
				}
			}
			t.Logf("%d objects", len(want))
		})
	}
}

// objects are by kind, namespace and name.
type objects map[string]map[string]any

func idOf(o *unstructured.Unstructured) string {
	return o.GetKind() + " " + o.GetNamespace() + "/" + o.GetName()
}

// installedBy returns the objects in helm template's output that an install or an upgrade
// would create, with the namespace that they would get and without their empty fields.
func installedBy(t *testing.T, output []byte) objects {
	t.Helper()
	found := objects{}
	for decoder := yaml.NewYAMLToJSONDecoder(bytes.NewReader(output)); ; {
		var text json.RawMessage
		err := decoder.Decode(&text)
		if errors.Is(err, io.EOF) {
			return found
		}
		must(t, err)
		if len(text) == 0 || string(text) == "null" {
			continue
		}
		o := &unstructured.Unstructured{}
		must(t, kjson.Unmarshal(text, &o.Object))
		input.DropNulls(o.Object)
		if hook := o.GetAnnotations()["helm.sh/hook"]; hook != "" && !strings.Contains(hook, "-install") && !strings.Contains(hook, "-upgrade") {
			continue
		}
		if render.ClusterScoped(o) {
			o.SetNamespace("")
		} else if o.GetNamespace() == "" {
			o.SetNamespace(namespace)
		}
		found[idOf(o)] = withoutEmptyMetadata(o)
	}
}

// planned returns a chart's objects without the label of their component. Where the chart generates a value, they have
// the value that helm generated.
func planned(t *testing.T, chart, values string, byHelm objects) objects {
	t.Helper()
	archive, err := helm.ReadArchive(chart)
	must(t, err)
	revision := sourcetest.Revision(t, fmt.Sprintf(`components: [{name: shop, type: helmchart, properties: {chart: {source: "oci://example.com/shop"}, values: %s}}]
policies: [{name: where, type: clusterset-topology, properties: {clusters: [a], namespace: %s}}]
workflow: {steps: [{name: ship, type: clusterset-deploy, properties: {policies: [where]}}]}`, values, namespace))
	sources, err := (&helm.Fetcher{Local: map[string]*helm.Archive{"shop": archive}}).Fetch(t.Context(), nil, plan.ChartUses(revision), nil)
	must(t, err)
	fleet := sourcetest.Fleet(t, "clusters: [{name: a, version: "+programs.KubernetesVersion+"}]")
	outcomes, problems := plan.AllSteps(t.Context(), revision, fleet, plan.WithCharts(sources))
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	found := objects{}
	for _, object := range outcomes[0].Objects() {
		o := object.Final.DeepCopy()
		unstructured.RemoveNestedField(o.Object, "metadata", "labels", oam.LabelAppComponent)
		for _, path := range object.Generated {
			value, err := fieldpath.Pave(byHelm[idOf(o)]).GetValue(path)
			must(t, errors.Join(err, fieldpath.Pave(o.Object).SetValue(path, value)))
		}
		found[idOf(o)] = withoutEmptyMetadata(o)
	}
	return found
}

func withoutEmptyMetadata(o *unstructured.Unstructured) map[string]any {
	if len(o.GetLabels()) == 0 {
		o.SetLabels(nil)
	}
	if len(o.GetAnnotations()) == 0 {
		o.SetAnnotations(nil)
	}
	return o.Object
}
