package ledger

import (
	"context"
	"fmt"

	"github.com/flotilla-oam/flotilla/internal/plan/render/helmchart"
)

// Lookups are the results of one revision's chart lookups on one cluster.
type Lookups struct {
	// ClusterUID distinguishes the cluster from a later cluster with the same name.
	ClusterUID string         `json:"clusterUID,omitempty"`
	Results    []LookupResult `json:"answers,omitempty"`
}

// A LookupResult is what one lookup found.
type LookupResult struct {
	Reference helmchart.Reference `json:"reference"`
	Found     helmchart.Found     `json:"found"`
}

func lookupsItem(id, cluster string) item {
	return item{kind: "lookups", id: id + " " + cluster, labels: map[string]string{labelRevision: shortDigest(id)}}
}

// SaveLookups stores the results of a revision's lookups on a cluster.
func (l *Ledger) SaveLookups(ctx context.Context, id, cluster string, lookups Lookups) error {
	if err := l.writeJSON(ctx, lookupsItem(id, cluster), lookups); err != nil {
		return fmt.Errorf("cannot store what the charts of revision %s have looked up on cluster %s: %w", id, cluster, err)
	}
	return nil
}

// Lookups returns the stored results of a revision's lookups on a cluster, which may be none.
func (l *Ledger) Lookups(ctx context.Context, id, cluster string) (lookups Lookups, err error) {
	if err := l.readJSON(ctx, lookupsItem(id, cluster), &lookups); err != nil {
		return lookups, fmt.Errorf("cannot read what the charts of revision %s have looked up: %w", id, err)
	}
	return lookups, nil
}
