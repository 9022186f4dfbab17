package kubeconfig

import (
	"errors"
	"net/url"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
)

// Access is the address of one cluster, with credentials for it.
type Access struct {
	Cluster api.Cluster
	User    api.AuthInfo
}

// Config returns a kubeconfig whose cluster, user and context all have the given name, so that it can be
// merged with others.
func (a Access) Config(name, namespace string) api.Config {
	return api.Config{
		CurrentContext: name,
		Clusters:       map[string]*api.Cluster{name: &a.Cluster},
		AuthInfos:      map[string]*api.AuthInfo{name: &a.User},
		Contexts:       map[string]*api.Context{name: {Cluster: name, AuthInfo: name, Namespace: namespace}},
	}
}

// RESTConfig returns the access as a client configuration.
func (a Access) RESTConfig() (*rest.Config, error) {
	return clientcmd.NewDefaultClientConfig(a.Config("cluster", ""), &clientcmd.ConfigOverrides{}).ClientConfig()
}

// Current returns the access of a kubeconfig's current context, or of its only one.
func Current(config *api.Config) (Access, error) {
	context := config.Contexts[config.CurrentContext]
	if config.CurrentContext == "" && len(config.Contexts) == 1 {
		for _, only := range config.Contexts {
			context = only
		}
	}
	if context == nil || config.Clusters[context.Cluster] == nil {
		return Access{}, errors.New("it has no current context with a cluster; set current-context")
	}
	access := Access{Cluster: *config.Clusters[context.Cluster]}
	if user := config.AuthInfos[context.AuthInfo]; user != nil {
		access.User = *user
	}
	return access, nil
}

// fromStored parses a stored kubeconfig, and keeps only its embedded data. The author of the kubeconfig
// must not be able to run a program or read a file on the caller's machine.
func fromStored(data []byte) (Access, error) {
	config, err := clientcmd.Load(data)
	if err != nil {
		return Access{}, errors.New("it holds no kubeconfig") // The parser's error may quote a credential.
	}
	all, err := Current(config)
	if err != nil {
		return Access{}, err
	}
	return Access{
		api.Cluster{Server: all.Cluster.Server, CertificateAuthorityData: all.Cluster.CertificateAuthorityData, TLSServerName: all.Cluster.TLSServerName},
		api.AuthInfo{Token: all.User.Token, ClientCertificateData: all.User.ClientCertificateData, ClientKeyData: all.User.ClientKeyData},
	}.validate()
}

// FromClusterSecret reads the data of KubeVela's cluster Secret. If there is no CA, KubeVela skips
// verification, but the returned access trusts the system's CAs instead.
func FromClusterSecret(data map[string][]byte) (Access, error) {
	return Access{
		api.Cluster{Server: string(data["endpoint"]), CertificateAuthorityData: data["ca.crt"], ProxyURL: string(data["proxy-url"])},
		api.AuthInfo{Token: string(data[corev1.ServiceAccountTokenKey]), ClientCertificateData: data[corev1.TLSCertKey], ClientKeyData: data[corev1.TLSPrivateKeyKey]},
	}.validate()
}

func (a Access) validate() (Access, error) {
	if a.host() == "" {
		return Access{}, errors.New("it has no endpoint")
	}
	if a.User.Token == "" && len(a.User.ClientKeyData) == 0 {
		return Access{}, errors.New("it embeds neither a token nor a client certificate")
	}
	return a, nil
}

func (a Access) host() string {
	server, err := url.Parse(a.Cluster.Server)
	if err != nil {
		return ""
	}
	return server.Hostname()
}

// At returns the access with a different address, such as a forwarded port. The certificate is still
// verified against the original host name.
func (a Access) At(server string) Access {
	if a.Cluster.TLSServerName == "" {
		a.Cluster.TLSServerName = a.host()
	}
	a.Cluster.Server, a.Cluster.ProxyURL = server, ""
	return a
}

// A HubService is an endpoint that resolves only inside the hub.
type HubService struct{ Namespace, Name, Port string }

// HubService returns the Service that the endpoint names, if it names one.
func (a Access) HubService() (HubService, bool) {
	labels := strings.Split(strings.TrimSuffix(a.host(), ".cluster.local"), ".")
	if len(labels) != 3 || labels[2] != "svc" {
		return HubService{}, false
	}
	service := HubService{Name: labels[0], Namespace: labels[1], Port: "443"}
	if server, _ := url.Parse(a.Cluster.Server); server.Port() != "" { // It has a host, so it parses.
		service.Port = server.Port()
	}
	return service, true
}
