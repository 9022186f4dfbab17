package supervisor

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/flotilla-oam/flotilla/e2e/lab"
)

const cniConfig = `{
	"cniVersion": "1.0.0",
	"name": "pods",
	"plugins": [{
		"type": "bridge", "bridge": "cni0", "isDefaultGateway": true, "hairpinMode": true,
		"ipam": {"type": "host-local", "subnet": "` + podRange + `", "dataDir": "/run/cni-ipam"}
	}]
}`

const containerdConfig = `version = 2
[plugins."io.containerd.internal.v1.opt"]
  path = "/var/lib/containerd-opt"
[plugins."io.containerd.grpc.v1.cri"]
  sandbox_image = %q
  # The lab may itself be in a container that allows neither.
  restrict_oom_score_adj = true
  disable_apparmor = true
  # As containerd 2 does by default.
  enable_unprivileged_ports = true
[plugins."io.containerd.grpc.v1.cri".cni]
  bin_dir = %q
  conf_dir = "/run/cni"
`

// The lab shares the machine's disk, which the kubelet must not clean up.
const kubeletConfig = `apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication: {x509: {clientCAFile: %q}}
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
cgroupDriver: cgroupfs
failCgroupV1: false
failSwapOn: false
oomScoreAdj: 0
clusterDNS: [` + nodeIP + `]
clusterDomain: cluster.local
volumePluginDir: /var/lib/kubelet/volume-plugins
serializeImagePulls: false
registryPullQPS: 0
imageGCHighThresholdPercent: 100
evictionHard: {memory.available: 100Mi, nodefs.available: "0%%", imagefs.available: "0%%"}
`

func (s *supervisor) startNode(ctx context.Context) error {
	identity, err := s.ca.Issue("system:node:"+nodeName, []string{"system:nodes"}, nil)
	if err != nil {
		return err
	}
	if err := errors.Join(
		s.writeKubeconfig(s.pki("kubelet.kubeconfig"), &clientcmdapi.AuthInfo{ClientCertificateData: identity.Cert, ClientKeyData: identity.Key}),
		s.write(map[string][]byte{
			"/run/cni/pods.conflist":  []byte(cniConfig),
			s.Path("containerd.toml"): fmt.Appendf(nil, containerdConfig, pauseImage, s.Paths["cni-plugins"]),
			s.Path("kubelet.yaml"):    fmt.Appendf(nil, kubeletConfig, s.pki("ca.crt")),
		}),
	); err != nil {
		return err
	}
	s.keepRunning(ctx, s.daemon("containerd", "--config="+s.Path("containerd.toml")))
	s.keepRunning(ctx, s.daemon("kube-scheduler", "--kubeconfig="+s.Kubeconfig(), "--leader-elect=false", "--secure-port=0"))
	s.keepRunning(ctx, s.daemon("kubelet", "--config="+s.Path("kubelet.yaml"), "--kubeconfig="+s.pki("kubelet.kubeconfig"), "--node-ip="+nodeIP))
	// The zeros keep it from setting anything machine-wide.
	s.keepRunning(ctx, s.daemon("kube-proxy", "--kubeconfig="+s.Kubeconfig(), "--proxy-mode=iptables", "--cluster-cidr="+podRange,
		"--conntrack-max-per-core=0", "--conntrack-tcp-timeout-established=0", "--conntrack-tcp-timeout-close-wait=0", "--oom-score-adj=0"))
	s.keepRunning(ctx, s.daemon(lab.Firewall, "--node="+nodeName))
	if err := errors.Join(s.startProvisioner(ctx), s.startLoadBalancers(ctx), s.startIngress(ctx), s.startExternalDNS(ctx), startInternet()); err != nil {
		return err
	}
	return await(ctx, "the node", func(ctx context.Context) error {
		var node corev1.Node
		if err := s.hub.Get(ctx, types.NamespacedName{Name: nodeName}, &node); err != nil {
			return err
		}
		if !slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
			return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
		}) {
			return fmt.Errorf("it is not ready: %v", node.Status.Conditions)
		}
		return nil
	})
}
