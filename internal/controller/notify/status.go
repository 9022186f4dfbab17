package notify

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

// A problem is why a target cannot be used. It is empty if there is none.
type problem struct{ reason, message string }

// status returns a target's status, which repeats its outbox.
func (o *outbox) status(target *v1alpha1.NotificationTarget, p problem, now time.Time) v1alpha1.NotificationTargetStatus {
	status := v1alpha1.NotificationTargetStatus{
		Conditions: target.Status.Conditions,
		Pending:    int32(len(o.Pending)), Delivered: o.Delivered, Refused: o.Refused, Dropped: o.Dropped,
		LastDeliveredAt: apiTime(o.LastDeliveredAt), LastTest: o.LastTest,
	}
	if o.Attempts.Failures > 0 && len(o.Pending) > 0 {
		status.NextAttemptAt = apiTime(o.Attempts.Next)
	}
	switch {
	case p.reason != "":
		return withReady(status, target.Generation, p.reason, p.message, now)
	case o.Attempts.Reason == "":
		return withReady(status, target.Generation, v1alpha1.ReasonNothingSent, "nothing has been sent to this address yet; to try it, run flotilla notify test "+target.Name, now)
	}
	return withReady(status, target.Generation, o.Attempts.Reason, o.Attempts.Message, now)
}

// withReady returns a status with the condition Ready for a reason.
func withReady(status v1alpha1.NotificationTargetStatus, generation int64, reason, message string, now time.Time) v1alpha1.NotificationTargetStatus {
	ready := metav1.Condition{
		Type: v1alpha1.ConditionReady, Status: metav1.ConditionFalse, Reason: reason, Message: rollout.Truncate(message, maxCause),
		ObservedGeneration: generation, LastTransitionTime: *apiTime(now),
	}
	if reason == v1alpha1.ReasonNothingSent || reason == v1alpha1.ReasonDelivered {
		ready.Status = metav1.ConditionTrue
	}
	status.ObservedGeneration, status.Conditions = generation, slices.Clone(status.Conditions)
	meta.SetStatusCondition(&status.Conditions, ready)
	return status
}

// apiTime returns a time with the precision that the Kubernetes API stores, or nil if it is zero.
func apiTime(t time.Time) *metav1.Time {
	if t.IsZero() {
		return nil
	}
	return new(metav1.NewTime(t.Truncate(time.Second)))
}
