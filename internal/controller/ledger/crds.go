package ledger

import (
	"context"
	"fmt"

	"github.com/flotilla-oam/flotilla/internal/fleet/schemas"
)

// CRDs are those of the clusters that one revision's overrides were merged by.
type CRDs struct {
	// Digests are by cluster and kind. One is empty for a kind that is served without a CRD.
	Digests map[string]string `json:"digests"`
	// Definitions are by digest.
	Definitions map[string]schemas.Definition `json:"definitions"`
}

func crdsItem(id string) item {
	return item{kind: "crds", id: id, labels: map[string]string{labelRevision: shortDigest(id)}}
}

// SaveCRDs keeps a revision's, for as long as the revision is kept.
func (l *Ledger) SaveCRDs(ctx context.Context, id string, crds CRDs) error {
	if err := l.writeJSON(ctx, crdsItem(id), crds); err != nil {
		return fmt.Errorf("cannot keep the CRDs of revision %s: %w", id, err)
	}
	return nil
}

// CRDs returns those that are kept of a revision, which may be none.
func (l *Ledger) CRDs(ctx context.Context, id string) (CRDs, error) {
	crds := CRDs{Digests: map[string]string{}, Definitions: map[string]schemas.Definition{}}
	if err := l.readJSON(ctx, crdsItem(id), &crds); err != nil {
		return crds, fmt.Errorf("cannot read the kept CRDs of revision %s: %w", id, err)
	}
	return crds, nil
}
