// Package oci builds images and Helm charts from files and pushes them, with no
// container engine.
package oci

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// NonRoot is the user that images without a shell conventionally run as.
const NonRoot = "65532:65532"

// A File is an entry of an image. With no field set it is a scratch folder, as /tmp is.
type File struct {
	// From is a file on this machine to copy.
	From string
	Data []byte
	// LinkTo makes it a symbolic link.
	LinkTo string
}

// Files maps absolute paths in the image to their entries.
type Files map[string]File

// AddFolder adds every file under a folder of this machine.
func (f Files) AddFolder(to, from string) error {
	return fs.WalkDir(os.DirFS(from), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			f[path.Join(to, name)] = File{From: path.Join(from, name)}
		}
		return err
	})
}

// An Image is one layer of files and a way to start them.
type Image struct {
	Platform   v1.Platform
	Entrypoint []string
	User       string
	Files      Files
}

// A Pusher pushes with the credentials that docker login or a credential helper has.
type Pusher struct {
	Transport http.RoundTripper
	// Compression is a level of compress/gzip.
	Compression int
}

// PushImage pushes one image, or an index of images for several platforms.
func (p Pusher) PushImage(ctx context.Context, reference string, images ...Image) error {
	built, err := assemble(images, p.Compression)
	if err != nil {
		return fmt.Errorf("cannot build %s: %w", reference, err)
	}
	return p.push(ctx, reference, built)
}

func (p Pusher) push(ctx context.Context, reference string, content remote.Taggable) error {
	ref, err := name.ParseReference(reference)
	if err != nil {
		return err
	}
	pusher, err := remote.NewPusher(remote.WithTransport(p.Transport), remote.WithAuthFromKeychain(authn.DefaultKeychain))
	if err == nil {
		err = pusher.Push(ctx, ref, content)
	}
	if refused, is := errors.AsType[*transport.Error](err); is && (refused.StatusCode == http.StatusUnauthorized || refused.StatusCode == http.StatusForbidden) {
		return fmt.Errorf("cannot push %s: %w; run docker login %s, as a user who may push there", reference, err, ref.Context().RegistryStr())
	}
	if err != nil {
		return fmt.Errorf("cannot push %s: %w", reference, err)
	}
	return nil
}

// An artifact is an image, an index of images or a chart.
type artifact interface {
	remote.Taggable
	mutate.Appendable
}

func assemble(images []Image, compression int) (artifact, error) {
	index := v1.ImageIndex(empty.Index)
	for _, image := range images {
		built, err := image.build(compression)
		if err != nil || len(images) == 1 {
			return built, err
		}
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: built, Descriptor: v1.Descriptor{Platform: &image.Platform}})
	}
	return index, nil
}

func (image Image) build(compression int) (v1.Image, error) {
	archive, err := image.Files.archive()
	if err != nil {
		return nil, err
	}
	layer, err := tarball.LayerFromOpener(func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(archive)), nil },
		tarball.WithMediaType(types.OCILayer), tarball.WithCompressionLevel(compression), tarball.WithCompressedCaching)
	if err != nil {
		return nil, err
	}
	base, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS: image.Platform.OS, Architecture: image.Platform.Architecture, RootFS: v1.RootFS{Type: "layers"},
		Config: v1.Config{Entrypoint: image.Entrypoint, User: image.User, Env: []string{"PATH=/usr/local/bin:/usr/bin:/bin"}},
	})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(mutate.ConfigMediaType(mutate.MediaType(base, types.OCIManifestSchema1), types.OCIConfigJSON), layer)
}

// archive has no times and no owners, so the same files give the same digest.
func (f Files) archive() ([]byte, error) {
	var buffer bytes.Buffer
	w := tar.NewWriter(&buffer)
	folders := map[string]bool{}
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(f)) {
		file, header := f[name], &tar.Header{Name: strings.TrimPrefix(name, "/"), Mode: 0o755}
		for i, c := range header.Name {
			if parent := header.Name[:i]; c == '/' && !folders[parent] {
				folders[parent] = true
				errs = append(errs, w.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: parent, Mode: 0o755}))
			}
		}
		switch {
		case file.From != "":
			var err error
			if file.Data, err = os.ReadFile(file.From); err != nil {
				return nil, err
			}
		case file.LinkTo != "":
			header.Typeflag, header.Linkname = tar.TypeSymlink, file.LinkTo
		case file.Data == nil:
			header.Typeflag, header.Mode, folders[header.Name] = tar.TypeDir, 0o1777, true
		}
		header.Size = int64(len(file.Data))
		errs = append(errs, w.WriteHeader(header))
		_, err := w.Write(file.Data)
		errs = append(errs, err)
	}
	errs = append(errs, w.Close())
	return buffer.Bytes(), errors.Join(errs...)
}
