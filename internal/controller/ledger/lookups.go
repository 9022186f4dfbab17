package ledger

import (
	"context"
	"fmt"

	"github.com/flotilla-oam/flotilla/internal/plan/render/helmchart"
)

// Lookups are what one revision's charts have found on one cluster.
type Lookups struct {
	// ClusterUID tells the cluster from a later one of its name.
	ClusterUID string         `json:"clusterUID,omitempty"`
	Results    []LookupResult `json:"answers,omitempty"`
}

// An LookupResult is the result of one lookup.
type LookupResult struct {
	Reference helmchart.Reference `json:"reference"`
	Found     helmchart.Found     `json:"found"`
}

func lookupsItem(id, cluster string) item {
	return item{kind: "lookups", id: id + " " + cluster, labels: map[string]string{labelRevision: shortDigest(id)}}
}

// SaveLookups pins those of the revision with an ID.
func (l *Ledger) SaveLookups(ctx context.Context, id, cluster string, lookups Lookups) error {
	if err := l.writeJSON(ctx, lookupsItem(id, cluster), lookups); err != nil {
		return fmt.Errorf("cannot keep what the charts of revision %s have looked up on cluster %s: %w", id, cluster, err)
	}
	return nil
}

// Lookups returns those of the revision with an ID, which are empty if none are kept.
func (l *Ledger) Lookups(ctx context.Context, id, cluster string) (lookups Lookups, err error) {
	if err := l.readJSON(ctx, lookupsItem(id, cluster), &lookups); err != nil {
		return lookups, fmt.Errorf("cannot read what the charts of revision %s have looked up: %w", id, err)
	}
	return lookups, nil
}
