package main

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"sigs.k8s.io/yaml"
)

// pinnedChart returns the folder of vCluster's chart in the module from which the build takes its schema.
func pinnedChart(t *testing.T) string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), "go", "mod", "download", "-C", "../../e2e/upstream/vcluster", "-json", "github.com/loft-sh/vcluster").Output()
	var module struct{ Dir string }
	if err != nil || json.Unmarshal(out, &module) != nil {
		t.Fatalf("cannot download vCluster's module: %v\n%s", err, out)
	}
	return filepath.Join(module.Dir, "chart")
}

func pinnedSchema(t *testing.T) schemas {
	t.Helper()
	schema, err := jsonschema.NewCompiler().Compile(filepath.Join(pinnedChart(t), "values.schema.json"))
	if err != nil {
		t.Fatal(err)
	}
	return schemas{"v0.36": schema}
}

func TestTheValuesThatTheFunctionSetsMatchVClustersSchema(t *testing.T) {
	// This environment takes every branch that sets a value.
	o := runningWithVolume(t, nil, "5Gi")
	o.input.Isolated, o.input.AssignedUserIDs = true, true
	o.input.VCluster.Values = volumeValues(t, `{"retentionPolicy": "Delete"}`)
	o.controlPlane = controlPlane{}
	o.controlPlane.Spec.VolumeClaimTemplates = []claim{claimOf("8Gi", "fast")}
	values := o.vclusterSpec("0.36.1", "https://shop.example:443").ForProvider.Values

	text, _ := json.Marshal(values)
	for _, want := range []string{"extraSANs", "exportKubeConfig", "networkPolicies", "runAsUser", annotationRestoredAfter, "8Gi", "fast", "Retain"} {
		if !strings.Contains(string(text), want) {
			t.Errorf("the values do not have %s, so it is not checked: %s", want, text)
		}
	}
	if err := pinnedSchema(t).check("0.36.1", decode[tree](t, string(text))); err != nil {
		t.Error(err)
	}
}

func TestVClustersSchemaReportsAUsersValueWithItsPath(t *testing.T) {
	known := pinnedSchema(t)
	for values, want := range map[string]string{
		`{"policies": {"resourceQuota": {"enable": true}}}`:                              "values.policies.resourceQuota.enable: vCluster 0.36.1 has no such value",
		`{"controlPlane": {"statefulSet": {"highAvailability": {"replicas": "three"}}}}`: "values.controlPlane.statefulSet.highAvailability.replicas: got string, want integer",
	} {
		o := newObservation()
		o.env.Spec.Values = decode[tree](t, values)
		if _, _, err := compose(o, known); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTheDefaultVolumeSizeIsTheCharts(t *testing.T) {
	var defaults tree
	if err := yaml.Unmarshal(readFile(t, filepath.Join(pinnedChart(t), "values.yaml")), &defaults); err != nil {
		t.Fatal(err)
	}
	if size := volumeSetting(defaults, "size"); size != chartVolumeSize {
		t.Errorf("the chart's default is %q, and ours is %s", size, chartVolumeSize)
	}
}
