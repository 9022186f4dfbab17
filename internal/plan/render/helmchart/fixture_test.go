package helmchart

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	velatypes "github.com/oam-dev/kubevela/apis/types"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-oam/flotilla/internal/fleet"
)

// files are those of a chart, by their paths. It is named shop unless they have a Chart.yaml.
type files map[string]string

func (f files) archive(t *testing.T) []byte {
	t.Helper()
	all := files{"Chart.yaml": "{apiVersion: v2, name: shop, version: 1.0.0}"}
	maps.Copy(all, f)
	var buffered []*loader.BufferedFile
	for _, name := range slices.Sorted(maps.Keys(all)) {
		buffered = append(buffered, &loader.BufferedFile{Name: name, Data: []byte(all[name])})
	}
	loaded, err := loader.LoadFiles(buffered)
	must(t, err)
	saved, err := chartutil.Save(loaded, t.TempDir())
	must(t, err)
	data, err := os.ReadFile(saved)
	must(t, err)
	return data
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A fakeFleet stands in for the clusters and the ledger.
type fakeFleet struct {
	*testing.T
	// objects and generated are by cluster.
	objects   map[string][]Found
	generated map[string]Generated
	apis      map[string][]string
	// runs counts jobs, and discoveries requests for APIs.
	runs, discoveries int
}

func newFleet(t *testing.T) *fakeFleet {
	return &fakeFleet{T: t, objects: map[string][]Found{}, generated: map[string]Generated{}, apis: map[string][]string{}}
}

func (f *fakeFleet) APIs(_ context.Context, cluster string) ([]string, error) {
	f.discoveries++
	return f.apis[cluster], nil
}

func (f *fakeFleet) Lookup(_ context.Context, cluster string, ref Reference) (Found, error) {
	if cluster == "unreachable" {
		return Found{}, Pending("reading " + ref.String())
	}
	for _, found := range f.objects[cluster] {
		if referenceTo(found.Object) == ref {
			return found, nil
		}
	}
	return Found{}, nil
}

func (f *fakeFleet) Recall(_ context.Context, cluster string) (Generated, error) {
	return f.generated[cluster], nil
}

func (f *fakeFleet) Remember(_ context.Context, cluster string, values Generated) error {
	f.generated[cluster] = maps.Clone(values)
	return nil
}

// has gives a cluster an object, which is a component's unless that is empty.
func (f *fakeFleet) has(cluster, component, manifest string) {
	f.Helper()
	var object map[string]any
	must(f.T, yaml.Unmarshal([]byte(manifest), &object))
	f.objects[cluster] = append(f.objects[cluster], Found{AsServed(object), component})
}

// release remembers nothing of any earlier one, as after a restart. Its jobs go through JSON, as they do to the worker.
func (f *fakeFleet) release(chart files, values string) *Release {
	f.Helper()
	r := &Release{Chart: Chart{Archive: chart.archive(f.T), Name: "shop", Namespace: "team"}, Others: []string{"other"}, Clusters: f, Memory: f}
	must(f.T, yaml.Unmarshal([]byte(values), &r.Values))
	r.Run = func(job Job) (out Output, _ error) {
		f.runs++
		var received Job
		data, err := json.Marshal(job)
		must(f.T, err)
		must(f.T, json.Unmarshal(data, &received))
		data, err = json.Marshal(Execute(received))
		must(f.T, err)
		return out, kjson.Unmarshal(data, &out)
	}
	return r
}

func target(name, minor string) Target {
	version := velatypes.ClusterVersion{Major: "1", Minor: minor, GitVersion: "v1." + minor + ".0"}
	return Target{Cluster: fleet.Cluster{Name: name, Version: version}, Earlier: func() []map[string]any { return nil }}
}

func (f *fakeFleet) render(r *Release, cluster string) *Rendering {
	f.Helper()
	rendering, err := r.Render(f.Context(), target(cluster, "31"))
	must(f.T, err)
	return rendering
}

// deploy renders a chart for a cluster, which then has its objects, and returns their data.
func (f *fakeFleet) deploy(cluster string, chart files, values string) map[string]string {
	f.Helper()
	rendering := f.render(f.release(chart, values), cluster)
	must(f.T, rendering.Err)
	f.objects[cluster] = slices.DeleteFunc(f.objects[cluster], func(found Found) bool { return found.Component == "shop" })
	for _, o := range rendering.Objects {
		f.objects[cluster] = append(f.objects[cluster], Found{AsServed(o.Fields), "shop"})
	}
	return dataOf(rendering)
}

// dataOf returns the plain values of Secrets and ConfigMaps, as NAME.KEY.
func dataOf(rendering *Rendering) map[string]string {
	all := map[string]string{}
	for _, o := range rendering.Objects {
		ref := referenceTo(o.Fields)
		data, _, _ := unstructured.NestedStringMap(AsServed(o.Fields), "data")
		for key, value := range data {
			if plain, _ := base64.StdEncoding.DecodeString(value); ref.Kind == "Secret" {
				value = string(plain)
			}
			all[ref.Name+"."+key] = value
		}
	}
	return all
}

func secret(name string, lines ...string) string {
	return withData("Secret", name, "stringData", lines)
}

func configMap(name string, lines ...string) string {
	return withData("ConfigMap", name, "data", lines)
}

func withData(kind, name, field string, lines []string) string {
	return "\n---\napiVersion: v1\nkind: " + kind + "\nmetadata:\n  name: " + name + "\n" + field + ":\n  " + strings.Join(lines, "\n  ") + "\n"
}
