package bench

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/flotilla-oam/flotilla/e2e/lab/proxyfleet"
	"github.com/flotilla-oam/flotilla/e2e/user"
)

const uiApplications, uiSets = 100, 20

// The long interval keeps the routine checks of 5,950 workloads off the cores that the browser and the view use.
const uiManifest = `apiVersion: core.oam.dev/v1beta1
kind: Application
metadata: {name: %[1]s, namespace: %[2]s, annotations: {app.oam.dev/reconcile-interval: 1h}}
spec:
  components:
    - {name: %[1]s, type: fleet-config, properties: {data: {version: "1"}}}
  policies:
    - {name: where, type: clusterset-topology, properties: {clusterSets: [%[3]s]}}
  workflow: {steps: [{name: ship, type: clusterset-deploy, properties: {policies: [where]}}]}
`

func uiApplication(index int) string { return fmt.Sprintf("app-%03d", index) }

// deployToLargeFleet deploys the first Application to every cluster, and each of the others to one set.
func deployToLargeFleet(ctx context.Context, u *user.User, out io.Writer) error {
	began := time.Now()
	var sets []string
	for i := range uiSets {
		sets = append(sets, fmt.Sprintf("set%02d", i))
	}
	clusters, err := proxyfleet.Register(ctx, u, slices.Repeat(sets, largeFleet/uiSets))
	if err != nil {
		return err
	}
	_, _ = fmt.Fprintf(out, "\n%d clusters in %d sets. All are loopback proxies to %d shared API servers.\nOf %d Applications, one gives a ConfigMap to every cluster, and each other to the %d of one set.\n",
		len(clusters), uiSets, u.Members, uiApplications, largeFleet/uiSets)

	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(4) // A few at a time keep the controller busy.
	for i := range uiApplications {
		selected := sets[i%uiSets]
		if i == 0 {
			selected = strings.Join(sets, ", ")
		}
		group.Go(func() error {
			_, err := timeApplication(ctx, u, fmt.Appendf(nil, uiManifest, uiApplication(i), user.Namespace, selected), true)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	_, _ = fmt.Fprintf(out, "All are running after %.0fs.\n", time.Since(began).Seconds())
	return nil
}
