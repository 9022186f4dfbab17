package ui

import (
	"testing"
	"time"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/condition"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

func TestAnExpiryIsShownAndNeedsAttentionOnceItIsNear(t *testing.T) {
	const soon, blocked, command = `data-state="expiresSoon"`, `data-state="expiryBlocked"`, "<span>edit</span>"
	for age, want := range map[time.Duration]struct{ fleet, rollout []string }{
		time.Hour:      {[]string{"!" + soon, "!" + blocked}, []string{`id="expiry"`, "!" + command}},
		40 * time.Hour: {[]string{soon, "will be deleted at", command}, []string{"Expires soon", "to keep it", command}},
		50 * time.Hour: {[]string{blocked, "it is in use"}, []string{"Cannot expire", "it is in use", command}},
	} {
		records := awaitingProd()
		app := &records.Applications[0]
		app.CreationTimestamp = metav1.NewTime(time.Now().Add(-age))
		app.Spec.Policies = []v1beta1.AppPolicy{{Name: "ttl", Type: v1alpha1.PolicyExpiry, Properties: &runtime.RawExtension{Raw: []byte(`{"after": "48h"}`)}}}
		// It counts only once the time has passed.
		app.Status.SetConditions(condition.Condition{Type: v1alpha1.ConditionExpiring, Reason: condition.ConditionReason(v1alpha1.ExpiryRefused), Message: "it is in use"})
		s := serve(t, &fake{snapshot: snapshotOf(records)})
		expect(t, s.get("/").body, want.fleet...)
		expect(t, s.get(shopPath).body, want.rollout...)
	}
}
