package supervisor

import (
	"bytes"
	"context"
	"debug/elf"
	"errors"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"

	"github.com/flotilla-oam/flotilla/e2e/lab"
	"github.com/flotilla-oam/flotilla/e2e/programs"
	"github.com/flotilla-oam/flotilla/tools/oci"
)

const (
	pauseImage = lab.Mirror + "/pause:lab"
	root       = ""
)

// imageSet collects images, and the errors met on the way.
type imageSet struct {
	*supervisor
	images map[string]oci.Image
	errs   []error
}

// upstreamImages returns images by the references that upstream's charts and
// the addon's defaults ask a mirror for.
func (s *supervisor) upstreamImages(ctx context.Context) (map[string]oci.Image, error) {
	set := &imageSet{supervisor: s, images: map[string]oci.Image{}}
	shell := set.shell(ctx)
	mirror := func(repository, tag string) string { return lab.Mirror + "/" + repository + ":" + tag }
	version := func(module string) string { return s.Modules[module].Version }

	set.add(pauseImage, oci.NonRoot, []string{"/bin/sleep", "inf"}, shell)
	set.add(mirror("oamdev/vela-core", "lab"), root, []string{"/manager"}, set.programs("/manager", "vela-core"))
	set.add(mirror("oamdev/cluster-gateway", "lab"), root, nil, set.programs("/bin/apiserver", "cluster-gateway"))

	crossplane := set.programs("/bin/crossplane", "crossplane")
	for _, folder := range []string{"crds", "webhookconfigurations"} {
		set.errs = append(set.errs, crossplane.AddFolder("/"+folder, filepath.Join(s.Modules["crossplane"].Dir, "cluster", folder)))
	}
	set.add(mirror("crossplane/crossplane", version("crossplane")), oci.NonRoot, []string{"/bin/crossplane"}, crossplane)
	set.add(mirror("crossplane-contrib/provider-helm", version("provider-helm")), oci.NonRoot, []string{"/provider"},
		set.programs("/provider", "provider-helm"), set.crossplanePackage("provider-helm"))

	for _, tag := range []string{strings.TrimPrefix(version("vcluster"), "v"), programs.NextVClusterVersion} {
		set.add(mirror("loft-sh/vcluster-oss", tag), root, []string{"/vcluster", "start"},
			shell, set.programs("/vcluster", "vcluster"), set.loader("kube-apiserver"))
	}
	set.add(mirror("loft-sh/kubernetes", "v"+programs.KubernetesVersion), root, nil,
		shell, set.programs("/kubernetes/", "kube-apiserver", "kube-controller-manager", "helm", "kine"))
	// vCluster pulls these two images by version, and needs only these files from them.
	set.add(mirror("coredns/coredns", "1.12.1"), oci.NonRoot, []string{"/coredns"}, set.programs("/coredns", "coredns"))
	set.add(mirror("library/alpine", "3.20"), root, nil, shell)

	knative, err := chartutil.LoadChartfile(filepath.Join(s.Root, "compositions/charts/knative-serving/Chart.yaml"))
	if err != nil {
		return nil, err
	}
	for _, name := range []string{"activator", "autoscaler", "controller", "queue", "webhook"} {
		set.add(mirror("knative-releases/knative.dev/serving/cmd/"+name, "v"+knative.AppVersion), oci.NonRoot,
			[]string{"/ko-app/" + name}, set.programs("/ko-app/"+name, "knative-"+name))
	}
	set.add(mirror("library/traefik", "v"+programs.TraefikVersion), root, nil, set.programs("/usr/local/bin/", "traefik"), set.loader("traefik"))
	set.add(mirror("prometheus/prometheus", "v"+programs.PrometheusVersion), oci.NonRoot, []string{"/bin/prometheus"}, set.programs("/bin/", "prometheus"))

	set.errs = append(set.errs, s.command(ctx, "env", "CGO_ENABLED=0", "go", "build", "-o", s.Path("storefront"), "./e2e/storefront"))
	set.add(lab.RegistryHost+"/storefront:1.0", oci.NonRoot, []string{"/storefront"}, oci.Files{"/storefront": {From: s.Path("storefront")}})
	set.add(lab.RegistryHost+"/storefront:2.0", oci.NonRoot, []string{"/storefront"}, oci.Files{"/storefront": {From: s.Path("storefront")}}, oci.Files{"/etc/release": {Data: []byte("2.0")}})
	set.add(lab.RegistryHost+"/storefront:crashes", oci.NonRoot, []string{"/bin/sh", "-c", "echo the shelves have collapsed >&2; exit 3"}, shell)
	return set.images, errors.Join(set.errs...)
}

