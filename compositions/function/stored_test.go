package main

import (
	"os"
	"path/filepath"
	"testing"

	"sigs.k8s.io/yaml"
)

func TestStoredEnvironmentsAreRead(t *testing.T) {
	files, err := filepath.Glob("../../api/stored/testdata/*/vclusterenvironment.yaml")
	if err != nil || len(files) == 0 {
		t.Fatalf("there is no stored environment: %v", err)
	}
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err == nil {
			text, err = yaml.YAMLToJSON(text)
		}
		if err != nil {
			t.Fatal(err)
		}
		e := decode[environment](t, string(text))
		if s := e.Status; s.Stage != stageReady || s.Version == "" || s.CredentialsExpireAt == "" || len(s.Conditions) == 0 || e.Spec.ClusterSet == "" {
			t.Errorf("%s: want a ready environment with its version, expiry, conditions and set, got %+v", file, e)
		}
	}
}
