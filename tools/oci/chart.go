package oci

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/partial"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/registry"
)

// PushChart packages a chart and pushes it to REPOSITORY/NAME:VERSION.
func (p Pusher) PushChart(repository string, c *chart.Chart) error {
	reference := chartReference(repository, c)
	if err := p.pushChart(reference, c); err != nil {
		return fmt.Errorf("cannot push %s: %w", reference, err)
	}
	return nil
}

func (p Pusher) pushChart(reference string, c *chart.Chart) error {
	ref, err := name.ParseReference(reference)
	if err != nil {
		return err
	}
	archive, err := packageChart(c)
	if err != nil {
		return err
	}
	options := []registry.ClientOption{registry.ClientOptHTTPClient(&http.Client{Transport: p.Transport})}
	if ref.Context().Scheme() == "http" {
		options = append(options, registry.ClientOptPlainHTTP()) // Use plain HTTP for localhost and private addresses, as for images.
	}
	client, err := registry.NewClient(options...)
	if err != nil {
		return err
	}
	_, err = client.Push(archive, reference)
	return err
}

func chartReference(repository string, c *chart.Chart) string {
	return repository + "/" + c.Name() + ":" + c.Metadata.Version
}

func packageChart(c *chart.Chart) (archive []byte, err error) {
	err = inScratchFolder(func(folder string) error {
		file, err := chartutil.Save(c, folder)
		if err == nil {
			archive, err = os.ReadFile(file)
		}
		return err
	})
	return archive, err
}

// chartArtifact is what helm push would send. Helm's client can only send it, and not save it.
func chartArtifact(c *chart.Chart) (v1.Image, error) {
	archive, err := packageChart(c)
	if err != nil {
		return nil, err
	}
	config, err := json.Marshal(c.Metadata)
	if err != nil {
		return nil, err
	}
	return partial.CompressedToImage(storedChart{config, static.NewLayer(archive, registry.ChartLayerMediaType)})
}

type storedChart struct {
	config  []byte
	archive v1.Layer
}

func (storedChart) MediaType() (types.MediaType, error) { return types.OCIManifestSchema1, nil }

func (s storedChart) RawConfigFile() ([]byte, error) { return s.config, nil }

func (s storedChart) LayerByDigest(v1.Hash) (partial.CompressedLayer, error) { return s.archive, nil }

func (s storedChart) RawManifest() ([]byte, error) {
	config, configErr := partial.Descriptor(static.NewLayer(s.config, registry.ConfigMediaType))
	archive, err := partial.Descriptor(s.archive)
	if err = errors.Join(configErr, err); err != nil {
		return nil, err
	}
	return json.Marshal(v1.Manifest{SchemaVersion: 2, MediaType: types.OCIManifestSchema1, Config: *config, Layers: []v1.Descriptor{*archive}})
}