// upstreamCharts returns the charts that the addon asks a mirror for.
func (s *supervisor) upstreamCharts() ([]*chart.Chart, error) {
	var charts []*chart.Chart
	for _, from := range []struct{ module, folder, version string }{
		{"crossplane", "cluster/charts/crossplane", s.Modules["crossplane"].Version},
		{"vcluster", "chart", s.Modules["vcluster"].Version},
		{"vcluster", "chart", programs.NextVClusterVersion},
	} {
		c, err := loader.LoadDir(filepath.Join(s.Modules[from.module].Dir, from.folder))
		if err != nil {
			return nil, err
		}
		// Upstream sets these values when it makes a release.
		c.Metadata.Version = strings.TrimPrefix(from.version, "v")
		c.Metadata.AppVersion = c.Metadata.Version
		charts = append(charts, c)
	}
	return charts, nil
}

// add adds an image that trusts the lab's registry, as real ones trust public registries.
func (set *imageSet) add(reference, user string, entrypoint []string, contents ...oci.Files) {
	files := oci.Files{"/tmp": {}, "/etc/ssl/certs/ca-certificates.crt": {Data: set.ca.Cert}}
	for _, more := range contents {
		maps.Copy(files, more)
	}
	set.images[reference] = oci.Image{Platform: v1.Platform{OS: "linux", Architecture: runtime.GOARCH}, User: user, Entrypoint: entrypoint, Files: files}
}

// programs puts installed programs at a path, or in it if it ends in a slash.
func (set *imageSet) programs(path string, names ...string) oci.Files {
	files := oci.Files{}
	for _, name := range names {
		if strings.HasSuffix(path, "/") {
			files[path+name] = oci.File{From: set.Paths[name]}
		} else {
			files[path] = oci.File{From: set.Paths[name]}
		}
	}
	return files
}

func (set *imageSet) shell(ctx context.Context) oci.Files {
	files := oci.Files{}
	applets, err := exec.CommandContext(ctx, set.Paths["busybox"], "--list").Output()
	set.errs = append(set.errs, err)
	for applet := range strings.FieldsSeq(string(applets)) {
		files["/bin/"+applet] = oci.File{LinkTo: "busybox"}
	}
	files["/bin/busybox"] = oci.File{From: set.Paths["busybox"]}
	return files
}

// loader returns the dynamic loader that a program asks for. conda-forge's
// builds need it though they link no library.
func (set *imageSet) loader(program string) oci.Files {
	files := oci.Files{}
	binary, err := elf.Open(set.Paths[program])
	if err != nil {
		set.errs = append(set.errs, err)
		return files
	}
	defer func() { _ = binary.Close() }()
	for _, segment := range binary.Progs {
		if segment.Type == elf.PT_INTERP {
			name, err := io.ReadAll(segment.Open())
			path := string(bytes.TrimRight(name, "\x00"))
			files[path], set.errs = oci.File{From: path}, append(set.errs, err)
		}
	}
	return files
}

func (set *imageSet) crossplanePackage(module string) oci.Files {
	folder := filepath.Join(set.Modules[module].Dir, "package")
	crds, err := filepath.Glob(filepath.Join(folder, "crds", "*.yaml"))
	set.errs = append(set.errs, err)
	var documents [][]byte
	for _, file := range append([]string{filepath.Join(folder, "crossplane.yaml")}, crds...) {
		data, err := os.ReadFile(file)
		documents, set.errs = append(documents, bytes.TrimPrefix(bytes.TrimSpace(data), []byte("---\n"))), append(set.errs, err)
	}
	return oci.Files{"/package.yaml": {Data: bytes.Join(documents, []byte("\n---\n"))}}
}
