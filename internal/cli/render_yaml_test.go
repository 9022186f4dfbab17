package cli

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	yamlv3 "go.yaml.in/yaml/v3"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-oam/flotilla/internal/input"
)

// awkwardText generates text that YAML quotes, folds or sorts in a special way.
var awkwardText = rapid.OneOf(
	rapid.StringMatching(`[a-cA-C_./-]{1,3}[0-9]{0,2}`),
	rapid.SampledFrom([]string{"", "no", "~", "1.10", "0x1f", "1:30", "2001-01-01", "<<", "---", "- a", "a: 1", "a #b", " a", "it's", `"`, "\t", "日本語", "😀"}),
	rapid.StringMatching(`[ab]{55,75}( [a-c]{1,6})?`),
	rapid.SampledFrom([]string{"a\nb", "a\n", "a\u2028b", "\u0085", "\x7f", "\xff", strings.Repeat("k", 129)}),
	rapid.StringN(0, 3, -1),
)

func drawJSON(t *rapid.T, depth int) any {
	switch kind := rapid.IntRange(0, 5).Draw(t, "kind"); {
	case kind == 0 && depth > 0:
		return drawJSONObject(t, depth-1)
	case kind == 1 && depth > 0:
		list := make([]any, rapid.IntRange(0, 3).Draw(t, "items"))
		for i := range list {
			list[i] = drawJSON(t, depth-1)
		}
		return list
	case kind == 2:
		return rapid.OneOf(rapid.Int64().AsAny(), rapid.Float64().AsAny(), rapid.Bool().AsAny(), rapid.Just[any](nil)).Draw(t, "scalar")
	}
	return awkwardText.Draw(t, "text")
}

func drawJSONObject(t *rapid.T, depth int) map[string]any {
	object := map[string]any{}
	for range rapid.IntRange(0, 3).Draw(t, "members") {
		object[awkwardText.Draw(t, "key")] = drawJSON(t, depth)
	}
	return object
}

func TestYAMLPrinterAgreesWithTheLibrary(t *testing.T) {
	const examples = 5000
	objects := rapid.Custom(func(t *rapid.T) map[string]any { return drawJSONObject(t, 4) })
	printer, withoutFallback := newYAMLPrinter(), 0
	for seed := range examples {
		object := objects.Example(seed)
		want, wantErr := input.MarshalYAML(object)
		got, err := printer.print(object)
		if diff := cmp.Diff(string(want), string(got)); diff != "" || (err == nil) != (wantErr == nil) {
			t.Fatalf("%#v: got error %v, want %v\n-want +got:\n%s", object, err, wantErr, diff)
		}
		if printer.mapping(object, 0) {
			withoutFallback++
		}
	}
	if withoutFallback < examples/10 {
		t.Errorf("only %d of %d objects were not left to the library, so little was compared", withoutFallback, examples)
	}
}

// BenchmarkYAML compares the printer with YAML libraries, on one cluster's share of the render benchmark: five
// Deployments and five Services. Run it with -cpu=1, so that the time includes garbage collection.
func BenchmarkYAML(b *testing.B) {
	const (
		metadata = `{name: web, namespace: shop, annotations: {flotilla.oam.dev/cluster: CLUSTER},
			labels: {app.oam.dev/name: shop, app.oam.dev/namespace: shop, app.oam.dev/component: web, app.oam.dev/resourceType: WORKLOAD}}`
		deployment = `{apiVersion: apps/v1, kind: Deployment, metadata: ` + metadata + `, spec: {replicas: 3, selector: {matchLabels: {app.oam.dev/component: web}},
			template: {metadata: {labels: {app.oam.dev/component: web}}, spec: {containers: [{name: web, image: "shop/web:1.2", env: [{name: PLACE, value: CLUSTER}],
			ports: [{name: http, containerPort: 8080, protocol: TCP}], resources: {requests: {cpu: 100m, memory: 128Mi}}}]}}}}`
		service = `{apiVersion: v1, kind: Service, metadata: ` + metadata + `, spec: {type: ClusterIP, selector: {app.oam.dev/component: web}, ports: [{name: http, port: 80, targetPort: 8080}]}}`
	)
	clusters := make([][]map[string]any, 100)
	for i := range clusters {
		for _, text := range slices.Repeat([]string{deployment, service}, 5) {
			var object map[string]any
			if err := yaml.Unmarshal([]byte(strings.ReplaceAll(text, "CLUSTER", fmt.Sprint("edge-", i))), &object); err != nil {
				b.Fatal(err)
			}
			clusters[i] = append(clusters[i], object)
		}
	}
	for name, write := range map[string]func(map[string]any) ([]byte, error){
		"printer":     newYAMLPrinter().print,
		"MarshalYAML": func(object map[string]any) ([]byte, error) { return input.MarshalYAML(object) },
		"yaml.v3":     func(object map[string]any) ([]byte, error) { return yamlv3.Marshal(object) },
		"k8s-yaml":    func(object map[string]any) ([]byte, error) { return yaml.Marshal(object) },
	} {
		b.Run(name, func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				for _, object := range clusters[i%len(clusters)] {
					if _, err := write(object); err != nil {
						b.Fatal(err)
					}
				}
			}
		})
	}
}
