package ledger

import (
	"context"
	"fmt"

	"github.com/flotilla-oam/flotilla/internal/fleet/schemas"
)

// CRDs are the clusters' CRDs that were used to merge one revision's overrides.
type CRDs struct {
	// Digests has the digest of each CRD, by cluster and kind. It is "" for a kind that is served without a CRD.
	Digests map[string]string `json:"digests"`
	// Definitions has the CRDs, by digest.
	Definitions map[string]schemas.Definition `json:"definitions"`
}

func crdsItem(id string) item {
	return item{kind: "crds", id: id, labels: map[string]string{labelRevision: shortDigest(id)}}
}

// SaveCRDs stores a revision's CRDs for as long as the revision is stored.
func (l *Ledger) SaveCRDs(ctx context.Context, id string, crds CRDs) error {
	if err := l.writeJSON(ctx, crdsItem(id), crds); err != nil {
		return fmt.Errorf("cannot store the CRDs of revision %s: %w", id, err)
	}
	return nil
}

// CRDs returns the stored CRDs of a revision, which may be none.
func (l *Ledger) CRDs(ctx context.Context, id string) (CRDs, error) {
	crds := CRDs{Digests: map[string]string{}, Definitions: map[string]schemas.Definition{}}
	if err := l.readJSON(ctx, crdsItem(id), &crds); err != nil {
		return crds, fmt.Errorf("cannot read the stored CRDs of revision %s: %w", id, err)
	}
	return crds, nil
}
