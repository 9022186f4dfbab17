package access

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httputil"
	"net/url"
	"path"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apiserver/pkg/authentication/authenticator"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/endpoints/handlers/responsewriters"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// streamCheckInterval limits how long a watch, a log stream or a shell continues after its access has ended.
const streamCheckInterval = time.Second

// A proxy serves the aggregated API.
type proxy struct {
	hub      client.Reader
	clusters connector
	callers  authenticator.Request
}

func (p proxy) handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+apiRoot(), discovery)
	mux.HandleFunc(path.Join(apiRoot(), "namespaces/{namespace}", connections, "{name}", proxySubresource, "{rest...}"), p.connect)
	return mux
}

// discovery lists connections with no verbs, so that no client tries to list them.
func discovery(w http.ResponseWriter, _ *http.Request) {
	responsewriters.WriteRawJSON(http.StatusOK, metav1.APIResourceList{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "APIResourceList"}, GroupVersion: groupVersion.String(),
		APIResources: []metav1.APIResource{{Name: connections, SingularName: "connection", Kind: "Connection", Namespaced: true, Verbs: metav1.Verbs{}}},
	}, w)
}

func (p proxy) connect(w http.ResponseWriter, r *http.Request) {
	caller, known, err := p.callers.AuthenticateRequest(r)
	if err != nil || !known {
		writeError(w, apierrors.NewUnauthorized("only the hub's API server may call this"))
		return
	}
	name, user := r.PathValue("name"), caller.User.GetName()
	a, err := p.authorize(r.Context(), name, user)
	if err != nil {
		writeError(w, err)
		return
	}
	next, err := p.forwarder(r.Context(), a, r.PathValue("rest"))
	if err != nil {
		writeError(w, err)
		return
	}
	ctx, disconnect := context.WithCancel(r.Context())
	defer disconnect()
	go func() {
		defer disconnect()
		_ = wait.PollUntilContextCancel(ctx, streamCheckInterval, false, func(ctx context.Context) (bool, error) {
			current, err := p.authorize(ctx, name, user)
			return err != nil || current.UID != a.UID, nil
		})
	}()
	next.ServeHTTP(w, r.WithContext(ctx))
}

// authorize returns an access if the user may use it now. The hub has already checked the user's rights, but a
// wildcard rule there must not let anyone act under another user's name.
func (p proxy) authorize(ctx context.Context, name, user string) (*v1alpha1.ClusterAccess, error) {
	a := &v1alpha1.ClusterAccess{}
	if err := p.hub.Get(ctx, client.ObjectKey{Name: name}, a); client.IgnoreNotFound(err) != nil {
		return nil, err
	}
	resource := v1alpha1.GroupVersion.WithResource("clusteraccesses").GroupResource()
	switch account := a.Status.ServiceAccount; {
	case !a.Usable(time.Now()):
		return nil, apierrors.NewForbidden(resource, name, errors.New("it has expired or been revoked; ask for another with flotilla cluster kubeconfig"))
	case user != a.Spec.User && user != serviceaccount.MakeUsername(account.Namespace, account.Name):
		return nil, apierrors.NewForbidden(resource, name, fmt.Errorf("it was not granted to %s", user))
	}
	return a, nil
}

// forwarder returns a handler that forwards a request to a path of the cluster's API, with the rights of an
// access.
func (p proxy) forwarder(ctx context.Context, a *v1alpha1.ClusterAccess, apiPath string) (http.Handler, error) {
	own, err := p.clusters.config(ctx, a.Spec.Cluster)
	if err != nil {
		return nil, err
	}
	config := asDeveloper(own, a)
	config.NextProtos = []string{"http/1.1"} // exec and port-forward upgrade the connection.
	transport, errTransport := rest.TransportFor(config)
	endpoint, errEndpoint := url.Parse(config.Host)
	return &httputil.ReverseProxy{
		Transport: transport, FlushInterval: -1,
		Rewrite: func(r *httputil.ProxyRequest) {
			// The path is cleaned first, so that .. cannot leave an endpoint that has a path prefix.
			r.Out.URL.Path, r.Out.URL.RawPath = path.Clean("/"+apiPath), ""
			r.SetURL(endpoint)
			dropIdentity(r.Out.Header)
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			writeError(w, fmt.Errorf("cannot reach cluster %q: %w", a.Spec.Cluster, err))
		},
	}, errors.Join(errTransport, errEndpoint)
}

// dropIdentity deletes the caller's identity headers. The transport sets its own only if they are absent.
func dropIdentity(header http.Header) {
	for name := range header {
		if name == "Authorization" || strings.HasPrefix(name, "Impersonate-") || strings.HasPrefix(name, "X-Remote-") {
			delete(header, name)
		}
	}
}

// writeError writes an error as a Status, as an API server does, so that kubectl shows the message.
func writeError(w http.ResponseWriter, err error) {
	var known *apierrors.StatusError
	if !errors.As(err, &known) {
		known = apierrors.NewServiceUnavailable(err.Error())
	}
	status := known.Status()
	status.APIVersion, status.Kind = "v1", "Status"
	responsewriters.WriteRawJSON(int(status.Code), status, w)
}
