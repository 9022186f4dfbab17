package ledger

import (
	"context"
	"fmt"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// labelRevision is on every Secret that is deleted together with a revision.
const labelRevision = "flotilla.oam.dev/revision"

func revisionItem(id string) item {
	return item{kind: "revision", id: id, labels: map[string]string{labelRevision: shortDigest(id)}}
}

// SaveRevision stores a revision, with its definitions, under an ID.
func (l *Ledger) SaveRevision(ctx context.Context, id string, revision *v1beta1.ApplicationRevision) error {
	if err := l.writeJSON(ctx, revisionItem(id), &v1beta1.ApplicationRevision{
		ObjectMeta: metav1.ObjectMeta{
			Name:        revision.Name,
			Namespace:   revision.Namespace,
			Labels:      revision.Labels,
			Annotations: revision.Annotations,
		},
		Spec: revision.Spec,
	}); err != nil {
		return fmt.Errorf("cannot store revision %s: %w", revision.Name, err)
	}
	return nil
}

// Revision returns the revision that is stored under an ID, or nil if there is none.
func (l *Ledger) Revision(ctx context.Context, id string) (revision *v1beta1.ApplicationRevision, err error) {
	if err := l.readJSON(ctx, revisionItem(id), &revision); err != nil {
		return nil, fmt.Errorf("cannot read the stored revision %s: %w", id, err)
	}
	return revision, nil
}
