package charts

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/flotilla-oam/flotilla/e2e/pki"
	"github.com/flotilla-oam/flotilla/e2e/programs"
	"github.com/flotilla-oam/flotilla/e2e/user"
)

const (
	// prerequisitesVariable is set in the process that has a network of its own.
	prerequisitesVariable = "FLOTILLA_CHART_SUPPLIES"
	waitLimit             = 3 * time.Minute
)

// prerequisites are what must be downloaded or built beforehand.
type prerequisites struct {
	Programs map[string]string
	// Charts is the folder of our packaged charts.
	Charts string
}

// A cluster is an API server with no nodes. Its Services have loopback addresses, so a program that listens on a
// Service's port serves that Service.
type cluster struct {
	*testing.T
	prerequisites
	kubernetes.Interface
	dir, kubeconfig string
	authority       *pki.Authority
}

// withCluster runs the calling test again in namespaces of its own, where it has
// only loopback, every port is free, and no process outlives it. That needs root.
func withCluster(t *testing.T, test func(cluster)) {
	t.Helper()
	var s prerequisites
	if given := os.Getenv(prerequisitesVariable); given != "" {
		must(t, json.Unmarshal([]byte(given), &s))
		test(startCluster(t, s))
		return
	}
	installed, err := programs.InstallForCharts(t.Context(), root, os.Stderr)
	must(t, err)
	s = prerequisites{installed.Paths, t.TempDir()}
	run(t, "go", "run", "./tools/dist", "charts", s.Charts)
	given, err := json.Marshal(s)
	must(t, err)
	again := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
	again.Env = []string{prerequisitesVariable + "=" + string(given), "PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir()}
	again.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET | syscall.CLONE_NEWPID, Pdeathsig: syscall.SIGKILL}
	again.Stdout, again.Stderr = t.Output(), t.Output()
	must(t, again.Run())
}

func startCluster(t *testing.T, s prerequisites) cluster {
	t.Helper()
	run(t, "ip", "link", "set", "lo", "up")
	authority, err := pki.NewAuthority("charts")
	must(t, err)
	admin, err := authority.Issue("admin", []string{"system:masters"}, []string{"127.0.0.1"})
	must(t, err)
	c := cluster{T: t, prerequisites: s, dir: t.TempDir(), authority: authority}
	ca, cert, key := c.write("ca.crt", authority.Cert), c.write("admin.crt", admin.Cert), c.write("admin.key", admin.Key)
	c.kubeconfig = filepath.Join(c.dir, "kubeconfig")
	must(t, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"bare": {Server: "https://127.0.0.1:6443", CertificateAuthority: ca}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"bare": {ClientCertificate: cert, ClientKey: key}},
		Contexts:       map[string]*clientcmdapi.Context{"bare": {Cluster: "bare", AuthInfo: "bare"}},
		CurrentContext: "bare",
	}, c.kubeconfig))
	t.Setenv("KUBECONFIG", c.kubeconfig)
	config, err := clientcmd.BuildConfigFromFlags("", c.kubeconfig)
	must(t, err)
	config.QPS = -1
	c.Interface, err = kubernetes.NewForConfig(config)
	must(t, err)

	c.start("etcd", nil, "--data-dir="+filepath.Join(c.dir, "etcd"), "--unsafe-no-fsync", "--logger=zap",
		"--listen-client-urls=http://127.0.0.1:2379", "--advertise-client-urls=http://127.0.0.1:2379", "--listen-peer-urls=http://127.0.0.1:2380")
	c.start("kube-apiserver", nil, "--etcd-servers=http://127.0.0.1:2379", "--bind-address=127.0.0.1", "--advertise-address=127.0.0.1",
		"--endpoint-reconciler-type=none", "--service-cluster-ip-range=127.1.0.0/24",
		"--client-ca-file="+ca, "--tls-cert-file="+cert, "--tls-private-key-file="+key,
		"--service-account-issuer=bare", "--service-account-key-file="+key, "--service-account-signing-key-file="+key)
	c.eventually(func() error { return c.Discovery().RESTClient().Get().AbsPath("/readyz").Do(t.Context()).Error() })
	return c
}

// subtest runs a subtest, and stops the programs that it started when it ends.
func (c cluster) subtest(name string, test func(cluster)) {
	c.Run(name, func(t *testing.T) {
		c.T = t
		test(c)
	})
}

func (c cluster) must(err error) {
	c.Helper()
	must(c.T, err)
}

func (c cluster) eventually(check func() error) {
	c.Helper()
	c.must(user.Await(c.Context(), waitLimit, check))
}

// write returns the path of the new file.
func (c cluster) write(name string, data []byte) string {
	c.Helper()
	path := filepath.Join(c.dir, name)
	c.must(os.MkdirAll(filepath.Dir(path), 0o700))
	c.must(os.WriteFile(path, data, 0o600))
	return path
}

// start runs a program until the test ends. A failed test shows the end of its output.
func (c cluster) start(program string, env []string, args ...string) {
	c.Helper()
	log, err := os.CreateTemp(c.dir, program)
	c.must(err)
	cmd := exec.CommandContext(c.Context(), c.Programs[program], args...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), env...), log, log
	c.must(cmd.Start())
	c.Cleanup(func() {
		_, _ = cmd.Wait(), log.Close() // The error only says that the test killed the program.
		if out, _ := os.ReadFile(log.Name()); c.Failed() {
			c.Logf("%s:\n%s", program, out[max(0, len(out)-2000):])
		}
	})
}

func (c cluster) command(program string, args ...string) error {
	cmd := exec.CommandContext(c.Context(), c.Programs[program], args...)
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, out)
	}
	return nil
}

func (c cluster) apply(manifests string) {
	c.Helper()
	c.must(c.command("kubectl", "apply", "--server-side", "--filename="+c.write("manifests.yaml", []byte(manifests))))
}
