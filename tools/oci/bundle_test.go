package oci

import (
	"archive/tar"
	"bytes"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"
	helmregistry "helm.sh/helm/v3/pkg/registry"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func linux(architecture string) Image {
	return Image{Platform: v1.Platform{OS: "linux", Architecture: architecture}, Files: Files{"/program": {Data: []byte("built for " + architecture)}}}
}

func savedBundle(t *testing.T) string {
	t.Helper()
	var b Bundle
	must(t, b.AddImage("both:v1", linux("amd64"), linux("arm64")))
	must(t, b.AddImage("single:v1", linux("arm64")))
	must(t, b.AddChart(&chart.Chart{
		Metadata: &chart.Metadata{APIVersion: chart.APIVersionV2, Name: "greeter", Version: "1.2.3"},
		Files:    []*chart.File{{Name: "greeting", Data: []byte("hello")}},
	}))
	file := filepath.Join(t.TempDir(), "images.tar")
	must(t, b.Save(file))
	return file
}

// push sends a bundle to a new registry, and returns where it went and what was reported.
func push(t *testing.T, file string) (to string, pushed []string, err error) {
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	t.Cleanup(server.Close)
	to = server.Listener.Addr().String() + "/team"
	err = Pusher{Transport: http.DefaultTransport}.PushBundle(t.Context(), file, Registry(to), func(reference string) { pushed = append(pushed, reference) })
	return to, pushed, err
}

func TestABundleArrivesWhole(t *testing.T) {
	to, pushed, err := push(t, savedBundle(t))
	must(t, err)
	if want := []string{to + "/both:v1", to + "/single:v1", to + "/charts/greeter:1.2.3"}; !slices.Equal(pushed, want) {
		t.Fatalf("pushed %v, want %v", pushed, want)
	}

	for _, c := range []struct{ image, architecture string }{{"both:v1", "amd64"}, {"both:v1", "arm64"}, {"single:v1", "arm64"}} {
		reference, err := name.ParseReference(to + "/" + c.image)
		must(t, err)
		image, err := remote.Image(reference, remote.WithPlatform(linux(c.architecture).Platform))
		must(t, err)
		files, err := io.ReadAll(mutate.Extract(image))
		must(t, err)
		if !bytes.Contains(files, []byte("built for "+c.architecture)) {
			t.Errorf("%s has no program for %s", c.image, c.architecture)
		}
	}

	helm, err := helmregistry.NewClient(helmregistry.ClientOptPlainHTTP(), helmregistry.ClientOptCredentialsFile(filepath.Join(t.TempDir(), "none.json")))
	must(t, err)
	pulled, err := helm.Pull(to + "/charts/greeter:1.2.3")
	must(t, err)
	c, err := loader.LoadArchive(bytes.NewReader(pulled.Chart.Data))
	must(t, err)
	if pulled.Chart.Meta.Version != "1.2.3" || len(c.Files) != 1 || string(c.Files[0].Data) != "hello" {
		t.Errorf("Helm pulled %+v with the files %v", pulled.Chart.Meta, c.Files)
	}
}

func TestABadBundleIsRefused(t *testing.T) {
	whole, err := os.ReadFile(savedBundle(t))
	must(t, err)
	holding := func(name, text string) []byte {
		var archive bytes.Buffer
		w := tar.NewWriter(&archive)
		must(t, w.WriteHeader(&tar.Header{Name: name, Size: int64(len(text))}))
		_, err := io.WriteString(w, text)
		must(t, err)
		must(t, w.Close())
		return archive.Bytes()
	}
	for name, c := range map[string]struct {
		archive []byte
		want    string
	}{
		"CutShort": {whole[:len(whole)/2+1], "is not a whole archive"},
		"Other":    {holding("flotilla", ""), "it has no index.json"},
		"Empty":    {holding("index.json", "{}"), "its index is empty"},
		"Escaping": {holding("../outside", ""), "escapes"},
	} {
		t.Run(name, func(t *testing.T) {
			file := filepath.Join(t.TempDir(), "images.tar")
			must(t, os.WriteFile(file, c.archive, 0o600))
			t.Setenv("TMPDIR", t.TempDir())
			if _, pushed, err := push(t, file); err == nil || !strings.Contains(err.Error(), c.want) || len(pushed) > 0 {
				t.Errorf("pushed %v with the error %v, want nothing and %q", pushed, err, c.want)
			}
		})
	}
}
