package main

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"regexp"

	"github.com/flotilla-oam/flotilla/tools/gomod"
)

var rendersObjects = regexp.MustCompile(`(?m)^kind: (Component|Trait)Definition$`)

// copyBuiltInDefinitions copies the component and trait definitions that
// KubeVela's chart installs.
func copyBuiltInDefinitions(ctx context.Context, folder string) error {
	kubevela, err := gomod.Download(ctx, ".", "github.com/oam-dev/kubevela")
	if err != nil {
		return err
	}
	files, err := glob(filepath.Join(kubevela.Dir, "charts/vela-core/templates/defwithtemplate/*.yaml"))
	if err != nil {
		return err
	}
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			return err
		}
		if !rendersObjects.Match(data) {
			continue
		}
		// This is the only Helm template syntax in these files.
		data = bytes.ReplaceAll(data, []byte(`{{ include "systemDefinitionNamespace" . }}`), []byte("vela-system"))
		if err := os.WriteFile(filepath.Join(folder, filepath.Base(file)), data, 0o644); err != nil {
			return err
		}
	}
	return nil
}
