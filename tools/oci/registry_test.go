package oci

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

func TestWhereARegistryPutsThings(t *testing.T) {
	for text, want := range map[string][2]string{
		"example.com/team/":    {"example.com/team/program:v1", "example.com/team/charts/greeter:1"},
		"127.0.0.1:5001":       {"127.0.0.1:5001/program:v1", "127.0.0.1:5001/charts/greeter:1"},
		"docker.io/team":       {"docker.io/team/program:v1", "docker.io/team/greeter:1"},
		"index.docker.io/team": {"index.docker.io/team/program:v1", "index.docker.io/team/greeter:1"},
	} {
		r, err := ParseRegistry(text)
		if got := [2]string{r.Reference("program:v1"), r.Reference("charts/greeter:1")}; err != nil || got != want {
			t.Errorf("%s: got %v and the error %v, want %v", text, got, err, want)
		}
	}
}

func TestARegistryThatCannotWorkIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"localhost:5001":           "docs/reference/platforms.md",
		"localhost":                "has no dot",
		"kind-registry:5000/team":  "has no dot",
		"team":                     "write docker.io/team",
		"team/flotilla":            "write docker.io/team",
		"docker.io":                "docker.io/ACCOUNT",
		"docker.io/team/flotilla":  "docker.io/ACCOUNT",
		"https://example.com/team": "a host and path",
		"example.com/Team":         "a host and path",
		"":                         "a host and path",
	} {
		if _, err := ParseRegistry(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got the error %v, want %q", text, err, want)
		}
	}
}

func TestPushingToARegistryWithAPassword(t *testing.T) {
	open := registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user != "robot" || password != "right" {
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		open.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	host, bundle, docker := server.Listener.Addr().String(), savedBundle(t), t.TempDir()
	t.Setenv("DOCKER_CONFIG", docker)
	pushWith := func(password string) (pushed []string, err error) {
		must(t, os.WriteFile(filepath.Join(docker, "config.json"), fmt.Appendf(nil, `{"auths": {%q: {"username": "robot", "password": %q}}}`, host, password), 0o600))
		err = Pusher{Transport: http.DefaultTransport}.PushBundle(t.Context(), bundle, Registry(host+"/team"), func(reference string) { pushed = append(pushed, reference) })
		return pushed, err
	}

	if pushed, err := pushWith("wrong"); err == nil || !strings.Contains(err.Error(), "run docker login "+host) || len(pushed) > 0 {
		t.Errorf("with a wrong password, pushed %v with the error %v", pushed, err)
	}
	pushed, err := pushWith("right")
	if must(t, err); len(pushed) != 3 {
		t.Errorf("pushed %v, want two images and a chart", pushed)
	}
	for _, text := range pushed {
		reference, err := name.ParseReference(text)
		must(t, err)
		_, err = remote.Head(reference, remote.WithAuth(&authn.Basic{Username: "robot", Password: "right"}))
		must(t, err)
	}
}
