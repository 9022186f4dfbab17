package notify

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/condition"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/controller/ledger"
)

func expiringAfter(after string) []v1beta1.Application {
	return []v1beta1.Application{{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web", UID: "web", CreationTimestamp: metav1.NewTime(epoch)},
		Spec: v1beta1.ApplicationSpec{Policies: []v1beta1.AppPolicy{
			{Name: "ttl", Type: v1alpha1.PolicyExpiry, Properties: &runtime.RawExtension{Raw: fmt.Appendf(nil, `{"after": %q}`, after)}},
		}},
	}}
}

// see moves the clock to a time after the epoch, at which the hub has these Applications and tombstones.
func (w *watcher) see(age time.Duration, applications []v1beta1.Application, tombstones ...ledger.Tombstone) {
	w.now = epoch.Add(age)
	w.expiring = expiringApplications(tombstones, applications, w.now)
}

var expiredWeb = ledger.Tombstone{Namespace: "shop", Name: "web", UID: "web", ExpiredAt: epoch.Add(8 * time.Hour)}

func TestEachStateOfAnExpiryIsReportedOnce(t *testing.T) {
	w := newWatcher(t, 0)
	w.see(2*time.Hour, expiringAfter("4h"))
	w.expect()
	w.see(3*time.Hour, expiringAfter("4h"))
	w.poll()
	if m := w.box.Pending[0]; m.Event != v1alpha1.EventExpiring || !strings.Contains(m.Cause, `set a later time in policy "ttl"`) || !strings.HasPrefix(m.Command, "kubectl edit") {
		t.Errorf("the warning does not say how to extend: %+v", m)
	}
	w.expect("shop/web expires at 2026-01-01T16:00:00Z")

	extended := expiringAfter("8h")
	w.see(7*time.Hour, extended)
	w.expect("expires at 2026-01-01T20:00:00Z")

	refused := expiringAfter("8h")
	refused[0].Status.SetConditions(condition.Condition{Type: v1alpha1.ConditionExpiring, Reason: condition.ConditionReason(v1alpha1.ExpiryRefused)})
	w.see(8*time.Hour, refused)
	w.expect("cannot be deleted")
	for _, again := range [][]v1beta1.Application{extended, refused} {
		w.see(9*time.Hour, again)
		w.expect()
	}

	// The cache may be behind the tombstone, and the Application may outlast it.
	w.see(9*time.Hour, refused, expiredWeb)
	w.expect("shop/web has expired")
	refused[0].DeletionTimestamp = &metav1.Time{Time: w.now}
	w.see(9*time.Hour, refused)
	w.expect()
	w.see(9*time.Hour, nil)
	if w.expect(); len(w.box.ApplicationExpiries) > 0 {
		t.Errorf("the outbox still has %v", w.box.ApplicationExpiries)
	}
}

func TestAnApplicationThatIsAlreadyGoneIsReportedAsExpired(t *testing.T) {
	w := newWatcher(t, 0)
	w.see(8*time.Hour, expiringAfter("8h"))
	w.expect()
	w.see(8*time.Hour, nil, expiredWeb)
	w.expect("has expired")
}

func TestExpiriesObeyTheSelectors(t *testing.T) {
	for _, spec := range []v1alpha1.NotificationTargetSpec{{Namespaces: []string{"blog"}}, {Events: []v1alpha1.NotificationEvent{v1alpha1.EventExpired}}} {
		w := newWatcher(t, 0)
		w.spec = spec
		w.see(7*time.Hour, expiringAfter("8h"))
		w.expect()
	}
}
