package node

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/flotilla-oam/flotilla/e2e/demo"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
	"github.com/flotilla-oam/flotilla/internal/view"
)

// expectCommands runs the day-to-day commands on an Application that has the storefront in a vCluster.
func (f fixture) expectCommands(application, cluster, set string) {
	f.expectListed(application, cluster, set)
	f.expectKubeconfigs(cluster)

	url := f.service(cluster).Status.URL
	f.Must(suite.Contains(f.Do("flotilla", "urls", application, "--output=json"), cluster, url))

	// The Service may have scaled to zero, and then following waits for the call.
	printed := f.start("flotilla", "logs", application, "--cluster", cluster, "--follow")
	_, err := f.User.Call(f.Context(), cluster, demo.Service)
	f.Must(err)
	const prefix, greeting = "/" + demo.Service + "] ", "listening on :8080"
	f.Must(suite.Contains(f.Do("flotilla", "logs", application, "--cluster", cluster), prefix, greeting))
	f.Eventually(func() error { return suite.Contains(printed(), prefix, greeting) })
}

func (f fixture) expectListed(application, cluster, set string) {
	var listed view.ClusterList
	f.Must(json.Unmarshal([]byte(f.Do("flotilla", "cluster", "list", "--output=json")), &listed))
	if !slices.ContainsFunc(listed.Clusters, func(c view.Cluster) bool {
		return c.Name == cluster && c.Origin == view.FromVCluster && c.Stage == "Ready" && c.Endpoint != "" && c.CredentialsExpireAt != nil &&
			slices.Equal(c.Sets, []string{set}) && slices.Equal(c.UsedBy, []string{"default/" + application}) &&
			slices.Contains(c.AddOns, view.AddOn{Name: "knative-serving", Serving: true})
	}) {
		f.Errorf("%s is not listed in full: %+v", cluster, listed)
	}
}

// expectKubeconfigs tries both ways to reach a ClusterIP vCluster that the command suggests.
func (f fixture) expectKubeconfigs(cluster string) {
	f.Must(suite.Contains(f.Do("flotilla", "cluster", "kubeconfig", cluster), "kubectl port-forward -n vcluster-"+cluster+" service/"+cluster+" 8443:443"))
	forwarding := f.start("kubectl", "port-forward", "-n", "vcluster-"+cluster, "service/"+cluster, "18443:443")
	f.Eventually(func() error { return suite.Contains(forwarding(), "Forwarding from") })
	for _, way := range []string{"--via-hub", "--endpoint=https://localhost:18443"} {
		config, err := exec.CommandContext(f.Context(), "flotilla", "cluster", "kubeconfig", cluster, way).Output()
		file := filepath.Join(f.TempDir(), "kubeconfig")
		f.Must(errors.Join(err, os.WriteFile(file, config, 0o600)))
		f.Must(suite.Contains(f.Do("kubectl", "--kubeconfig", file, "get", "ksvc"), demo.Service))
	}
}

// start runs a command until the test ends, and returns a way to see what it has printed so far.
func (f fixture) start(name string, args ...string) func() string {
	f.Helper()
	out, err := os.Create(filepath.Join(f.TempDir(), "out"))
	f.Must(err)
	ctx, stop := context.WithCancel(f.Context())
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Stdout, cmd.Stderr = out, out
	f.Cleanup(func() {
		stop()
		_ = errors.Join(cmd.Wait(), out.Close()) // The error only says that the test killed the program.
	})
	f.Must(cmd.Start())
	return func() string {
		text, err := os.ReadFile(out.Name())
		f.Must(err)
		return string(text)
	}
}
