package supervisor

import (
	"context"
	"fmt"

	"k8s.io/client-go/discovery"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/scheme"
	"github.com/flotilla-oam/flotilla/e2e/lab"
)

const etcdURL = "http://127.0.0.1:2379"

const auditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
  - {level: Metadata, users: ["` + lab.ControllerUser + `"]}
  - {level: Metadata, verbs: [delete, deletecollection]}
`

func (s *supervisor) startAPIServers(ctx context.Context) (err error) {
	s.keepRunning(ctx, s.daemon("etcd", "--data-dir="+s.Path("etcd"), "--unsafe-no-fsync", "--logger=zap",
		"--listen-client-urls="+etcdURL, "--advertise-client-urls="+etcdURL, "--listen-peer-urls=http://127.0.0.1:2380"))
	if err := s.write(map[string][]byte{s.Path("audit.yaml"): []byte(auditPolicy)}); err != nil {
		return err
	}
	for i, name := range s.apiServers() {
		s.keepRunning(ctx, s.apiServer(i, name))
	}
	if s.config, err = clientcmd.BuildConfigFromFlags("", s.Kubeconfig()); err != nil {
		return err
	}
	s.config.QPS = -1
	for i, name := range s.apiServers() {
		config := *s.config
		config.Host = s.endpoint(i)
		server, err := discovery.NewDiscoveryClientForConfig(&config)
		if err != nil {
			return err
		}
		if err := await(ctx, "the API server of "+name, func(ctx context.Context) error {
			return server.RESTClient().Get().AbsPath("/readyz").Do(ctx).Error()
		}); err != nil {
			return err
		}
		s.keepRunning(ctx, s.controllerManager(i, name))
	}
	s.hub, err = client.New(s.config, client.Options{Scheme: scheme.New()})
	return err
}

func (s *supervisor) apiServer(index int, name string) daemon {
	d := s.daemon("kube-apiserver",
		"--etcd-servers="+etcdURL, "--etcd-prefix=/"+name,
		"--bind-address="+s.address(), "--advertise-address="+s.address(), fmt.Sprint("--secure-port=", hubPort+index),
		"--service-cluster-ip-range="+serviceIPs, "--authorization-mode=Node,RBAC",
		"--client-ca-file="+s.pki("ca.crt"), "--tls-cert-file="+s.pki("serving.crt"), "--tls-private-key-file="+s.pki("serving.key"),
		"--service-account-issuer=https://kubernetes.default.svc",
		"--service-account-key-file="+s.pki("ca.key"), "--service-account-signing-key-file="+s.pki("ca.key"),
		"--kubelet-client-certificate="+s.pki("admin.crt"), "--kubelet-client-key="+s.pki("admin.key"), "--kubelet-preferred-address-types=InternalIP",
		"--proxy-client-cert-file="+s.pki("proxy.crt"), "--proxy-client-key-file="+s.pki("proxy.key"),
		"--requestheader-client-ca-file="+s.pki("proxy-ca.crt"), "--requestheader-allowed-names=front-proxy",
		"--requestheader-username-headers=X-Remote-User", "--requestheader-group-headers=X-Remote-Group",
		"--requestheader-extra-headers-prefix=X-Remote-Extra-",
	)
	if name == hubContext {
		d.args = append(d.args, "--audit-policy-file="+s.Path("audit.yaml"), "--audit-log-path="+s.AuditLog())
	}
	if s.PrivateRegistry {
		// Otherwise a pod with no password could run what another has pulled.
		d.args = append(d.args, "--enable-admission-plugins=AlwaysPullImages")
	}
	if d.name = name + "-apiserver"; s.HubOnly {
		d.args = append(d.args, "--endpoint-reconciler-type=none") // An endpoint cannot be a loopback address.
	}
	return d
}

func (s *supervisor) controllerManager(index int, name string) daemon {
	d := s.daemon("kube-controller-manager",
		"--kubeconfig="+s.Kubeconfig(), "--master="+s.endpoint(index), "--leader-elect=false", "--secure-port=0",
		"--root-ca-file="+s.pki("ca.crt"), "--service-account-private-key-file="+s.pki("ca.key"),
		"--flex-volume-plugin-dir="+s.Path("volume-plugins"),
	)
	if d.name = name + "-controller-manager"; s.HubOnly {
		// With no node, only the controllers for deletion, service accounts and aggregated roles are needed.
		d.args = append(d.args, "--controllers=garbage-collector-controller,namespace-controller,serviceaccount-controller,serviceaccount-token-controller,clusterrole-aggregation-controller")
	}
	return d
}
