package main

import (
	"encoding/json"
	"maps"
	"os"
	"strings"
	"testing"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/encoding/protojson"
	"sigs.k8s.io/yaml"
)

// firstInput is the input of 0.1.0. The tests of internal/controller/compositionmigration
// show that the controller converts it to migratedInput.
const firstInput, migratedInput = "testdata/first-input.json", "testdata/migrated-input.json"

func readFile(t *testing.T, path string) []byte {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

// request returns a request about an existing environment that has Knative and Traefik.
func request(t *testing.T, inputFile, spec string) *fnv1.RunFunctionRequest {
	t.Helper()
	req := &fnv1.RunFunctionRequest{}
	if err := protojson.Unmarshal([]byte(`{"input": `+string(readFile(t, inputFile))+`, "requiredResources": {"VClusterAddOn": {}}, "observed": {
		"composite": {"resource": {"metadata": {"name": "shop"}, "spec": `+spec+`}},
		"resources": {"namespace": {}, "vcluster": {}, "addon-knative-serving": {}, "addon-traefik": {}}}}`), req); err != nil {
		t.Fatal(err)
	}
	return req
}

func call(t *testing.T, req *fnv1.RunFunctionRequest) *fnv1.RunFunctionResponse {
	t.Helper()
	rsp, err := (&Function{schemas: testSchemas(t)}).RunFunction(t.Context(), req)
	if err != nil {
		t.Fatal(err)
	}
	return rsp
}

func isFatal(rsp *fnv1.RunFunctionResponse) bool {
	return len(rsp.GetResults()) == 1 && rsp.GetResults()[0].GetSeverity() == fnv1.Severity_SEVERITY_FATAL
}

func TestAMigratedEnvironmentKeepsTheResourcesThatItHad(t *testing.T) {
	var cases map[string]struct {
		Spec      json.RawMessage
		Resources map[string]tree
	}
	if err := yaml.Unmarshal(readFile(t, "testdata/composed-by-0.3.0.yaml"), &cases); err != nil || len(cases) == 0 {
		t.Fatalf("there are no cases: %v", err)
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			req := request(t, migratedInput, string(c.Spec))
			clear(req.Observed.Resources)
			for name, object := range c.Resources {
				observed := maps.Clone(object)
				if object["kind"] == "Release" {
					observed["status"] = decode[tree](t, `{"conditions": [{"type": "Ready", "status": "True"}], "atProvider": {"revision": 1, "state": "deployed"}}`)
				}
				var err error
				if req.Observed.Resources[name], err = resourceOf(observed, true); err != nil {
					t.Fatal(err)
				}
			}
			got := map[string]tree{}
			for name, r := range call(t, req).GetDesired().GetResources() {
				got[name] = r.GetResource().AsMap()
			}
			// Since 0.4.0 every vCluster's namespace has this label, whichever revision it is on.
			want := maps.Clone(c.Resources)
			want[nameNamespace] = with(want[nameNamespace], "shop", "metadata", "labels", labelVCluster)
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("-want +got:\n%s", diff)
			}
		})
	}
}

func TestAnInputOfTheFirstReleaseIsFatalAndChangesNothing(t *testing.T) {
	req := request(t, firstInput, `{}`)
	for _, supplied := range []map[string]*fnv1.Resources{nil, req.GetRequiredResources()} {
		req.RequiredResources = supplied
		rsp := call(t, req)
		if !isFatal(rsp) || !strings.Contains(rsp.GetResults()[0].GetMessage(), "Flotilla 0.1.0") {
			t.Errorf("want a fatal result that names the release, got %v", rsp)
		}
		// A false Accepted condition would fail a join-cluster step that only has to wait.
		if rsp.GetDesired() != nil || len(rsp.GetConditions()) > 0 {
			t.Errorf("want no resources and no conditions, got %v", rsp)
		}
	}
}

func TestAnEmptyListOfDefaultAddOnsIsACurrentInput(t *testing.T) {
	if err := decode[input](t, `{"vcluster": {"name": "vcluster"}, "defaultAddOns": []}`).validate(); err != nil {
		t.Error(err)
	}
}

func TestAnInvalidSpecIsFatalOnlyOnceTheCatalogueIsKnown(t *testing.T) {
	req := request(t, migratedInput, `{"addons": {"own": {}}}`)
	rsp := call(t, req)
	if !isFatal(rsp) || rsp.GetConditions()[0].GetStatus() != fnv1.Status_STATUS_CONDITION_FALSE {
		t.Errorf("an unknown add-on is not refused: %v", rsp)
	}
	req.RequiredResources = nil
	rsp = call(t, req)
	if len(rsp.GetResults()) != 0 || rsp.GetRequirements().GetResources()[kindAddOn] == nil || len(rsp.GetDesired().GetResources()) != 4 {
		t.Errorf("want the catalogue asked for, and all resources kept: %v", rsp)
	}
}
