package helm

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-oam/flotilla/internal/input"
)

const (
	schemeOCI = "oci"
	latest    = "latest"
)

// A location is a ChartReference that has been parsed.
type location struct {
	// url is the address of an OCI repository (without a tag), of an archive, or of an HTTP repository.
	url *url.URL
	// chart is set only for an HTTP repository.
	chart string
	// version is empty only for an archive.
	version string
	// exactTag is set if the version in a registry must not be read as a range.
	exactTag bool
}

// locate parses a reference that is written at path.
func (c ChartReference) locate(path *field.Path) (location, input.Problems) {
	wrong := func(child string, cause any) (location, input.Problems) {
		return location{}, input.Problems{input.ProblemAt(path.Child(child), "%v", cause)}
	}
	isName := !strings.Contains(c.Source, "://")
	switch {
	case c.Source == "":
		return wrong("source", "missing; give an oci:// address, the URL of an archive, or a chart's name with repoURL")
	case isName && c.RepoURL == "":
		return wrong("source", "this is not a URL; give an oci:// address or the URL of an archive, or add the repoURL of a repository with a chart of this name")
	}
	address, child := c.Source, "source"
	if isName {
		address, child = c.RepoURL, "repoURL"
	}
	parsed, err := parseAddress(address)
	if err != nil {
		return wrong(child, err)
	}
	switch {
	case parsed.Scheme == schemeOCI:
		if isName {
			parsed = parsed.JoinPath(c.Source)
		}
		at, err := inRegistry(parsed, c.Version)
		if err != nil {
			return wrong("source", err)
		}
		return at, nil
	case isName:
		return location{url: parsed, chart: c.Source, version: cmp.Or(c.Version, latest)}, nil
	}
	return location{url: parsed}, nil
}

// parseAddress does not quote the address in its errors, since that may hold a password.
func parseAddress(address string) (*url.URL, error) {
	parsed, err := url.Parse(address)
	switch {
	case err != nil:
		return nil, errors.New("this is not a valid URL; check it for spaces and for a wrong port")
	case parsed.Scheme != schemeOCI && parsed.Scheme != "https" && parsed.Scheme != "http" || parsed.Hostname() == "":
		return nil, errors.New("expected a URL that starts with oci://, https:// or http://, and then a host")
	case parsed.User != nil:
		return nil, errors.New("the URL has credentials in it; put them in a Secret, and name that in auth.secretRef")
	}
	return parsed, nil
}

// inRegistry moves a tag or digest from an oci:// address to the version.
func inRegistry(address *url.URL, version string) (location, error) {
	repository, written := strings.Trim(address.Path, "/"), ""
	if end := strings.IndexAny(repository, ":@"); end >= 0 {
		repository, written = repository[:end], repository[end+1:]
	}
	if written != "" && version != "" && version != latest && version != written {
		return location{}, fmt.Errorf("the address ends in %s, but version is %s; remove one of the two", written, version)
	}
	at := location{url: &url.URL{Scheme: schemeOCI, Host: address.Host, Path: "/" + repository}, version: cmp.Or(written, version, latest)}
	if _, err := name.NewRepository(at.url.Host + at.url.Path); err != nil || repository == "" {
		return location{}, errors.New("expected oci://HOST/PATH/CHART, in lower case")
	}
	return at, nil
}

// String leaves out a URL's query, which may be a signature.
func (l location) String() string {
	address := withoutQuery(l.url)
	switch {
	case l.chart != "":
		return fmt.Sprintf("chart %s (%s) from %s", l.chart, l.version, address)
	case l.version != "":
		return fmt.Sprintf("chart %s (%s)", address, l.version)
	}
	return "chart " + address
}

func withoutQuery(address *url.URL) string {
	return address.Scheme + "://" + address.Host + address.EscapedPath()
}
