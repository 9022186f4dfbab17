package oci

import (
	"fmt"
	"net"
	"path"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
)

// chartFolder is where charts are below a registry's path, and in a bundle.
const chartFolder = "charts"

// A Registry is the host and path that Flotilla's images and charts go below.
type Registry string

// ParseRegistry refuses a registry that the addon could not be installed from, before anything is built or pushed.
func ParseRegistry(text string) (Registry, error) {
	r := Registry(strings.TrimSuffix(text, "/"))
	host, below, _ := strings.Cut(string(r), "/")
	_, port, _ := net.SplitHostPort(host)
	_, invalid := name.NewRepository(string(r) + "/flotilla")
	switch {
	case invalid != nil || host == "" || strings.Contains(text, "//"):
		return "", fmt.Errorf("REGISTRY is a host and path, such as registry.example.com/platform, not %q", text)
	case !strings.Contains(host, ".") && (port != "" || host == "localhost"):
		return "", fmt.Errorf("the host %s has no dot, and Crossplane pulls from no such host; give the registry a name with a dot, "+
			"as docs/reference/platforms.md does for kind, or push to 127.0.0.1 if the hub knows the registry by another name", host)
	case !strings.Contains(host, "."):
		return "", fmt.Errorf("REGISTRY is a host and path, such as registry.example.com/platform, not %q; for Docker Hub, write docker.io/%s", text, host)
	case r.onDockerHub() && (below == "" || strings.Contains(below, "/")):
		return "", fmt.Errorf("REGISTRY on Docker Hub is docker.io/ACCOUNT, not %q, as it takes no repository but ACCOUNT/NAME", text)
	}
	return r, nil
}

func (r Registry) onDockerHub() bool {
	host, _, _ := strings.Cut(string(r), "/")
	return host == "docker.io" || host == "index.docker.io" || host == "registry-1.docker.io"
}

// Charts returns the repository of the charts. The addon's catalogue.cue has the same rule.
func (r Registry) Charts() string {
	if r.onDockerHub() {
		return string(r)
	}
	return path.Join(string(r), chartFolder)
}

// Reference returns where an image, or an entry of a bundle, goes.
func (r Registry) Reference(entry string) string {
	if chart, is := strings.CutPrefix(entry, chartFolder+"/"); is {
		return r.Charts() + "/" + chart
	}
	return string(r) + "/" + entry
}
