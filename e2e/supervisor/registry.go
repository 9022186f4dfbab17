package supervisor

import (
	"compress/gzip"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"regexp"

	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/e2e/lab"
	"github.com/flotilla-oam/flotilla/tools/oci"
)

// startRegistry serves images and charts over TLS, as a real registry would.
func (s *supervisor) startRegistry(context.Context) error {
	if err := os.Mkdir(s.Path("registry"), 0o755); err != nil {
		return err
	}
	listener, err := net.Listen("tcp", lab.InternetAddress+":443")
	if err != nil {
		return err
	}
	handler := registry.New(registry.WithBlobHandler(registry.NewDiskBlobHandler(s.Path("registry"))), registry.Logger(log.New(io.Discard, "", 0)))
	if s.PrivateRegistry {
		handler = withOnlyKubeVelaOpen(handler)
	}
	// It reads one upload at a time, which deadlocks uploads that share an HTTP/2 connection.
	server := &http.Server{Handler: withPassword(handler), Protocols: new(http.Protocols)}
	server.Protocols.SetHTTP1(true)
	go func() { log.Fatal(server.ServeTLS(listener, s.pki("serving.crt"), s.pki("serving.key"))) }()
	return nil
}

// withPassword requires a password from clients that call the registry by its private name.
func withPassword(registry http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if name, password, _ := r.BasicAuth(); r.Host == lab.PrivateRegistryHost && (name != lab.RegistryUser || password != lab.RegistryPassword) {
			w.Header().Set("WWW-Authenticate", `Basic realm="lab"`)
			http.Error(w, "this registry needs a password", http.StatusUnauthorized)
			return
		}
		registry.ServeHTTP(w, r)
	})
}

// withOnlyKubeVelaOpen refuses pulls by the public name, except of KubeVela's images, so that nothing else works
// without the password.
func withOnlyKubeVelaOpen(registry http.Handler) http.Handler {
	open := regexp.MustCompile(`^/v2/($|mirror/(oamdev|pause)/)`)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Host != lab.PrivateRegistryHost && r.Method == http.MethodGet && !open.MatchString(r.URL.Path) {
			http.Error(w, "this lab serves that only as "+lab.PrivateRegistryHost, http.StatusForbidden)
			return
		}
		registry.ServeHTTP(w, r)
	})
}

// pushUpstream fills the mirror with upstream's images and charts, as near as
// they can be assembled from the installed programs.
func (s *supervisor) pushUpstream(ctx context.Context) error {
	images, err := s.upstreamImages(ctx)
	if err != nil {
		return err
	}
	charts, err := s.upstreamCharts()
	if err != nil {
		return err
	}
	pusher := oci.Pusher{Transport: remote.DefaultTransport, Compression: gzip.NoCompression}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(2)
	for reference, image := range images {
		group.Go(func() error { return pusher.PushImage(ctx, reference, image) })
	}
	for _, c := range charts {
		group.Go(func() error { return pusher.PushChart(lab.Mirror+"/charts", c) })
	}
	return group.Wait()
}

func (s *supervisor) pushOwn(ctx context.Context) error {
	if !s.PrivateRegistry {
		return s.command(ctx, "make", "images", "REGISTRY="+lab.Registry)
	}
	login := fmt.Appendf(nil, `{"auths": {%q: {"username": %q, "password": %q, "auth": %q}}}`, lab.PrivateRegistryHost,
		lab.RegistryUser, lab.RegistryPassword, base64.StdEncoding.EncodeToString([]byte(lab.RegistryUser+":"+lab.RegistryPassword)))
	if err := errors.Join(s.write(map[string][]byte{s.Path("docker", "config.json"): login}), s.hub.Create(ctx, &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: velaNamespace, Name: lab.PullSecret},
		Type:       corev1.SecretTypeDockerConfigJson, Data: map[string][]byte{corev1.DockerConfigJsonKey: login},
	})); err != nil {
		return err
	}
	return s.command(ctx, "env", "DOCKER_CONFIG="+s.Path("docker"), "make", "images", "REGISTRY="+s.WithRegistryHost(lab.Registry))
}
