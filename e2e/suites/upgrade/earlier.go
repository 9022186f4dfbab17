// Package upgrade has what the upgrade suites share. They are in the folders hub
// and node, because each needs a lab of its own.
package upgrade

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/earlier"
	"github.com/flotilla-oam/flotilla/e2e/lab"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
	"github.com/flotilla-oam/flotilla/e2e/user"
)

// Within is lab.Within for a lab with no addon. It first builds the earlier
// release, which may need modules that cannot be downloaded from inside a lab.
func Within(o lab.Options, main func() int) int {
	if !lab.Inside() {
		if err := earlier.Build(context.Background()); err != nil {
			fmt.Fprintln(os.Stderr, err)
			return 1
		}
	}
	o.WithoutAddon = true
	return lab.Within(o, main)
}

// InstallEarlier enables the earlier release's addon, and returns the path of its CLI.
func InstallEarlier(t suite.Test, parameters ...string) (cli string) {
	t.Helper()
	checkout, err := earlier.Install(t.Context(), t.User, parameters...)
	t.Must(err)
	return filepath.Join(checkout, "bin", "flotilla")
}

// InstallCurrent upgrades the addon to the checkout's.
func InstallCurrent(t suite.Test, parameters ...string) {
	t.Helper()
	t.Do("vela", append([]string{"addon", "upgrade", "./dist/flotilla"}, parameters...)...)
}

// Children returns the clusters for which an Application has another Application on the hub.
func Children(t suite.Test, application string) []string {
	t.Helper()
	var apps v1beta1.ApplicationList
	t.Must(t.User.Hub.List(t.Context(), &apps, client.InNamespace(user.Namespace), client.MatchingLabels{v1alpha1.LabelParent: application}))
	var clusters []string
	for _, app := range apps.Items {
		clusters = append(clusters, app.Labels[v1alpha1.LabelCluster])
	}
	slices.Sort(clusters)
	return clusters
}

// AwaitTakeover waits until the controller delivers an Application to the given clusters itself.
func AwaitTakeover(t suite.Test, application string, clusters ...string) {
	t.Helper()
	for _, cluster := range clusters {
		t.Eventually(func() error {
			var inventory v1alpha1.ClusterInventory
			err := t.User.Hub.Get(t.Context(), client.ObjectKey{Namespace: user.Namespace, Name: v1alpha1.NameForCluster(application, cluster)}, &inventory)
			if inventory.Spec.Migrating {
				return fmt.Errorf("%s on %s is still being taken over:\n%s", application, cluster, t.Do("kubectl", "get", "clustersetrollouts,applications", "--output=wide"))
			}
			return err
		})
	}
}
