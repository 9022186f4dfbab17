package main

import (
	"io/fs"
	"os"
	"path/filepath"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/repo"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-oam/flotilla"
)

// packageAddon makes a folder a Helm-style addon registry, with this version in it.
func packageAddon(folder string) error {
	assembled, err := os.MkdirTemp("", "addon")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(assembled) }()
	if err := assembleAddon(assembled); err != nil {
		return err
	}
	addon, err := addonAsChart(os.DirFS(assembled))
	if err != nil {
		return err
	}
	if _, err := chartutil.Save(addon, folder); err != nil {
		return err
	}
	// With no base URL its addresses are relative, so it can be served from anywhere.
	index, err := repo.IndexDirectory(folder, "")
	if err != nil {
		return err
	}
	return index.WriteFile(filepath.Join(folder, "index.yaml"), 0o644)
}

// addonAsChart does what vela addon package does.
func addonAsChart(files fs.FS) (*chart.Chart, error) {
	var addon struct {
		Name, Version, Description, URL string
		Tags                            []string
		System                          struct{ Vela, Kubernetes string }
	}
	if err := yaml.UnmarshalStrict(flotilla.Metadata, &addon); err != nil {
		return nil, err
	}
	c := &chart.Chart{Metadata: &chart.Metadata{
		APIVersion: chart.APIVersionV2, Type: "library", // Helm refuses to install a library.
		Name: addon.Name, Version: addon.Version, AppVersion: addon.Version, Description: addon.Description, Home: addon.URL, Keywords: addon.Tags,
		// When KubeVela installs from a registry, it reads the requirements from here and not from metadata.yaml.
		Annotations: map[string]string{"addon.name": addon.Name, "system.vela": addon.System.Vela, "system.kubernetes": addon.System.Kubernetes},
	}}
	return c, fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(files, name)
		c.Files = append(c.Files, &chart.File{Name: name, Data: data})
		return err
	})
}
