package main

import (
	"compress/gzip"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"helm.sh/helm/v3/pkg/chart"

	"github.com/flotilla-oam/flotilla"
	"github.com/flotilla-oam/flotilla/tools/gomod"
	"github.com/flotilla-oam/flotilla/tools/oci"
)

// vclusterPins is the module that the lab builds vCluster from.
const vclusterPins = "e2e/upstream/vcluster"

func listPrograms(ctx context.Context) ([]program, error) {
	vcluster, err := gomod.Download(ctx, vclusterPins, "github.com/loft-sh/vcluster")
	if err != nil {
		return nil, err
	}
	minor := strings.TrimPrefix(vcluster.Version[:strings.LastIndex(vcluster.Version, ".")], "v")
	functionFiles := oci.Files{
		// An image with a package.yaml at its root is a Crossplane package.
		"/package.yaml": {From: "compositions/function/package.yaml"},
		// The function checks a vCluster's values against this, and those of its add-ons against the others.
		"/schemas/vcluster-" + minor + ".json": {From: filepath.Join(vcluster.Dir, "chart", "values.schema.json")},
	}
	schemas, err := glob("compositions/charts/*/values.schema.json")
	if err != nil {
		return nil, err
	}
	for _, file := range schemas {
		functionFiles["/schemas/chart-"+filepath.Base(filepath.Dir(file))+".json"] = oci.File{From: file}
	}
	return []program{
		{name: "flotilla-controller", folder: "cmd/flotilla-controller"},
		{name: "flotilla-overcommit", folder: "cmd/flotilla-overcommit"},
		{name: "flotilla-function", folder: "compositions/function", extra: functionFiles},
	}, nil
}

// A store receives images and charts, by their names below the addon's registry parameter.
type store interface {
	AddImage(name string, images ...oci.Image) error
	AddChart(c *chart.Chart) error
}

// buildImages builds everything that the addon pulls from its registry parameter.
func buildImages(ctx context.Context, platforms []v1.Platform, into store) error {
	programs, err := listPrograms(ctx)
	if err != nil {
		return err
	}
	for _, p := range programs {
		var images []oci.Image
		for _, platform := range platforms {
			binary, err := p.build(ctx, platform)
			if err != nil {
				return err
			}
			files := oci.Files{"/" + p.name: {From: binary}}
			maps.Copy(files, p.extra)
			images = append(images, oci.Image{Platform: platform, User: oci.NonRoot, Entrypoint: []string{"/" + p.name}, Files: files})
		}
		if err := into.AddImage(p.name+":v"+flotilla.Version(), images...); err != nil {
			return err
		}
	}

	charts, err := loadCharts(ctx)
	if err != nil {
		return err
	}
	for _, c := range charts {
		c.Metadata.Version = flotilla.Version()
		if err := into.AddChart(c); err != nil {
			return err
		}
	}
	return nil
}

func pushImages(ctx context.Context, location, platformList string) error {
	registry, err := oci.ParseRegistry(location)
	if err != nil {
		return err
	}
	platforms, err := parsePlatforms(platformList)
	if err != nil {
		return err
	}
	return buildImages(ctx, platforms, registryStore{ctx, registry, oci.Pusher{Transport: remote.DefaultTransport, Compression: gzip.BestSpeed}})
}

// registryStore is a store that pushes to a registry.
type registryStore struct {
	ctx      context.Context
	registry oci.Registry
	pusher   oci.Pusher
}

func (p registryStore) AddImage(name string, images ...oci.Image) error {
	if err := p.pusher.PushImage(p.ctx, p.registry.Reference(name), images...); err != nil {
		return err
	}
	fmt.Printf("pushed %s\n", p.registry.Reference(name))
	return nil
}

func (p registryStore) AddChart(c *chart.Chart) error {
	if err := p.pusher.PushChart(p.registry.Charts(), c); err != nil {
		return err
	}
	fmt.Printf("pushed %s/%s:%s\n", p.registry.Charts(), c.Name(), c.Metadata.Version)
	return nil
}
