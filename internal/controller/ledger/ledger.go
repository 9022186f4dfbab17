// Package ledger stores each Application's record, the revisions that the record names, and what
// their charts are rendered from, in Secrets of the controller's namespace. All may hold secrets.
package ledger

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"fmt"
	"io"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/internal/delivery"
	"github.com/flotilla-oam/flotilla/internal/plan/render/helmchart"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

const (
	// labelLedger is on every Secret of a ledger, and has the addon's admission policy protect it.
	labelLedger = "flotilla.oam.dev/ledger"
	// recordKey names the format too. A later format gets another key.
	recordKey = "v2.json.gz"
)

// A Store is where ledgers are kept.
type Store struct {
	// Reader must not be a cache.
	Reader    client.Reader
	Writer    client.Writer
	Namespace string
	// ReadOlder converts the data of a Secret that an earlier release wrote. It returns the revisions by ID.
	ReadOlder func(data map[string][]byte) (rollout.Record, map[string]*v1beta1.ApplicationRevision, error)
}

// A Ledger is one Application's. It is read only once, for the leader alone
// writes it. It is not safe for concurrent use.
type Ledger struct {
	Store
	app types.NamespacedName
	// Record is the last that was saved.
	Record rollout.Record
	// stored is that as the Secret of this resourceVersion has it.
	stored          []byte
	resourceVersion string
	// generated has, by cluster, the values that have been read or written.
	generated map[string]helmchart.Generated
}

// secret returns the Secret of an Application's record, empty. A namespace has no dot, so the names are distinct.
func (s Store) secret(app types.NamespacedName) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{
		Namespace: s.Namespace, Name: "ledger." + app.Namespace + "." + app.Name, Labels: map[string]string{labelLedger: "true"},
	}}
}

// Open returns an Application's ledger, which is new if there is none for that UID.
func (s Store) Open(ctx context.Context, app types.NamespacedName, uid types.UID) (*Ledger, error) {
	secret := s.secret(app)
	err := client.IgnoreNotFound(s.Reader.Get(ctx, client.ObjectKeyFromObject(secret), secret))
	l := &Ledger{Store: s, app: app, resourceVersion: secret.ResourceVersion, generated: map[string]helmchart.Generated{}}
	var older map[string]*v1beta1.ApplicationRevision
	switch packed, current := secret.Data[recordKey]; {
	case err != nil || len(secret.Data) == 0:
	case current:
		if l.stored, err = decompress(packed); err == nil {
			err = json.Unmarshal(l.stored, &l.Record)
		}
	default:
		l.Record, older, err = s.ReadOlder(secret.Data)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the Secret %s/%s: %w", secret.Namespace, secret.Name, err)
	}
	if l.Record.Parent != uid {
		l.Record, older = rollout.Record{Parent: uid}, nil
	}
	if l.Record.Key == nil {
		l.Record.Key = delivery.NewKey()
	}
	for id, revision := range older {
		if err := l.SaveRevision(ctx, id, revision); err != nil {
			return nil, err
		}
	}
	return l, nil
}

// Save writes a record if it has changed, and fails if someone else has written one.
// It then deletes the revisions that the record no longer names.
func (l *Ledger) Save(ctx context.Context, record rollout.Record) error {
	data, err := json.Marshal(record)
	if err != nil || bytes.Equal(data, l.stored) {
		return err
	}
	secret := l.secret(l.app)
	secret.ResourceVersion, secret.Data = l.resourceVersion, map[string][]byte{recordKey: compress(data)}
	if l.resourceVersion != "" {
		err = l.Writer.Update(ctx, secret)
	}
	if l.resourceVersion == "" || apierrors.IsNotFound(err) {
		secret.ResourceVersion = ""
		err = l.Writer.Create(ctx, secret)
	}
	if err != nil {
		// Not wrapped: a conflict here brings no event, so it must not pass for one that does.
		return fmt.Errorf("cannot write the Secret %s/%s: %s", secret.Namespace, secret.Name, err.Error())
	}
	before := l.Record
	l.Record, l.stored, l.resourceVersion = record, data, secret.ResourceVersion
	if before.Run.Revision == record.Run.Revision && before.Run.Completed == record.Run.Completed {
		return nil
	}
	return l.deleteRevisions(ctx, l.app, record.Revisions())
}

// Delete removes an Application's ledger, if it has one.
func (s Store) Delete(ctx context.Context, app types.NamespacedName) error {
	parts, err := s.listParts(ctx, app)
	if err != nil {
		return err
	}
	if err := s.deleteParts(ctx, parts); err != nil {
		return err
	}
	return client.IgnoreNotFound(s.Writer.Delete(ctx, s.secret(app)))
}

func compress(data []byte) []byte {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write(data) // A buffer takes everything.
	_ = w.Close()
	return packed.Bytes()
}

func decompress(packed []byte) ([]byte, error) {
	r, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(r)
}
