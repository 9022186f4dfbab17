package environment

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	annotationTriggeredAt = "flotilla.oam.dev/nudged-at"
	triggerInterval       = 5 * time.Second
)

// triggerReconcile changes an annotation, so that the object's own controller reconciles it. It writes at most
// once in each triggerInterval.
func triggerReconcile(ctx context.Context, hub client.Client, object client.Object) error {
	now := time.Now().UTC().Truncate(triggerInterval).Format(time.RFC3339)
	if object.GetAnnotations()[annotationTriggeredAt] == now {
		return nil
	}
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, annotationTriggeredAt, now)
	return hub.Patch(ctx, object, client.RawPatch(types.MergePatchType, patch))
}
