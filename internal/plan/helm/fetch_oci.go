package helm

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
	"helm.sh/helm/v3/pkg/registry"
)

var (
	tagPattern    = regexp.MustCompile(`^\w[\w.-]{0,127}$`)
	digestPattern = regexp.MustCompile(`(?:^|@)(sha256:[0-9a-f]{64})$`)
)

// fromRegistry fetches a chart from an OCI registry. It always requests the manifest, which shows what a tag points at
// now, and that the credentials still work. It does not use Helm's client, which cannot be cancelled or limited, and
// which reads the machine's own logins.
func (c *connection) fromRegistry(ctx context.Context, at location) (*Archive, error) {
	var options []name.Option
	if c.credentials.plainHTTP {
		options = append(options, name.Insecure)
	}
	host, err := name.NewRegistry(at.url.Host, options...)
	if err != nil {
		return nil, err
	}
	login := authn.Anonymous
	if c.credentials.password != "" {
		login = &authn.Basic{Username: c.credentials.username, Password: c.credentials.password}
	}
	puller, err := remote.NewPuller(remote.WithTransport(c), remote.WithAuth(login))
	if err != nil {
		return nil, err
	}
	repository := ociRepository{c, puller, host.Repo(strings.TrimPrefix(at.url.Path, "/"))}
	manifest, err := repository.manifest(ctx, at.version, at.exactTag)
	if err != nil {
		return nil, err
	}
	layer, err := chartLayer(manifest)
	if err != nil {
		return nil, err
	}
	key := c.cacheKey(at.url, layer.Digest.String())
	if cached, found := c.cache.get(key); found {
		return cached.archive, nil
	}
	data, err := repository.blob(ctx, layer.Digest)
	if err != nil {
		return nil, c.explain(err)
	}
	archive, err := NewArchive(data)
	if err == nil {
		c.cache.put(key, cacheEntry{archive: archive})
	}
	return archive, err
}

type ociRepository struct {
	connection *connection
	puller     *remote.Puller
	name       name.Repository
}

// manifest resolves a digest, a tag or, where there is no such tag, a range of versions.
func (r ociRepository) manifest(ctx context.Context, version string, exactTag bool) ([]byte, error) {
	var reference name.Reference
	if digest := digestPattern.FindStringSubmatch(version); digest != nil {
		reference = r.name.Digest(digest[1])
	} else {
		if tagPattern.MatchString(tagOf(version)) {
			found, err := r.puller.Get(ctx, r.name.Tag(tagOf(version)))
			if err == nil {
				return found.Manifest, nil
			} else if refusal, is := errors.AsType[*transport.Error](err); !is || refusal.StatusCode != http.StatusNotFound {
				return nil, r.connection.explain(err)
			}
		}
		if exactTag {
			return nil, errNeedsTag
		}
		tags, err := r.puller.List(ctx, r.name)
		if err != nil {
			return nil, r.connection.explain(err)
		}
		if version, err = chooseVersion(versionsIn(tags), version); err != nil {
			return nil, err
		}
		reference = r.name.Tag(tagOf(version))
	}
	found, err := r.puller.Get(ctx, reference)
	if err != nil {
		return nil, r.connection.explain(err)
	}
	return found.Manifest, nil
}

// blob reads at most one byte more than MaxArchiveSize. The client verifies the digest.
func (r ociRepository) blob(ctx context.Context, digest v1.Hash) ([]byte, error) {
	layer, err := r.puller.Layer(ctx, r.name.Digest(digest.String()))
	if err != nil {
		return nil, err
	}
	content, err := layer.Compressed()
	if err != nil {
		return nil, err
	}
	defer func() { _ = content.Close() }()
	return io.ReadAll(io.LimitReader(content, MaxArchiveSize+1))
}

// tagOf returns the tag of a version. A tag cannot contain +, so Helm replaces it with _.
func tagOf(version string) string { return strings.ReplaceAll(version, "+", "_") }

// versionsIn returns the tags that are versions. It skips tags such as a date, which would look like a very high
// version.
func versionsIn(tags []string) (versions []string) {
	for _, tag := range tags {
		version := strings.ReplaceAll(tag, "_", "+")
		if _, err := semver.StrictNewVersion(strings.TrimPrefix(version, "v")); err == nil {
			versions = append(versions, version)
		}
	}
	return versions
}

func chartLayer(manifest []byte) (v1.Descriptor, error) {
	errNoChart := errors.New("what the registry has there is not a Helm chart; publish the chart with helm push")
	parsed, err := v1.ParseManifest(bytes.NewReader(manifest))
	if err != nil {
		return v1.Descriptor{}, errNoChart
	}
	i := slices.IndexFunc(parsed.Layers, func(layer v1.Descriptor) bool {
		return layer.MediaType == registry.ChartLayerMediaType || layer.MediaType == registry.LegacyChartLayerMediaType
	})
	switch {
	case i < 0:
		return v1.Descriptor{}, errNoChart
	case parsed.Layers[i].Size > MaxArchiveSize:
		return v1.Descriptor{}, errArchiveSize
	}
	return parsed.Layers[i], nil
}
