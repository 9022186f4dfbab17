package oci

import (
	"fmt"
	"net/http"
	"os"

	"github.com/google/go-containerregistry/pkg/name"
	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/registry"
)

// PushChart packages a chart and pushes it to REPOSITORY/NAME:VERSION.
func (p Pusher) PushChart(repository string, c *chart.Chart) error {
	reference := repository + "/" + c.Name() + ":" + c.Metadata.Version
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
	folder, err := os.MkdirTemp("", "chart")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	file, err := chartutil.Save(c, folder)
	if err != nil {
		return err
	}
	archive, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	options := []registry.ClientOption{registry.ClientOptHTTPClient(&http.Client{Transport: p.Transport})}
	if ref.Context().Scheme() == "http" {
		options = append(options, registry.ClientOptPlainHTTP()) // As for images, on localhost and private addresses.
	}
	client, err := registry.NewClient(options...)
	if err != nil {
		return err
	}
	_, err = client.Push(archive, reference)
	return err
}
