package registration

import (
	"context"
	"net/http"
	"net/url"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

// A clusterClient is a cluster, reached with its own credentials. KubeVela's gateway
// would not do for checks: it drops the slash that ends a path.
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
	// A redirect would take the credentials wherever a Service chose.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	m := clusterClient{endpoint: c.endpoint, http: &http.Client{Transport: transport, Timeout: probeTimeout, CheckRedirect: stay}}
	m.Interface, err = kubernetes.NewForConfigAndClient(config, m.http)
	return m, err
}

// get makes one request, where client-go would by itself retry.
func (m clusterClient) get(ctx context.Context, path string) ([]byte, error) {
	result := m.Discovery().RESTClient().Get().AbsPath(path).MaxRetries(0).Do(ctx)
	body, _ := result.Raw() // Error has the same error, with the server's message.
	return body, result.Error()
}

// connectWith uses the credentials in a cluster Secret.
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
