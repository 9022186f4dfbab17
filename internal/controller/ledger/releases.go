package ledger

import (
	"context"
	"fmt"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/internal/rollout"
)

// A GeneratingRelease is a chart on a cluster that had generated values in its objects when it was last planned.
type GeneratingRelease struct {
	Component string   `json:"component"`
	Release   string   `json:"release"`
	Cluster   string   `json:"cluster"`
	Objects   []string `json:"objects"`
}

var generatingItem = item{kind: "generating"}

// SaveGeneratingReleases replaces the Application's list of releases that have generated values.
func (l *Ledger) SaveGeneratingReleases(ctx context.Context, releases []GeneratingRelease) error {
	if err := l.writeJSON(ctx, generatingItem, releases); err != nil {
		return fmt.Errorf("cannot record which charts have generated values: %w", err)
	}
	return nil
}

// GeneratingReleases returns an Application's releases that have generated values. Any replica may call it,
// not only the leader.
func (s Store) GeneratingReleases(ctx context.Context, app *v1beta1.Application) (releases []GeneratingRelease, err error) {
	l := Ledger{Store: s, app: client.ObjectKeyFromObject(app), Record: rollout.Record{Parent: app.UID}}
	if err := l.readJSON(ctx, generatingItem, &releases); err != nil {
		return nil, fmt.Errorf("cannot read which charts have generated values: %w", err)
	}
	return releases, nil
}
