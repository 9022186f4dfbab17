package notify

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/retry"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/controller/ledger"
	"github.com/flotilla-oam/flotilla/internal/fleet/gateway"
	"github.com/flotilla-oam/flotilla/internal/notification"
)

const (
	// pollInterval is how soon a change to a target's Secret, to drift or to a cluster is noticed.
	pollInterval = 5 * time.Second
	// recordTimeout limits the write of an attempt's result, which goes on while the controller shuts down.
	recordTimeout = 10 * time.Second
)

type sender interface {
	Send(context.Context, notification.Message) notification.Result
}

// A reconciler queues the news for a target, and makes at most one attempt.
type reconciler struct {
	hub         client.Client
	cache, live client.Reader
	// namespace is where the outboxes are.
	namespace    string
	reachability func(cluster string) gateway.Reachability
	newSender    func(v1alpha1.NotificationTargetType, map[string][]byte) (sender, error)
	now          func() time.Time
	tombstones   *ledger.Tombstones
	takers       takers
}

// Reconcile implements reconcile.Reconciler.
func (r *reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	target := &v1alpha1.NotificationTarget{}
	if err := r.cache.Get(ctx, req.NamespacedName, target); err != nil || target.DeletionTimestamp != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err) // Kubernetes deletes the outbox with its owner.
	}
	f, err := r.readFacts(ctx)
	if err != nil {
		return ctrl.Result{}, err
	}
	status, after, err := r.deliver(ctx, target, f)
	if err != nil {
		status = withReady(target.Status, target.Generation, v1alpha1.ReasonStorageFailed, err.Error(), r.now())
	}
	if !equality.Semantic.DeepEqual(target.Status, status) {
		target.Status = status
		// After a conflict the cache is behind, and the next reconcile writes the status.
		if writeErr := r.hub.Status().Update(ctx, target); apierrors.IsConflict(writeErr) {
			after = min(after, time.Second)
		} else {
			err = errors.Join(err, client.IgnoreNotFound(writeErr))
		}
	}
	if err != nil {
		return ctrl.Result{}, err
	}
	return ctrl.Result{RequeueAfter: after}, nil
}

// deliver returns the target's new status, and when to call it again. It fails only if it cannot read or write the outbox.
func (r *reconciler) deliver(ctx context.Context, target *v1alpha1.NotificationTarget, f facts) (status v1alpha1.NotificationTargetStatus, after time.Duration, err error) {
	box, err := loadOutbox(ctx, r.live, r.namespace, target, r.now())
	if err != nil {
		return status, 0, err
	}
	var p problem
	var collected []application
	if s, err := newSelection(target.Spec); err != nil {
		p = problem{v1alpha1.ReasonInvalidSelector, err.Error()}
	} else {
		box.collect(s, f, r.now())
		collected = f.applications
	}
	after = pollInterval
	if receiver, digest, err := r.readReceiver(ctx, target.Spec); err != nil {
		p = problem{v1alpha1.ReasonInvalidSecret, err.Error()}
		box.answerTest(target, err, r.now())
	} else {
		box.useReceiver(digest)
		if err := r.attempt(ctx, target, box, receiver); err != nil {
			return status, 0, err
		}
		if len(box.Pending) > 0 {
			after = min(max(box.Attempts.Next.Sub(r.now()), time.Millisecond), pollInterval)
		}
	}
	if err := box.save(ctx, r.hub); err != nil {
		return status, 0, err
	}
	r.takers.add(target.UID, collected, r.now())
	return box.status(target, p, r.now()), after, nil
}

// attempt sends the next message, if one is due. The message is stored first, so that every attempt has the same ID.
func (r *reconciler) attempt(ctx context.Context, target *v1alpha1.NotificationTarget, box *storedOutbox, receiver sender) error {
	message, due := box.next(target, r.now())
	if !due {
		return nil
	}
	box.beginAttempt(r.now())
	if err := box.save(ctx, r.hub); err != nil {
		return err
	}
	result := receiver.Send(ctx, message)
	if result.Err != nil {
		if ctx.Err() != nil {
			return ctx.Err() // It is not the target that has failed.
		}
		ctrl.LoggerFrom(ctx).Info("A notification was not delivered", "id", message.ID, "event", message.Event, "error", result.Err.Error())
	}
	box.endAttempt(target, message, result, r.now())

	// Without this write, the message would be sent again, and Retry-After would be forgotten.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), recordTimeout)
	defer cancel()
	return retry.OnError(retry.DefaultBackoff, func(err error) bool { return !apierrors.IsConflict(err) }, func() error { return box.save(ctx, r.hub) })
}
