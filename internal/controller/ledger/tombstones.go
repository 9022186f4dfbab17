package ledger

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

const (
	labelTombstone = "flotilla.oam.dev/tombstone"
	// tombstoneKey is a tombstone's key in its Secret. It also names the format, so a new format needs a new key.
	tombstoneKey = "v1.json"
)

// A Tombstone has the last events of an Application whose ledger is gone, until notifications have been made of them.
type Tombstone struct {
	// Secret is the name of the Secret that it is stored in.
	Secret string `json:"-"`

	Namespace  string                 `json:"namespace"`
	Name       string                 `json:"name"`
	UID        types.UID              `json:"uid"`
	Labels     map[string]string      `json:"labels,omitempty"`
	Milestones []v1alpha1.Milestone   `json:"milestones,omitempty"`
	Repairs    []v1alpha1.DriftRecord `json:"repairs,omitempty"`
	// ExpiredAt is set only in the tombstone that an expiry leaves when it deletes the Application.
	ExpiredAt time.Time `json:"expiredAt,omitzero"`
}

// Tombstones stores the tombstones in one namespace. Only the leader writes them, so they are read only once. It is
// safe for concurrent use.
type Tombstones struct {
	// Reader must not be a cache.
	Reader    client.Reader
	Writer    client.Writer
	Namespace string

	mu sync.Mutex
	// bySecret is nil until the Secrets have been read.
	bySecret map[string]Tombstone
}

// List returns the tombstones, in no order. The caller must not modify them.
func (s *Tombstones) List(ctx context.Context) ([]Tombstone, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.bySecret == nil {
		var secrets corev1.SecretList
		if err := s.Reader.List(ctx, &secrets, client.InNamespace(s.Namespace), client.HasLabels{labelTombstone}); err != nil {
			return nil, fmt.Errorf("cannot list the Secrets in %s that have the last events of deleted Applications: %w", s.Namespace, err)
		}
		s.bySecret = map[string]Tombstone{}
		for _, secret := range secrets.Items {
			t := Tombstone{Secret: secret.Name}
			if err := json.Unmarshal(secret.Data[tombstoneKey], &t); err != nil {
				ctrl.LoggerFrom(ctx).Error(err, "The last events of a deleted Application are damaged, and are not reported", "secret", secret.Name)
				t = Tombstone{Secret: secret.Name} // It is deleted like any other.
			}
			s.bySecret[t.Secret] = t
		}
	}
	return slices.Collect(maps.Values(s.bySecret)), nil
}

// Add stores a tombstone. Adding the same one again changes nothing.
func (s *Tombstones) Add(ctx context.Context, t Tombstone) error {
	data, err := json.Marshal(t)
	if err != nil {
		return err
	}
	t.Secret = fmt.Sprintf("tombstone.%s.%s.%s", t.Namespace, t.Name, shortDigest(string(data)))
	if err := client.IgnoreAlreadyExists(s.Writer.Create(ctx, &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: t.Secret, Labels: map[string]string{labelTombstone: "true"}},
		Data:       map[string][]byte{tombstoneKey: data},
	})); err != nil {
		return fmt.Errorf("cannot write the Secret %s/%s: %w", s.Namespace, t.Secret, err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.bySecret != nil {
		s.bySecret[t.Secret] = t
	}
	return nil
}

// Delete removes a tombstone that List has returned.
func (s *Tombstones) Delete(ctx context.Context, t Tombstone) error {
	if err := s.Writer.Delete(ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: t.Secret}}); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("cannot delete the Secret %s/%s: %w", s.Namespace, t.Secret, err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.bySecret, t.Secret)
	return nil
}

// leaveTombstone stores the events of a ledger that is about to be deleted or replaced, if it has any.
func (l *Ledger) leaveTombstone(ctx context.Context) error {
	if l.Tombstones == nil || l.Record.Parent == "" {
		return nil
	}
	repairs, err := l.OpenRepairs(ctx)
	if err != nil {
		return err
	}
	t := Tombstone{
		Namespace: l.app.Namespace, Name: l.app.Name, UID: l.Record.Parent, Labels: l.Record.Labels,
		Milestones: l.Record.Milestones, Repairs: repairs.Of(everyStep),
	}
	if len(t.Milestones)+len(t.Repairs) == 0 {
		return nil
	}
	if err = l.Tombstones.Add(ctx, t); apierrors.IsForbidden(err) {
		// A full quota must not block a deletion, which is the way to free it.
		ctrl.LoggerFrom(ctx).Error(err, "The last events of a deleted Application may not be reported", "application", l.app.String())
		return nil
	}
	return err
}
