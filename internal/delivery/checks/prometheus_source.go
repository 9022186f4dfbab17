package checks

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/transport"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// metricSourceServer returns the server of a MetricSource, if the Applications of a namespace may use it.
// It reads the hub each time, so that new credentials and withdrawn access take effect at the next measurement.
func metricSourceServer(ctx context.Context, hub client.Reader, name, namespace string) (prometheusServer, error) {
	server := prometheusServer{name: "MetricSource " + name}
	var source v1alpha1.MetricSource
	switch err := hub.Get(ctx, client.ObjectKey{Name: name}, &source); {
	case apierrors.IsNotFound(err):
		return server, fmt.Errorf("%s does not exist; correct the check's source, or ask an administrator to create it", server.name)
	case err != nil:
		return server, fmt.Errorf("cannot read %s: %w", server.name, err)
	case !source.Allows(namespace):
		return server, fmt.Errorf("%s does not allow the namespace %s; ask an administrator to add it to spec.namespaces", server.name, namespace)
	}
	config := &transport.Config{}
	if ref := source.Spec.SecretRef; ref != nil {
		var secret corev1.Secret
		err := hub.Get(ctx, client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}, &secret)
		if err == nil {
			config, err = transportConfigFrom(secret.Data)
		}
		if err != nil {
			return server, fmt.Errorf("%s cannot use the Secret %s/%s: %w; ask an administrator to correct it", server.name, ref.Namespace, ref.Name, err)
		}
	}
	// Configs with the same certificates share their connections.
	roundTripper, err := transport.New(config)
	if err != nil {
		return server, fmt.Errorf("%s cannot use its Secret: %w; ask an administrator to correct %s", server.name, err, v1alpha1.MetricSourceCAKey)
	}
	server.knowsCredentials = config.HasTokenAuth() || config.HasBasicAuth()
	server.get = func(ctx context.Context, target string) (Response, error) {
		response, err := getFromSource(ctx, roundTripper, strings.TrimRight(source.Spec.Address, "/")+target)
		if err != nil {
			err = fmt.Errorf("cannot reach MetricSource %s: %s", name, whyUnreachable(err))
		}
		return response, err
	}
	return server, nil
}

// transportConfigFrom reads the data of a MetricSource's Secret.
func transportConfigFrom(data map[string][]byte) (*transport.Config, error) {
	config := &transport.Config{
		// A Secret that is made from a file usually ends with a line break, which a header cannot have.
		BearerToken: strings.TrimSpace(string(data[v1alpha1.MetricSourceTokenKey])),
		Username:    string(data[v1alpha1.MetricSourceUsernameKey]),
		Password:    string(data[v1alpha1.MetricSourcePasswordKey]),
		TLS:         transport.TLSConfig{CAData: data[v1alpha1.MetricSourceCAKey]},
	}
	switch {
	case (config.Username == "") != (config.Password == ""):
		return nil, errors.New("it has only one of the keys username and password")
	case config.HasTokenAuth() && config.HasBasicAuth():
		return nil, errors.New("it has both a token and a username")
	case !config.HasTokenAuth() && !config.HasBasicAuth() && !config.HasCA():
		return nil, errors.New("it has none of the keys token, username and ca.crt")
	}
	return config, nil
}

// getFromSource sends one request. Unlike an http.Client, it follows no redirect.
func getFromSource(ctx context.Context, roundTripper http.RoundTripper, address string) (Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return Response{}, err
	}
	response, err := roundTripper.RoundTrip(request)
	if err != nil {
		return Response{}, err
	}
	defer func() { _ = response.Body.Close() }()
	return readResponse(response, maxQueryResult)
}

// whyUnreachable returns the cause and the fix. It quotes only errors that cannot contain a part of the answer.
func whyUnreachable(err error) string {
	var untrusted *tls.CertificateVerificationError
	var network *net.OpError
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return "it did not answer in time; check that it is running, or make the query cheaper"
	case errors.As(err, &untrusted):
		return fmt.Sprintf("%v; ask an administrator to check its address, and %s in its Secret", untrusted.Err, v1alpha1.MetricSourceCAKey)
	case errors.As(err, &network):
		return fmt.Sprintf("%v; check that it is running, and that the hub can connect to its address", network.Err)
	}
	return "the request did not get a valid HTTP answer; ask an administrator to check its address and its Secret"
}
