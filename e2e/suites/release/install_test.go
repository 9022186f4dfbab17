package release

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/flotilla-oam/flotilla"
	"github.com/flotilla-oam/flotilla/e2e/demo"
	"github.com/flotilla-oam/flotilla/e2e/lab"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
)

// released is a path of the lab's registry that only the release's archive fills.
const released = lab.RegistryHost + "/released"

var greetings = map[string]string{demo.Staging: "hello", demo.Prod: "hello from shop-prod in us"}

func TestThePackagedAddonRunsTheMainJob(t *testing.T) {
	d := newDownload(t)
	if !lab.Inside() {
		self, err := os.Executable()
		d.Must(err)
		d.Must(startLab(t).Run(t.Context(), self, "-test.v", "-test.run=^"+t.Name()+"$"))
		return
	}
	f, program := suite.New(t, demo.Limit), d.cli(thisPlatform)
	f.User.Root = d.dir // Where its commands run.
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(f.User.Run(context.WithoutCancel(t.Context()), "kubectl", "get", "pods,applications,flotilla,releases", "--all-namespaces", "--output=wide"))
		}
	})
	addons := httptest.NewServer(http.FileServer(http.Dir(d.dir)))
	defer addons.Close()

	t.Log(f.Do(program, "push-images", imagesArchive, released))
	// vela would look in the public catalogue too, which the lab has no route to.
	f.Do("kubectl", "delete", "configmap", "vela-addon-registry", "--namespace=vela-system", "--ignore-not-found")
	f.Do("vela", "addon", "registry", "add", "flotilla", "--type", "helm", "--endpoint", addons.URL)
	enable := f.User.AddonArgs()
	enable[slices.Index(enable, "./dist/flotilla")] = "flotilla"
	enable[slices.Index(enable, "registry="+lab.Registry)] = "registry=" + released
	f.Must(suite.Contains(f.Do("vela", enable...), "Flotilla is ready"))
	f.Must(suite.Contains(f.Do(program, "version"), "Addon:  "+flotilla.Version()))

	f.Do("vela", "up", "-f", d.example("shop.yaml"))
	f.Running(demo.Application)
	for cluster, want := range greetings {
		if got, err := f.User.Call(t.Context(), cluster, demo.Service); got != want {
			t.Errorf("%s answers %q (%v), want %q", cluster, got, err, want)
		}
	}

	inUse := f.Do("kubectl", "get", "pods,releases", "--all-namespaces", "--output=jsonpath={..image} {..repository}")
	f.Must(suite.Contains(inUse, released+"/flotilla-controller:v"+flotilla.Version(), released+"/flotilla-function", "oci://"+released+"/charts"))
	if strings.Contains(inUse, lab.Registry+"/") {
		t.Errorf("something comes from the checkout's make images: %s", inUse)
	}
	f.Must(suite.Contains(f.Do("kubectl", "logs", "--namespace=flotilla-system", "deployment/flotilla"), `"version":"`+flotilla.Version()+`"`))

	// With no web server, the package is unpacked.
	f.Do("tar", "-xzf", addonPackage)
	enable[slices.Index(enable, "flotilla")] = "./flotilla"
	f.Must(suite.Contains(f.Do("vela", enable...), "Flotilla is ready"))
}

// The clone has what is committed, and nothing that was built or is ignored.
func TestAFreshCloneRunsTheMainJob(t *testing.T) {
	must, clone := suite.Test{T: t}.Must, t.TempDir()
	origin, err := filepath.Abs(checkout)
	must(err)
	run(t, clone, "git", "clone", "--quiet", "file://"+origin, ".")
	t.Chdir(clone)

	l := startLab(t)
	settings, err := l.Settings()
	must(err)
	if settings.Root != clone {
		t.Fatalf("the lab was built from %s, want %s", settings.Root, clone)
	}
	printed := run(t, clone, "env", "FLOTILLA_LAB="+l.Dir, "make", "demo")
	t.Log(printed)
	for _, greeting := range greetings {
		must(suite.Contains(printed, "\n"+greeting+"\n"))
	}
	if changed := run(t, clone, "git", "status", "--porcelain"); changed != "" {
		t.Errorf("building changed the clone:\n%s", changed)
	}
}
