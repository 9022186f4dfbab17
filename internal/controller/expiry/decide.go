package expiry

import (
	"time"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/condition"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/plan/expiry"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

const (
	// A refused deletion is tried again after a quarter of the time that it is overdue, within these limits.
	minRetry, maxRetry = 2 * time.Second, time.Minute
	// maxWait limits a timer, which does not count the time that its machine is suspended.
	maxWait = 10 * time.Minute
	// maxMessage is the longest message of an Event.
	maxMessage = 1024
)

// A decision is what to do about an Application now.
type decision struct {
	// status is nil if the Application does not expire.
	status *expiry.Status
	delete bool
	// after is when to decide again, unless the Application is deleted. Zero means only after a change.
	after time.Duration
}

func decide(app *v1beta1.Application, now time.Time) decision {
	d := decision{status: expiry.StatusOf(app, now)}
	switch s := d.status; {
	case s == nil:
	case s.Due(now):
		d.delete, d.after = true, min(max(now.Sub(s.At)/4, minRetry), maxRetry)
	case s.State == v1alpha1.ExpiryScheduled:
		d.after = min(s.WarnAt.Sub(now), maxWait)
	case s.State == v1alpha1.ExpirySoon:
		d.after = min(s.At.Sub(now), maxWait)
	}
	return d
}

// conditionFor returns the condition Expiring for a status, or nil if there is nothing to warn of.
func conditionFor(s *expiry.Status, now time.Time) *condition.Condition {
	if s == nil || s.State == v1alpha1.ExpiryScheduled {
		return nil
	}
	c := &condition.Condition{
		Type: v1alpha1.ConditionExpiring, Status: corev1.ConditionTrue, LastTransitionTime: metav1.NewTime(now),
		Reason: condition.ConditionReason(s.State), Message: rollout.Truncate(s.Message, maxMessage),
	}
	if s.State == v1alpha1.ExpiryInvalid {
		c.Status = corev1.ConditionUnknown // False would be read as a failure of KubeVela.
	}
	return c
}
