package environment

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	annotationNudged = "flotilla.oam.dev/nudged-at"
	nudgeInterval    = 5 * time.Second
)

// nudge makes an object's own controller look at it again, at most once in each interval.
func nudge(ctx context.Context, hub client.Client, object client.Object) error {
	now := time.Now().UTC().Truncate(nudgeInterval).Format(time.RFC3339)
	if object.GetAnnotations()[annotationNudged] == now {
		return nil
	}
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, annotationNudged, now)
	return hub.Patch(ctx, object, client.RawPatch(types.MergePatchType, patch))
}
