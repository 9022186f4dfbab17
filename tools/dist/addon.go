package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"sigs.k8s.io/yaml"

	"github.com/flotilla-oam/flotilla/internal/plan/render"
	"github.com/flotilla-oam/flotilla/internal/plan/source"
)

const overcommitDefinition = "definitions/resource-overcommit.cue"

// embedded has the files that are not CUE, for the addon's template.
type embedded struct {
	CRDs            []json.RawMessage `json:"crds"`
	XRD             json.RawMessage   `json:"xrd"`
	ProviderPackage string            `json:"providerPackage"`
	// KnativeWebservice is complete except for its namespace.
	KnativeWebservice source.Manifest `json:"knativeWebservice"`
	// Overcommit is JSON text, in which the addon replaces the default image.
	Overcommit string `json:"overcommit"`
}

// assembleAddon lays the addon out as vela addon enable expects it.
func assembleAddon(folder string) error {
	if err := errors.Join(os.RemoveAll(folder), os.CopyFS(folder, os.DirFS("addon"))); err != nil {
		return err
	}
	for pattern, to := range map[string]string{"metadata.yaml": ".", "definitions/*.cue": "definitions", "compositions/*.cue": "resources"} {
		if err := copyFiles(pattern, filepath.Join(folder, to)); err != nil {
			return err
		}
	}
	// KubeVela gives the addon's parameters to its template, and not to its definitions.
	files, err := readEmbedded()
	if err = errors.Join(err, os.Remove(filepath.Join(folder, overcommitDefinition))); err != nil {
		return err
	}
	data, err := json.MarshalIndent(files, "", "\t")
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(folder, "resources", "embedded.cue"), fmt.Appendf(nil, "package main\n\nembedded: %s\n", data), 0o644)
}

func readEmbedded() (embedded, error) {
	var e embedded
	crds, err := glob("api/crds/*.yaml")
	if err != nil {
		return e, err
	}
	for _, file := range crds {
		crd, err := readAsJSON(file)
		if err != nil {
			return e, err
		}
		e.CRDs = append(e.CRDs, crd)
	}
	if e.XRD, err = readAsJSON("compositions/xrd.yaml"); err != nil {
		return e, err
	}
	alias, err := source.KnativeWebservice()
	if err != nil {
		return e, err
	}
	e.KnativeWebservice = source.DefinitionManifest(alias.Kind, alias.ObjectMeta, alias.Spec)
	if e.Overcommit, err = readDefinition(overcommitDefinition); err != nil {
		return e, err
	}
	text, err := os.ReadFile("providers/flotilla.cue")
	e.ProviderPackage = string(text)
	return e, err
}

func readDefinition(file string) (string, error) {
	text, err := os.ReadFile(file)
	if err == nil {
		text, err = render.ConvertDefinition(string(text))
	}
	return string(text), err
}

func readAsJSON(file string) ([]byte, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	if data, err = yaml.YAMLToJSONStrict(data); err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return data, nil
}

func copyFiles(pattern, folder string) error {
	files, err := glob(pattern)
	if err = errors.Join(err, os.MkdirAll(folder, 0o755)); err != nil {
		return err
	}
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(folder, filepath.Base(file)), data, 0o644); err != nil {
			return err
		}
	}
	return nil
}

// glob fails if nothing matches, which means that upstream or we moved a file.
func glob(pattern string) ([]string, error) {
	files, err := filepath.Glob(pattern)
	if err == nil && len(files) == 0 {
		err = fmt.Errorf("no file matches %s", pattern)
	}
	return files, err
}
