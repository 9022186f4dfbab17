package notify

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/controller/ledger"
)

// outboxKey is the outbox's key in its Secret. It also names the format, so a new format needs a new key.
const outboxKey = "v1.json.gz"

// A storedOutbox is an outbox and its Secret. It is not in the target's status, because a viewer of targets may not be
// allowed to read the Applications that the messages are about.
type storedOutbox struct {
	*outbox
	secret *corev1.Secret
	// saved is the JSON that the Secret has.
	saved []byte
}

// loadOutbox reads a target's outbox, or returns a new one. The reader must not be a cache.
func loadOutbox(ctx context.Context, live client.Reader, namespace string, target *v1alpha1.NotificationTarget, now time.Time) (*storedOutbox, error) {
	key := client.ObjectKey{Namespace: namespace, Name: "outbox." + string(target.UID)}
	s := &storedOutbox{outbox: &outbox{}, secret: &corev1.Secret{}}
	err := live.Get(ctx, key, s.secret)
	if apierrors.IsNotFound(err) {
		s.outbox, s.secret.Namespace, s.secret.Name = newOutbox(target, now), key.Namespace, key.Name
		s.secret.OwnerReferences = []metav1.OwnerReference{{
			APIVersion: v1alpha1.GroupVersion.String(), Kind: v1alpha1.KindNotificationTarget, Name: target.Name, UID: target.UID,
		}}
		return s, nil
	} else if err != nil {
		return nil, fmt.Errorf("cannot read the Secret %s, which holds the pending messages: %w; run flotilla doctor", key, err)
	}
	if s.saved, err = ledger.Decompress(s.secret.Data[outboxKey]); err == nil {
		err = json.Unmarshal(s.saved, s.outbox)
	}
	if err != nil {
		return nil, fmt.Errorf("the Secret %s, which holds the pending messages, is damaged: %w; delete it", key, err)
	}
	return s, nil
}

// save writes the outbox if it has changed, and fails if someone else has written it.
func (s *storedOutbox) save(ctx context.Context, hub client.Writer) error {
	data, err := json.Marshal(s.outbox)
	if err != nil || bytes.Equal(data, s.saved) {
		return err
	}
	s.secret.Data = map[string][]byte{outboxKey: ledger.Compress(data)}
	if s.secret.ResourceVersion == "" {
		err = hub.Create(ctx, s.secret)
	} else {
		err = hub.Update(ctx, s.secret)
	}
	if err != nil {
		return fmt.Errorf("cannot write the Secret %s, which holds the pending messages: %w; run flotilla doctor", client.ObjectKeyFromObject(s.secret), err)
	}
	s.saved = data
	return nil
}
