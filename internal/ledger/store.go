package ledger

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	label = "flotilla.oam.dev/ledger"
	// key names the format too. A later format gets another key.
	key = "v1.json.gz"
)

// A Store keeps each Application's ledger in a Secret, since a revision may hold
// secrets. It reads one only once, for the leader alone writes them. Calls for
// one Application must not overlap.
type Store struct {
	Reader    client.Reader
	Writer    client.Writer
	Namespace string

	known sync.Map
}

// An entry is a ledger as the hub has it. It is empty if the hub has none.
type entry struct {
	resourceVersion string
	data            []byte
}

// secret returns an Application's Secret, empty. A namespace has no dot, so the names are distinct.
func (s *Store) secret(app types.NamespacedName) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{
		Namespace: s.Namespace, Name: "ledger." + app.Namespace + "." + app.Name, Labels: map[string]string{label: "true"},
	}}
}

func (s *Store) read(ctx context.Context, app types.NamespacedName) (entry, error) {
	if known, ok := s.known.Load(app); ok {
		return known.(entry), nil
	}
	secret := s.secret(app)
	err := s.Reader.Get(ctx, client.ObjectKeyFromObject(secret), secret)
	e := entry{resourceVersion: secret.ResourceVersion}
	if err == nil {
		e.data, err = decompress(secret.Data[key])
	}
	if client.IgnoreNotFound(err) != nil {
		return e, fmt.Errorf("cannot read the Secret %s/%s: %w", secret.Namespace, secret.Name, err)
	}
	s.known.Store(app, e)
	return e, nil
}

// Load returns a copy of an Application's ledger, or a new one.
func (s *Store) Load(ctx context.Context, app types.NamespacedName, uid types.UID) (*Ledger, error) {
	e, err := s.read(ctx, app)
	l := New(uid)
	if err == nil && e.data != nil {
		err = json.Unmarshal(e.data, l)
	}
	if l.Parent != uid {
		l = New(uid)
	}
	return l, err
}

// Save writes a ledger if it has changed, and fails if someone else has written it.
func (s *Store) Save(ctx context.Context, app types.NamespacedName, l *Ledger) error {
	e, err := s.read(ctx, app)
	if err != nil {
		return err
	}
	data, err := json.Marshal(l)
	if err != nil || bytes.Equal(data, e.data) {
		return err
	}
	secret := s.secret(app)
	secret.ResourceVersion, secret.Data = e.resourceVersion, map[string][]byte{key: compress(data)}
	if e.resourceVersion == "" {
		err = s.Writer.Create(ctx, secret)
	} else {
		err = s.Writer.Update(ctx, secret)
	}
	switch {
	case err == nil:
		s.known.Store(app, entry{secret.ResourceVersion, data})
		return nil
	case apierrors.IsNotFound(err):
		s.known.Store(app, entry{data: e.data}) // Someone deleted it. The next try puts it back.
	default:
		s.known.Delete(app)
	}
	// Not wrapped: a conflict here brings no event, so it must not pass for one that does.
	return fmt.Errorf("cannot write the Secret %s/%s: %s", secret.Namespace, secret.Name, err.Error())
}

// Holds reports whether an Application's ledger has been loaded, and not deleted since.
func (s *Store) Holds(app types.NamespacedName) bool {
	_, ok := s.known.Load(app)
	return ok
}

// Delete removes an Application's ledger, if it has one.
func (s *Store) Delete(ctx context.Context, app types.NamespacedName) error {
	if err := client.IgnoreNotFound(s.Writer.Delete(ctx, s.secret(app))); err != nil {
		return err
	}
	s.known.Delete(app)
	return nil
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
