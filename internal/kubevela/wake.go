package kubevela

import (
	"context"
	"slices"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/condition"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/oam-dev/kubevela/pkg/oam"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

const conditionWoken condition.ConditionType = "WokenByFlotilla"

// LastWake returns the condition that Wake last set, or an empty condition.
func LastWake(app *v1beta1.Application) condition.Condition {
	return app.Status.GetCondition(conditionWoken)
}

// Wake makes KubeVela reconcile an Application now, instead of after a backoff of up to a minute.
func Wake(ctx context.Context, hub client.Client, app *v1beta1.Application, why string) error {
	return PatchStatus(ctx, hub, app, func(woken *v1beta1.Application) { MarkWoken(woken, why) })
}

// MarkWoken changes an Application's status in a way that triggers a reconcile. An annotation would also
// do that, but it would be copied to the workloads and, with authentication on, would replace the
// Application's user.
func MarkWoken(app *v1beta1.Application, why string) {
	others := slices.DeleteFunc(app.Status.Conditions, func(c condition.Condition) bool { return c.Type == conditionWoken })
	app.Status.Conditions = append(others, condition.Condition{
		Type: conditionWoken, Status: corev1.ConditionTrue, Reason: "Woken", Message: why, LastTransitionTime: metav1.Now(),
	})
}

// PatchStatus patches an Application's status. It ignores a conflict, because the newer version of the
// Application triggers another reconcile.
func PatchStatus(ctx context.Context, hub client.Client, app *v1beta1.Application, change func(*v1beta1.Application)) error {
	if err := TryPatchStatus(ctx, hub, app, change); !apierrors.IsConflict(err) {
		return err
	}
	return nil
}

// TryPatchStatus is like PatchStatus, but returns the conflict.
func TryPatchStatus(ctx context.Context, hub client.Client, app *v1beta1.Application, change func(*v1beta1.Application)) error {
	changed := app.DeepCopy()
	change(changed)
	return client.IgnoreNotFound(hub.Status().Patch(ctx, changed, client.MergeFromWithOptions(app, client.MergeFromWithOptimisticLock{})))
}

// AppliedBy maps an object to the Application that applied it, if any did.
func AppliedBy(_ context.Context, object client.Object) []reconcile.Request {
	labels := object.GetLabels()
	if labels[oam.LabelAppName] == "" {
		return nil
	}
	return []reconcile.Request{{NamespacedName: types.NamespacedName{Namespace: labels[oam.LabelAppNamespace], Name: labels[oam.LabelAppName]}}}
}
