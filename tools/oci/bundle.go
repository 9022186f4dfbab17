package oci

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"helm.sh/helm/v3/pkg/chart"
)

// NameAnnotation holds the REPOSITORY:TAG of each entry of a bundle, with no registry.
const NameAnnotation = "org.opencontainers.image.ref.name"

// A Bundle holds images and charts for a registry that is not known yet. As a file it is an OCI image layout in a tar
// archive.
type Bundle struct {
	// Compression is a level of compress/gzip.
	Compression int

	entries []mutate.IndexAddendum
}

// AddImage adds one image, or an index of images for several platforms.
func (b *Bundle) AddImage(name string, images ...Image) error {
	built, err := assemble(images, b.Compression)
	if err != nil {
		return fmt.Errorf("cannot build %s: %w", name, err)
	}
	b.add(name, built)
	return nil
}

// AddChart adds a chart as charts/NAME:VERSION.
func (b *Bundle) AddChart(c *chart.Chart) error {
	built, err := chartArtifact(c)
	if err != nil {
		return fmt.Errorf("cannot package the chart %s: %w", c.Name(), err)
	}
	b.add(chartReference(chartFolder, c), built)
	return nil
}

func (b *Bundle) add(name string, a artifact) {
	b.entries = append(b.entries, mutate.IndexAddendum{Add: a, Descriptor: v1.Descriptor{Annotations: map[string]string{NameAnnotation: name}}})
}

// Save writes the bundle to a file.
func (b *Bundle) Save(file string) error {
	return inScratchFolder(func(folder string) error {
		if _, err := layout.Write(folder, mutate.AppendManifests(empty.Index, b.entries...)); err != nil {
			return err
		}
		out, err := os.Create(file)
		if err != nil {
			return err
		}
		w := tar.NewWriter(out)
		return errors.Join(w.AddFS(os.DirFS(folder)), w.Close(), out.Close())
	})
}

// PushBundle pushes all that a bundle's file holds to below a registry and path,
// and reports each reference once it is there.
func (p Pusher) PushBundle(ctx context.Context, file string, registry Registry, pushed func(reference string)) error {
	in, err := os.Open(file)
	if err != nil {
		return err
	}
	defer func() { _ = in.Close() }()
	return inScratchFolder(func(folder string) error {
		entries, err := readBundle(in, folder)
		if err != nil {
			return fmt.Errorf("%s is not a whole archive of images: %w; take flotilla_VERSION_images.tar from a release, and verify its checksum", file, err)
		}
		for _, e := range entries {
			reference := registry.Reference(e.name)
			if err := p.push(ctx, reference, e.content); err != nil {
				return err
			}
			pushed(reference)
		}
		return nil
	})
}

type bundled struct {
	name    string
	content remote.Taggable
}

// readBundle returns entries that are valid for as long as the folder exists.
func readBundle(archive io.Reader, folder string) ([]bundled, error) {
	if err := unpack(archive, folder); err != nil {
		return nil, err
	}
	index, err := layout.ImageIndexFromPath(folder)
	if err != nil {
		return nil, errors.New("it has no index.json")
	}
	manifest, err := index.IndexManifest()
	if err != nil {
		return nil, err
	}
	var entries []bundled
	for _, d := range manifest.Manifests {
		e := bundled{name: d.Annotations[NameAnnotation]}
		switch {
		case e.name == "":
			err = fmt.Errorf("%s has no name", d.Digest)
		case d.MediaType.IsIndex():
			e.content, err = index.ImageIndex(d.Digest)
		default:
			e.content, err = index.Image(d.Digest)
		}
		if err != nil {
			return nil, err
		}
		entries = append(entries, e)
	}
	if len(entries) == 0 {
		return nil, errors.New("its index is empty")
	}
	return entries, nil
}

// unpack takes only plain files, and writes nothing outside the folder.
func unpack(archive io.Reader, folder string) error {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	for r := tar.NewReader(archive); ; {
		header, err := r.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if header.Typeflag != tar.TypeReg {
			continue
		}
		if err := root.MkdirAll(path.Dir(header.Name), 0o700); err != nil {
			return err
		}
		out, err := root.Create(header.Name)
		if err != nil {
			return err
		}
		_, err = io.Copy(out, r)
		if err = errors.Join(err, out.Close()); err != nil {
			return err
		}
	}
}

func inScratchFolder(work func(folder string) error) error {
	folder, err := os.MkdirTemp("", "flotilla-oci")
	if err != nil {
		return err
	}
	return errors.Join(work(folder), os.RemoveAll(folder))
}
