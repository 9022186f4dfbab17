package release

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"debug/elf"
	"debug/macho"
	"debug/pe"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/partial"

	"github.com/flotilla-oam/flotilla"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
	"github.com/flotilla-oam/flotilla/tools/oci"
)

func TestChecksumsCoverEveryFile(t *testing.T) {
	d := newDownload(t)
	want := []string{addonPackage, imagesArchive, "index.yaml"}
	for _, platform := range cliPlatforms {
		want = append(want, cliArchive(platform))
	}
	slices.Sort(want)
	verified := strings.Fields(strings.ReplaceAll(run(t, d.dir, "env", "LC_ALL=C", "sha256sum", "--check", "--strict", "checksums.txt"), ": OK", ""))
	if diff := cmp.Diff(want, verified); diff != "" {
		t.Errorf("-want +verified:\n%s", diff)
	}
	if files, err := os.ReadDir(d.dir); len(files) != len(want)+1 {
		t.Errorf("the release has %v (%v), want only %v and their checksums", files, err, want)
	}
}

func TestTheCLIAloneRendersTheExample(t *testing.T) {
	d := newDownload(t)
	folder := filepath.Dir(d.cli(thisPlatform))
	// It has no PATH, HOME or kubeconfig.
	rendered := run(t, folder, "env", "-i", "./flotilla", "render", "-f", d.example("shop.yaml"), "--inventory", d.example("fleet.yaml"))
	d.Must(suite.Contains(rendered, "apiVersion: serving.knative.dev/v1", "environment: staging", "hello from shop-prod in us"))
	d.Must(suite.Contains(run(t, folder, "env", "-i", "./flotilla", "version"), "Client: "+flotilla.Version()+" ("+thisPlatform))

	run(t, folder, "tar", "-xzf", d.path(cliArchive(thisPlatform)))
	d.Must(suite.Contains(run(t, folder, "./kubectl-flotilla", "--help"), "kubectl flotilla [command]"))
}

func TestEachCLIIsOfItsPlatform(t *testing.T) {
	d := newDownload(t)
	for _, platform := range cliPlatforms {
		var program []byte
		var err error
		if archive := d.path(cliArchive(platform)); filepath.Ext(archive) == ".zip" {
			files, openErr := zip.OpenReader(archive)
			d.Must(openErr)
			program, err = fs.ReadFile(files, "flotilla.exe")
			d.Must(files.Close())
		} else {
			program, err = os.ReadFile(d.cli(platform))
		}
		d.Must(err)
		if got := platformOf(program); got != platform {
			t.Errorf("%s holds a program for %s", cliArchive(platform), got)
		}
	}
}

func TestEachImageIsOfItsPlatform(t *testing.T) {
	d, folder := newDownload(t), t.TempDir()
	run(t, folder, "tar", "-xf", d.path(imagesArchive))
	bundle, err := layout.ImageIndexFromPath(folder)
	d.Must(err)
	for _, name := range []string{"flotilla-controller", "flotilla-overcommit", "flotilla-function"} {
		var platforms []string
		for _, image := range d.imagesNamed(bundle, name+":v"+flotilla.Version()) {
			config, err := image.ConfigFile()
			d.Must(err)
			platform := config.Platform().String()
			if got := platformOf(d.fileOf(image, config.Config.Entrypoint[0])); got != platform {
				t.Errorf("%s for %s holds a program for %s", name, platform, got)
			}
			platforms = append(platforms, platform)
		}
		if !slices.Equal(platforms, imagePlatforms) {
			t.Errorf("%s is for %v, want %v", name, platforms, imagePlatforms)
		}
	}
}

// imagesNamed returns the one image of a name, or all of those in the index of that name.
func (d download) imagesNamed(bundle v1.ImageIndex, name string) []v1.Image {
	d.Helper()
	named := func(entry v1.Descriptor) bool { return entry.Annotations[oci.NameAnnotation] == name }
	indexes, err := partial.FindIndexes(bundle, named)
	d.Must(err)
	if len(indexes) == 1 {
		bundle, named = indexes[0], func(v1.Descriptor) bool { return true }
	}
	images, err := partial.FindImages(bundle, named)
	d.Must(err)
	return images
}

func (d download) fileOf(image v1.Image, name string) []byte {
	d.Helper()
	files := mutate.Extract(image)
	defer func() { _ = files.Close() }()
	for r := tar.NewReader(files); ; {
		header, err := r.Next()
		d.Must(err)
		if "/"+header.Name == name {
			data, err := io.ReadAll(r)
			d.Must(err)
			return data
		}
	}
}

// platformOf reads the platform from the executable's header.
func platformOf(program []byte) string {
	r := bytes.NewReader(program)
	if f, err := elf.NewFile(r); err == nil {
		if f.Section(".interp") != nil {
			return "a Linux that has its dynamic loader"
		}
		return "linux/" + map[elf.Machine]string{elf.EM_X86_64: "amd64", elf.EM_AARCH64: "arm64"}[f.Machine]
	}
	if f, err := macho.NewFile(r); err == nil {
		return "darwin/" + map[macho.Cpu]string{macho.CpuAmd64: "amd64", macho.CpuArm64: "arm64"}[f.Cpu]
	}
	if f, err := pe.NewFile(r); err == nil {
		return "windows/" + map[uint16]string{pe.IMAGE_FILE_MACHINE_AMD64: "amd64", pe.IMAGE_FILE_MACHINE_ARM64: "arm64"}[f.Machine]
	}
	return fmt.Sprintf("no known platform, starting %.4q", program)
}
