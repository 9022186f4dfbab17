// Package release tests what make release built, and a fresh clone, from outside the checkout.
package release

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/flotilla-oam/flotilla"
	"github.com/flotilla-oam/flotilla/e2e/lab"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
)

const (
	checkout     = "../../.."
	thisPlatform = runtime.GOOS + "/" + runtime.GOARCH
)

// A release has these platforms, unless make was given others.
var (
	cliPlatforms   = strings.Split(cmp.Or(os.Getenv("CLI_PLATFORMS"), "linux/amd64,linux/arm64,darwin/amd64,darwin/arm64,windows/amd64"), ",")
	imagePlatforms = strings.Split(cmp.Or(os.Getenv("IMAGE_PLATFORMS"), "linux/amd64,linux/arm64"), ",")
)

var (
	imagesArchive = "flotilla_" + flotilla.Version() + "_images.tar"
	addonPackage  = "flotilla-" + flotilla.Version() + ".tgz"
)

func cliArchive(platform string) string {
	name := "flotilla_" + flotilla.Version() + "_" + strings.ReplaceAll(platform, "/", "_")
	if strings.HasPrefix(platform, "windows/") {
		return name + ".zip"
	}
	return name + ".tar.gz"
}

// A download is a folder outside the checkout, with a copy of the release.
type download struct {
	suite.Test
	dir string
}

func newDownload(t *testing.T) download {
	t.Helper()
	d := download{suite.Test{T: t}, t.TempDir()}
	if err := os.CopyFS(d.dir, os.DirFS(filepath.Join(checkout, "dist", "release"))); err != nil {
		t.Fatalf("%v; run make release first", err)
	}
	return d
}

func (d download) path(name string) string { return filepath.Join(d.dir, name) }

// example copies an example out of the checkout, and returns where to.
func (d download) example(name string) string {
	d.Helper()
	text, err := os.ReadFile(filepath.Join(checkout, "examples", name))
	d.Must(err)
	d.Must(os.WriteFile(d.path(name), text, 0o600))
	return d.path(name)
}

// cli unpacks a platform's program, alone, into an empty folder.
func (d download) cli(platform string) string {
	d.Helper()
	folder := d.TempDir()
	run(d.T, folder, "tar", "-xzf", d.path(cliArchive(platform)), "flotilla")
	return filepath.Join(folder, "flotilla")
}

func run(t *testing.T, folder, name string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Dir = folder
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return string(out)
}

// startLab starts a node with KubeVela and no Flotilla, from the repository that the current folder is in. Each way of
// installing needs one of its own.
func startLab(t *testing.T) lab.Lab {
	t.Helper()
	must := suite.Test{T: t}.Must
	l, err := lab.Temporary()
	must(err)
	tether, held, err := os.Pipe()
	must(err)
	t.Cleanup(func() {
		end := l.Down
		if t.Failed() {
			t.Log("the lab's logs are in", l.Path("logs"))
			end = l.Stop
		}
		must(cmp.Or(end(context.WithoutCancel(t.Context())), tether.Close(), held.Close()))
	})
	must(l.Up(t.Context(), lab.Options{WithoutAddon: true}, os.Stderr, tether))
	return l
}
