package cli

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/spf13/cobra"
	"k8s.io/client-go/tools/clientcmd"
)

func parseHubFlags(t *testing.T, kubeconfig string, args ...string) *hubFlags {
	t.Helper()
	file := filepath.Join(t.TempDir(), "kubeconfig")
	if err := os.WriteFile(file, []byte(kubeconfig), 0o600); err != nil {
		t.Fatal(err)
	}
	flags, cmd := &hubFlags{}, &cobra.Command{}
	flags.addTo(cmd, "")
	if err := cmd.ParseFlags(append(args, "--kubeconfig="+file)); err != nil {
		t.Fatal(err)
	}
	return flags
}

func TestAnEmptyKubeconfigHasNoDefaultServer(t *testing.T) {
	t.Setenv("KUBERNETES_SERVICE_HOST", "") // In a pod, the pod's own cluster would be the hub.
	if config, err := parseHubFlags(t, "").restConfig(); !clientcmd.IsEmptyConfig(err) {
		t.Errorf("got %v and the error %v, want the error for an empty kubeconfig", config, err)
	}
}

func TestFlagsThatConfigFlagsDoesNotHandle(t *testing.T) {
	const server = "--server=https://127.0.0.1:1"
	config, err := parseHubFlags(t, "", server, "--username=team", "--password=secret", "--proxy-url=socks5://127.0.0.1:2").restConfig()
	if err != nil {
		t.Fatal(err)
	}
	if proxy, _ := config.Proxy(nil); config.Username != "team" || config.Password != "secret" || proxy.Host != "127.0.0.1:2" {
		t.Errorf("got the user %q, the password %q and the proxy %v", config.Username, config.Password, proxy)
	}
	if _, err := parseHubFlags(t, "", server, "--proxy-url=ftp://127.0.0.1").restConfig(); err == nil {
		t.Error("a proxy with an unsupported scheme was accepted")
	}
}
