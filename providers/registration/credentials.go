package registration

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"

	"golang.org/x/net/http/httpproxy"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// credentials are the settings that KubeVela can store for connecting to a cluster.
type credentials struct {
	endpoint      *url.URL
	ca, cert, key []byte
	token         string
	// namespace is the namespace of the kubeconfig's context. It is not stored.
	namespace string
	// proxy is the kubeconfig's proxy-url.
	proxy *url.URL
	// gatewayProxies is set by withGatewayProxies. It is not stored.
	gatewayProxies *httpproxy.Config
}

func (c credentials) restConfig() *rest.Config {
	return c.withProxy(&rest.Config{
		Host: c.endpoint.String(), BearerToken: c.token,
		TLSClientConfig: rest.TLSClientConfig{CAData: c.ca, CertData: c.cert, KeyData: c.key},
	})
}

// parseKubeconfig reads the current context of a kubeconfig. It rejects anything that would run a program,
// read a file or skip TLS verification. Its errors never quote the kubeconfig, which is secret.
func parseKubeconfig(data []byte) (credentials, error) {
	config, err := clientcmd.Load(data)
	if err != nil {
		return credentials{}, errors.New("it is not a kubeconfig; store the output of kubectl config view --minify --flatten")
	}
	context := config.Contexts[config.CurrentContext]
	if config.CurrentContext == "" && len(config.Contexts) == 1 {
		for _, only := range config.Contexts {
			context = only
		}
	}
	if context == nil || config.Clusters[context.Cluster] == nil || config.AuthInfos[context.AuthInfo] == nil {
		return credentials{}, errors.New("it has no current context with a cluster and a user; set current-context")
	}
	c := credentials{namespace: context.Namespace}
	if err := c.setCluster(config.Clusters[context.Cluster]); err != nil {
		return credentials{}, err
	}
	if err := c.setUser(config.AuthInfos[context.AuthInfo]); err != nil {
		return credentials{}, err
	}
	return c, nil
}

const fixFlatten = "embed it with kubectl config view --flatten"

func (c *credentials) setCluster(cluster *clientcmdapi.Cluster) error {
	endpoint, err := url.Parse(cluster.Server)
	switch {
	case err != nil || endpoint.Scheme != "https" || endpoint.Hostname() == "" || endpoint.User != nil:
		return errors.New("its server is not an https:// address; use the API server's TLS endpoint")
	case endpoint.RawQuery != "" || endpoint.Fragment != "":
		// The endpoint is shown in status, and a query may hold a secret.
		return errors.New("its server has a query or a fragment; give only the host, port and path")
	case cluster.InsecureSkipTLSVerify:
		return errors.New("it turns TLS verification off; set certificate-authority-data instead")
	case cluster.CertificateAuthority != "":
		return errors.New("it names a CA file; " + fixFlatten)
	case !x509.NewCertPool().AppendCertsFromPEM(cluster.CertificateAuthorityData):
		return errors.New("it has no CA certificate, and without one KubeVela would not verify the cluster; set certificate-authority-data")
	case cluster.TLSServerName != "" && cluster.TLSServerName != endpoint.Hostname():
		return fmt.Errorf("it sets tls-server-name, which KubeVela cannot store; add %s to the server's certificate", endpoint.Hostname())
	}
	c.endpoint, c.ca = endpoint, cluster.CertificateAuthorityData
	c.proxy, err = parseProxy(cluster.ProxyURL)
	return err
}

func (c *credentials) setUser(user *clientcmdapi.AuthInfo) error {
	const fix = "use a service account token or a client certificate"
	switch {
	case user.Exec != nil || user.AuthProvider != nil:
		return errors.New("it gets credentials from a plugin, which is never run; " + fix + ", or join with flotilla cluster join")
	case user.TokenFile != "" || user.ClientCertificate != "" || user.ClientKey != "":
		return errors.New("it names a credentials file; " + fixFlatten)
	case user.Impersonate != "" || user.ImpersonateUID != "" || len(user.ImpersonateGroups)+len(user.ImpersonateUserExtra) > 0:
		return errors.New("it impersonates another user, which KubeVela cannot store; " + fix + " of that user")
	case len(user.ClientCertificateData) > 0:
		if _, err := tls.X509KeyPair(user.ClientCertificateData, user.ClientKeyData); err != nil {
			return errors.New("its client certificate and key are not a pair; issue them again")
		}
		c.cert, c.key = user.ClientCertificateData, user.ClientKeyData
	case user.Token != "":
		c.token = user.Token
	default:
		return errors.New("it has no credentials; " + fix)
	}
	return nil
}
