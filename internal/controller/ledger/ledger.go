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
	// labelLedger is on every Secret of a ledger. The addon's admission policy protects Secrets that have it.
	labelLedger = "flotilla.oam.dev/ledger"
	// recordKey is the record's key in its Secret. It also names the format, so a new format needs a new key.
	recordKey = "v2.json.gz"
)

// A Store reads and writes the ledgers in one namespace.
type Store struct {
	// Reader must not be a cache.
	Reader    client.Reader
	Writer    client.Writer
	Namespace string
	// ReadOlder converts the data of a Secret that an earlier release wrote. It returns the revisions by ID.
	ReadOlder func(data map[string][]byte) (rollout.Record, map[string]*v1beta1.ApplicationRevision, error)
	// Tombstones, if set, gets the events of each ledger that is deleted or replaced.
	Tombstones *Tombstones
}

// A Ledger is the storage of one Application. Its record is read only once, because only the leader writes
// it. It is not safe for concurrent use.
type Ledger struct {
	Store
	app types.NamespacedName
	// Record is the record that was last saved.
	Record rollout.Record
	// stored is the record's JSON, as the Secret has it at resourceVersion.
	stored          []byte
	resourceVersion string
	// generated caches the values that charts have generated, by cluster.
	generated map[string]helmchart.Generated
}

// secret returns an empty Secret with the name of an Application's record. Names cannot collide, because a
// namespace contains no dot.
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
		err = l.decode(packed)
	default:
		l.Record, older, err = s.ReadOlder(secret.Data)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the Secret %s/%s: %w", secret.Namespace, secret.Name, err)
	}
	if l.Record.Parent != uid {
		if err := l.leaveTombstone(ctx); err != nil {
			return nil, err
		}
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

func (l *Ledger) decode(packed []byte) (err error) {
	if l.stored, err = Decompress(packed); err != nil {
		return err
	}
	return json.Unmarshal(l.stored, &l.Record)
}

// Save writes a record if it has changed, and fails if someone else has written one.
// It then deletes the revisions that the record no longer names.
func (l *Ledger) Save(ctx context.Context, record rollout.Record) error {
	data, err := json.Marshal(record)
	if err != nil || bytes.Equal(data, l.stored) {
		return err
	}
	secret := l.secret(l.app)
	secret.ResourceVersion, secret.Data = l.resourceVersion, map[string][]byte{recordKey: Compress(data)}
	if l.resourceVersion != "" {
		err = l.Writer.Update(ctx, secret)
	}
	if l.resourceVersion == "" || apierrors.IsNotFound(err) {
		secret.ResourceVersion = ""
		err = l.Writer.Create(ctx, secret)
	}
	if err != nil {
		// The error is not wrapped on purpose. The reconciler expects a watch event after a conflict, and
		// this Secret sends none.
		return fmt.Errorf("cannot write the Secret %s/%s: %s", secret.Namespace, secret.Name, err.Error())
	}
	before := l.Record
	l.Record, l.stored, l.resourceVersion = record, data, secret.ResourceVersion
	if before.Run.Revision == record.Run.Revision && before.Run.Completed == record.Run.Completed {
		return nil
	}
	return l.deleteRevisions(ctx, l.app, record.Revisions())
}

// Delete removes an Application's ledger, if it has one, and leaves a tombstone with its events.
func (s Store) Delete(ctx context.Context, app types.NamespacedName) error {
	secret := s.secret(app)
	if err := s.Reader.Get(ctx, client.ObjectKeyFromObject(secret), secret); client.IgnoreNotFound(err) != nil {
		return err
	}
	// A record that is missing or damaged has no events to keep.
	if l := (&Ledger{Store: s, app: app}); l.decode(secret.Data[recordKey]) == nil {
		if err := l.leaveTombstone(ctx); err != nil {
			return err
		}
	}
	parts, err := s.listParts(ctx, app)
	if err != nil {
		return err
	}
	if err := s.deleteParts(ctx, parts); err != nil {
		return err
	}
	return client.IgnoreNotFound(s.Writer.Delete(ctx, s.secret(app)))
}

// Compress packs data for a Secret, with gzip.
func Compress(data []byte) []byte {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write(data) // Writing to a buffer cannot fail.
	_ = w.Close()
	return packed.Bytes()
}

// Decompress reverses Compress.
func Decompress(packed []byte) ([]byte, error) {
	r, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(r)
}
