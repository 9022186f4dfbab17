package supervisor

import (
	"context"
	"fmt"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/flotilla-oam/flotilla/e2e/lab"
	"github.com/flotilla-oam/flotilla/e2e/pki"
)

const (
	hubContext = "hub"
	hubPort    = 6443
)

// apiServers returns the names of the lab's API servers. Each listens on hubPort plus its index.
func (s *supervisor) apiServers() []string {
	names := []string{hubContext}
	for i := range s.Members {
		names = append(names, fmt.Sprintf("member%d", i+1))
	}
	return names
}

func (s *supervisor) endpoint(index int) string {
	return fmt.Sprintf("https://%s:%d", s.address(), hubPort+index)
}

func (s *supervisor) pki(name string) string { return s.Path("pki", name) }

func (s *supervisor) issueCertificates(context.Context) (err error) {
	if s.ca, err = pki.NewAuthority("flotilla-lab"); err != nil {
		return err
	}
	// The API server lets any certificate that this authority signs act as any user.
	proxyCA, err := pki.NewAuthority("front-proxy")
	if err != nil {
		return err
	}
	proxy, err := proxyCA.Issue("front-proxy", nil, nil)
	if err != nil {
		return err
	}
	if s.serving, err = s.ca.Issue("lab", nil, []string{
		"127.0.0.1", nodeIP, apiServerIP, "localhost", "*.lab.test", lab.RegistryHost,
		"kubernetes.default.svc", "*.vela-system.svc", gatewayService,
	}); err != nil {
		return err
	}
	if s.admin, err = s.ca.Issue("admin", []string{"system:masters"}, nil); err != nil {
		return err
	}
	files := map[string][]byte{}
	for name, pair := range map[string]pki.Pair{"ca": s.ca.Pair, "proxy-ca": proxyCA.Pair, "proxy": proxy, "serving": s.serving, "admin": s.admin} {
		files[s.pki(name+".crt")], files[s.pki(name+".key")] = pair.Cert, pair.Key
	}
	if err := s.write(files); err != nil {
		return err
	}
	return s.writeKubeconfig(s.Kubeconfig(), &clientcmdapi.AuthInfo{ClientCertificateData: s.admin.Cert, ClientKeyData: s.admin.Key})
}

// writeKubeconfig writes a kubeconfig with a context for every API server.
func (s *supervisor) writeKubeconfig(path string, user *clientcmdapi.AuthInfo) error {
	config := clientcmdapi.NewConfig()
	config.CurrentContext, config.AuthInfos["user"] = hubContext, user
	for i, name := range s.apiServers() {
		config.Clusters[name] = &clientcmdapi.Cluster{Server: s.endpoint(i), CertificateAuthorityData: s.ca.Cert}
		config.Contexts[name] = &clientcmdapi.Context{Cluster: name, AuthInfo: "user"}
	}
	return clientcmd.WriteToFile(*config, path)
}
