package registration

import (
	"fmt"
	"time"

	xpv1 "github.com/crossplane/crossplane-runtime/apis/common/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/fleet/kubeconfig"
)

// expiry returns when the credentials expire, or nil if that is unknown.
func (c credentials) expiry() *metav1.Time { return kubeconfig.Expiry(c.cert, c.token) }

// expiryCondition returns the CredentialsExpiring condition. Its message is empty while it is false. The
// message has a date rather than a countdown, so that the status is written only once.
func expiryCondition(end *metav1.Time, source v1alpha1.KubeconfigSecretRef, now time.Time) xpv1.Condition {
	c := xpv1.Condition{Type: v1alpha1.ConditionCredentialsExpiring, Status: corev1.ConditionFalse, LastTransitionTime: metav1.NewTime(now)}
	warn := func(reason xpv1.ConditionReason, verb string) {
		c.Status, c.Reason = corev1.ConditionTrue, reason
		c.Message = fmt.Sprintf("the credentials %s at %s; renew the kubeconfig in Secret %s/%s", verb, end.UTC().Format(time.RFC3339), source.Namespace, source.Name)
	}
	switch {
	case end == nil:
		c.Reason = v1alpha1.ReasonNoKnownExpiry
	case end.Sub(now) > kubeconfig.ExpiryNotice:
		c.Reason = v1alpha1.ReasonNotDue
	case end.After(now):
		warn(v1alpha1.ReasonExpiresSoon, "expire")
	default:
		warn(v1alpha1.ReasonExpired, "expired")
	}
	return c
}
