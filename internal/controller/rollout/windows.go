package rollout

import (
	"context"
	"fmt"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

// readWindows returns a function that gives the Window of a cluster with the given sets. If the DeploymentWindows
// cannot be read, every cluster is closed. An error would stop the reconcile, and with it any rollback.
func readWindows(ctx context.Context, hub client.Reader, now time.Time) func(sets []string) rollout.Window {
	var list v1alpha1.DeploymentWindowList
	if err := hub.List(ctx, &list, client.UnsafeDisableDeepCopy); err != nil {
		closed := rollout.Window{Closed: fmt.Sprintf("cannot read the DeploymentWindows: %v; run flotilla doctor", err), ChangesAt: now.Add(5 * retrySoon)}
		return func([]string) rollout.Window { return closed }
	}
	return rollout.NewWindows(list.Items, now).For
}
