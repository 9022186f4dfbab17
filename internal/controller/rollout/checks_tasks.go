package rollout

import (
	"slices"
	"sync"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/delivery"
	"github.com/flotilla-oam/flotilla/internal/delivery/checks"
	"github.com/flotilla-oam/flotilla/internal/input/masking"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

// checkTasks returns a task for each check in a decision's orders.
func checkTasks(state *appState, access access, result rollout.Result) map[runKey]checkTask {
	tasks, key := map[runKey]checkTask{}, result.Record.Key
	for cluster, order := range result.Orders {
		for _, check := range order.Checks {
			t := state.target(cluster)
			access.Cluster = cluster
			tasks[runKey{cluster, check.ID}] = checkTask{
				CheckOrder: check, access: access, blocked: whyNotMeasured(check.Check, order, access),
				mask: func(text string) string { return t.secrets.mask(text, t.current(), key) },
			}
		}
	}
	return tasks
}

// whyNotMeasured returns why a cluster's order or the Application's identity rules out a check's requests, or "".
func whyNotMeasured(check rollout.Check, order rollout.Order, access access) string {
	switch {
	case access.denied != nil:
		return access.denied.Error()
	case order.HubOnly:
		return "the cluster is unreachable; check its status with flotilla cluster list"
	case order.ReadOnly && check.Job != nil:
		return "the check's Job must wait, because nothing may be written to the cluster now"
	}
	return ""
}

func (r *Reconciler) newMeasurer(order rollout.CheckOrder, access access) (checks.Measurer, error) {
	cluster, err := checks.Connect(r.gateway, access.Cluster, access.Identity)
	if err != nil {
		return nil, err
	}
	return checks.New(checks.Run{CheckOrder: order, Application: access.Application, Cluster: cluster, Hub: r.live, Limits: access.Limits}), nil
}

// inventorySecrets remembers the secret values in a cluster's inventory, because decoding it costs more than a measurement.
type inventorySecrets struct {
	mu sync.Mutex
	// digests are those of the components that the masker is for.
	digests []string
	masker  masking.Masker
}

func (s *inventorySecrets) mask(text string, inventory v1alpha1.ClusterInventorySpec, key []byte) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.EqualFunc(inventory.Components, s.digests, func(c v1alpha1.InventoryComponent, digest string) bool { return c.Digest == digest }) {
		s.digests, s.masker = nil, nil
		for _, c := range inventory.Components {
			content, _ := delivery.Decode(c, key) // A component that cannot be decoded is not deployed.
			s.digests, s.masker = append(s.digests, c.Digest), masking.Join(s.masker, content.Secrets())
		}
	}
	return s.masker.Mask(text)
}
