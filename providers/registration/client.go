package registration

import (
	"context"
	"net/http"
	"net/url"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

// A clusterClient connects to a cluster directly, with the cluster's own credentials. Checks cannot use
// KubeVela's gateway, because it drops the trailing slash of a path.
type clusterClient struct {
	kubernetes.Interface
	http     *http.Client
	endpoint *url.URL
}

func connect(c credentials) (clusterClient, error) {
	config := c.restConfig()
	config.QPS, config.Timeout, config.WarningHandler = -1, probeTimeout, rest.NoWarnings{}
	transport, err := rest.TransportFor(config)
	if err != nil {
		return clusterClient{}, err
	}
	// Following a redirect would send the credentials to any address that a Service chooses.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	m := clusterClient{endpoint: c.endpoint, http: &http.Client{Transport: transport, Timeout: probeTimeout, CheckRedirect: stay}}
	m.Interface, err = kubernetes.NewForConfigAndClient(config, m.http)
	return m, err
}

// get makes exactly one request, without client-go's automatic retries.
func (m clusterClient) get(ctx context.Context, path string) ([]byte, error) {
	result := m.Discovery().RESTClient().Get().AbsPath(path).MaxRetries(0).Do(ctx)
	body, _ := result.Raw() // Error has the same error, with the server's message.
	return body, result.Error()
}

// connectWith connects to a cluster with the credentials in its cluster Secret.
func (e *external) connectWith(ctx context.Context, secret *corev1.Secret) (clusterClient, error) {
	c, err := credentialsIn(secret)
	if err == nil {
		c, err = e.withGatewayProxies(ctx, c)
	}
	if err != nil {
		return clusterClient{}, err
	}
	return connect(c)
}
