package rollout

import (
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/controller/migration"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

// migrate adds to the input the clusters that Flotilla 0.3.0 deployed to, and blocks them until they have
// been taken over.
func (r *Reconciler) migrate(ctx context.Context, seen *appObjects, state *appState, access access, in rollout.Input) error {
	children, err := state.migration.Children(ctx, seen.app)
	if err != nil {
		return err
	}
	for name := range children {
		if _, has := in.Clusters[name]; !has {
			in.Clusters[name] = r.cluster(state, name)
		}
	}
	migrationInput := migration.Input{
		Input:    in,
		Parent:   seen.app,
		Rollouts: seen.rollouts,
		Target:   access.Target,
		Denied:   access.deployError(),
	}
	if len(children) > 0 {
		migrationInput.Secrets = state.plans.masker()
		if err := state.ledger.Save(ctx, state.ledger.Record); err != nil {
			r.dropState(state.key)
			return err
		}
	}
	return state.migration.Advance(ctx, migrationInput, children)
}

func anyBlocked(clusters map[string]rollout.Cluster) bool {
	for _, c := range clusters {
		if c.Blocked != "" {
			return true
		}
	}
	return false
}

func (r *Reconciler) migrationClients() migration.Clients {
	return migration.Clients{Hub: r.hub, Cache: r.cache, Live: r.live, Connect: func(cluster string, as kubevela.Identity) (client.Client, error) {
		config := r.gateway.ConfigAs(cluster, as)
		config.Timeout = time.Minute
		return client.New(config, client.Options{Scheme: r.hub.Scheme()})
	}}
}

// storedInventories lets a migration read and write an Application's inventories.
type storedInventories struct {
	*appState
	hub client.Client
}

func (i storedInventories) Get(cluster string) v1alpha1.ClusterInventorySpec {
	return i.target(cluster).current()
}

func (i storedInventories) Change(ctx context.Context, cluster string, change func(v1alpha1.ClusterInventorySpec) v1alpha1.ClusterInventorySpec) error {
	return i.target(cluster).update(ctx, i.hub, change)
}
