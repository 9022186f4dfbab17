package compositions_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/build"
	"cuelang.org/go/cue/cuecontext"
	"cuelang.org/go/cue/parser"
	"helm.sh/helm/v3/pkg/chartutil"

	"github.com/flotilla-oam/flotilla/tools/gomod"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// vclusterChart returns the version of vCluster that the build pins, and the schema and defaults of its chart.
func vclusterChart(t *testing.T) (version string, schema []byte, defaults chartutil.Values) {
	module := must(gomod.Download(t.Context(), "../e2e/upstream/vcluster", "github.com/loft-sh/vcluster"))
	chart := filepath.Join(module.Dir, "chart")
	return strings.TrimPrefix(module.Version, "v"), must(os.ReadFile(filepath.Join(chart, "values.schema.json"))), must(chartutil.ReadValuesFile(filepath.Join(chart, "values.yaml")))
}

// evaluate evaluates the Composition with some of the addon's parameters.
func evaluate(t *testing.T, parameters string) cue.Value {
	sources := map[string]string{
		"parameter.cue": "package main\n" + string(must(os.ReadFile("../addon/parameter.cue"))) +
			"\ncontext: metadata: version: \"1.2.3\"\nparameter: {registry: \"example.com/team\"\n" + parameters + "}",
		"composition.cue": string(must(os.ReadFile("composition.cue"))),
		"catalogue.cue":   string(must(os.ReadFile("catalogue.cue"))),
	}
	instance := &build.Instance{}
	for name, source := range sources {
		if err := instance.AddSyntax(must(parser.ParseFile(name, source))); err != nil {
			t.Fatal(err)
		}
	}
	return cuecontext.New().BuildInstance(instance)
}

func decodeAt[T any](t *testing.T, value cue.Value, path string) (decoded T) {
	t.Helper()
	if err := value.LookupPath(cue.ParsePath(path)).Decode(&decoded); err != nil {
		t.Fatal(err)
	}
	return decoded
}

func TestTheCompositionsValuesMatchVClustersSchema(t *testing.T) {
	version, schema, defaults := vclusterChart(t)
	for name, parameters := range map[string]string{
		"Defaults": "",
		"EveryParameterThatSetsAValue": `imageMirror: "mirror.example.com", pullSecret: "login", openshift: true,
			vclusterNodeSelector: {pool: "dev"}, vclusterTolerations: ["spot", "team=shop:NoSchedule"]`,
	} {
		t.Run(name, func(t *testing.T) {
			const input = "composition.spec.pipeline[0].input."
			composition := evaluate(t, parameters)
			if got := decodeAt[string](t, composition, input+"vcluster.version"); got != version {
				t.Errorf("the Composition installs vCluster %s, but the function's image has the schema of %s", got, version)
			}
			for _, path := range []string{"vcluster.values", "oneReplicaValues"} {
				// Like Helm, check the values together with the chart's defaults.
				values := chartutil.CoalesceTables(decodeAt[map[string]any](t, composition, input+path), defaults)
				if err := chartutil.ValidateAgainstSingleSchema(values, schema); err != nil {
					t.Errorf("%s:\n%v", path, err)
				}
			}
		})
	}
}

func TestEveryAllowedValueIsAValueOfVCluster(t *testing.T) {
	_, _, defaults := vclusterChart(t)
	for _, path := range decodeAt[[]string](t, evaluate(t, ""), "parameter.allowedValues") {
		_, notAMap := defaults.Table(path)
		if _, notALeaf := defaults.PathValue(path); notAMap != nil && notALeaf != nil {
			t.Errorf("the default of allowedValues has %s, which vCluster's chart does not have", path)
		}
	}
}
