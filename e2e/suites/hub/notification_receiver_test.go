package hub

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
	"github.com/flotilla-oam/flotilla/e2e/user"
	"github.com/flotilla-oam/flotilla/internal/notification"
)

const (
	// hangs is the status of a receiver that never answers.
	hangs = 0
	// secretPath is the part of a receiver's address that no status may show.
	secretPath = "/hooks/do-not-show"
	signingKey = "whsec_MDEyMzQ1Njc4OTAxMjM0NTY3ODkwMTIz"
)

// A receiver is a webhook on the lab's loopback, with a NotificationTarget and a Secret of the same name.
type receiver struct {
	fixture
	address string
	status  atomic.Int32

	mu                  sync.Mutex
	attempted, accepted []notification.Message
}

// newReceiver creates the target NAME-SUFFIX, with more fields in its spec.
func (f fixture) newReceiver(suffix string, status int32, fields string) *receiver {
	f.Helper()
	r := &receiver{fixture: fixture{f.Test, f.name + "-" + suffix}}
	r.status.Store(status)
	server := httptest.NewServer(r)
	f.Cleanup(server.Close)
	r.address = server.URL + secretPath
	r.setAddress(r.address)
	f.deleteAtEnd(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: user.Namespace, Name: r.name}})
	f.deleteAtEnd(&v1alpha1.NotificationTarget{ObjectMeta: metav1.ObjectMeta{Name: r.name}})
	f.Apply(fmt.Sprintf(`{apiVersion: flotilla.oam.dev/v1alpha1, kind: NotificationTarget, metadata: {name: %s},
  spec: {type: Webhook, secretRef: {namespace: %s, name: %[1]s}, %[3]s}}`, r.name, user.Namespace, f.fill(fields)))
	r.awaitTarget("")
	return r
}

func (r *receiver) setAddress(address string) {
	r.Helper()
	r.Apply(fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {namespace: %s, name: %s}, stringData: {address: %q, key: %q}}`,
		user.Namespace, r.name, address, signingKey))
}

func (r *receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	var event struct{ Data notification.Message }
	if err := json.NewDecoder(request.Body).Decode(&event); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	status := int(r.status.Load())
	r.mu.Lock()
	if r.attempted = append(r.attempted, event.Data); status == http.StatusOK {
		r.accepted = append(r.accepted, event.Data)
	}
	r.mu.Unlock()
	if status == hangs {
		<-r.Context().Done()
		return
	}
	w.WriteHeader(status)
}

// awaitAttempt waits until there have been more attempts than the given number, and returns them.
func (r *receiver) awaitAttempt(after int) (attempted []notification.Message) {
	r.Helper()
	r.Eventually(func() error {
		r.mu.Lock()
		defer r.mu.Unlock()
		if attempted = slices.Clone(r.attempted); len(attempted) <= after {
			return fmt.Errorf("%s has had %d attempts", r.name, len(attempted))
		}
		return nil
	})
	return attempted
}

// await waits until the receiver has accepted just these events, in order, each with its revision if it has one. It
// ignores a repetition with the same ID.
func (r *receiver) await(want ...string) (messages []notification.Message) {
	r.Helper()
	r.Eventually(func() error {
		r.mu.Lock()
		defer r.mu.Unlock()
		messages = slices.CompactFunc(slices.Clone(r.accepted), func(a, b notification.Message) bool { return a.ID == b.ID })
		var got []string
		for _, m := range messages {
			got = append(got, strings.TrimSpace(string(m.Event)+" "+strings.TrimPrefix(m.Subject.Revision, m.Subject.Name+"-")))
		}
		if !slices.Equal(got, want) {
			return fmt.Errorf("%s has accepted %q, want %q", r.name, got, want)
		}
		return nil
	})
	return messages
}

// awaitTarget waits until the target's condition Ready has the given reason, or any if that is "".
func (r *receiver) awaitTarget(reason string) *v1alpha1.NotificationTarget {
	r.Helper()
	target := &v1alpha1.NotificationTarget{}
	r.Eventually(func() error {
		if err := r.User.Hub.Get(r.Context(), client.ObjectKey{Name: r.name}, target); err != nil {
			return err
		}
		if ready := meta.FindStatusCondition(target.Status.Conditions, v1alpha1.ConditionReady); ready != nil {
			return suite.Contains(ready.Reason+": "+ready.Message, reason)
		}
		return fmt.Errorf("%s has no condition Ready", r.name)
	})
	if status := fmt.Sprint(target.Status); strings.Contains(status, secretPath) || strings.Contains(status, signingKey) {
		r.Errorf("the status shows the Secret: %s", status)
	}
	return target
}
