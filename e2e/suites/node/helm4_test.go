package node

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"helm.sh/helm/v3/pkg/action"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/kube"

	"github.com/flotilla-oam/flotilla/e2e/demo"
)

// helm4UpgradesKnative applies staging's Knative server-side, as provider-helm v1.4 would,
// and rolls it back. It changes one setting, which restarts no pod.
func helm4UpgradesKnative(f fixture) {
	const (
		knative = "knative-serving"
		release = "releases.helm.crossplane.io/vcluster." + demo.Staging + "." + knative
		setting = "retain-since-create-time"
	)
	awaitRelease := func(path, want string) {
		f.Helper()
		f.Eventually(func() error {
			if got := f.Do("kubectl", "get", release, "--output=jsonpath="+path); got != want {
				return fmt.Errorf("%s has %q at %s, want %q", release, got, path, want)
			}
			return nil
		})
	}
	// Otherwise provider-helm could take the other values for drift, and undo them.
	f.Do("kubectl", "annotate", release, "crossplane.io/paused=true")
	awaitRelease(`{.status.conditions[?(@.type=="Synced")].reason}`, "ReconcilePaused")

	config, err := exec.CommandContext(f.Context(), "flotilla", "cluster", "kubeconfig", demo.Staging, "--via-hub").Output()
	kubeconfig := filepath.Join(f.TempDir(), "kubeconfig")
	f.Must(errors.Join(err, os.WriteFile(kubeconfig, config, 0o600)))
	inside := func(program string, args ...string) string {
		f.Helper()
		return f.Do(program, append(args, "--kubeconfig="+kubeconfig, "--namespace="+knative)...)
	}
	// Helm's record has the very chart that provider-helm installed. Its defaults come with --reuse-values.
	records := &action.Configuration{}
	f.Must(records.Init(kube.GetConfig(kubeconfig, "", knative), knative, "secret", f.Logf))
	installed, err := records.Releases.Last(knative)
	f.Must(err)
	chart, err := chartutil.Save(installed.Chart, f.TempDir())
	f.Must(err)

	webhooks := func() string {
		return inside("kubectl", "get", "mutatingwebhookconfigurations,validatingwebhookconfigurations", "--output=jsonpath={.items[*].metadata.generation}")
	}
	before := webhooks()
	// The helm command is a different field manager from provider-helm, so it first takes over provider-helm's fields.
	inside("helm", "upgrade", knative, chart, "--server-side=true", "--reuse-values", "--force-conflicts")

	retention := func() string {
		return inside("kubectl", "get", "configmap/config-gc", "--output=jsonpath={.data."+setting+"}")
	}
	inside("helm", "upgrade", knative, chart, "--server-side=true", "--reuse-values", "--set=config.gc."+setting+"=72h")
	if got := retention(); got != "72h" {
		f.Errorf("after the upgrade, %s is %q", setting, got)
	}
	inside("helm", "rollback", knative, "--server-side=true")
	if got := retention(); got != "" {
		f.Errorf("after the rollback, %s is %q", setting, got)
	}
	if now := webhooks(); now != before {
		f.Errorf("Helm has changed what Knative's webhook wrote: its configurations had the generations %s, and have %s", before, now)
	}

	// provider-helm finds its own values again, and has nothing to do.
	f.Do("kubectl", "annotate", release, "crossplane.io/paused-")
	awaitRelease(`{.status.atProvider.revision} {.status.conditions[*].status}`, fmt.Sprint(installed.Version+3, " True True"))
	f.expectAnswerSoon(demo.Staging, demo.Service, "hello")
}
