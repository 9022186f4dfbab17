package webhook

import (
	"context"
	"errors"
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/flotilla-oam/flotilla/internal/overcommit"
)

// These are the values of labelProbe before and after the webhook has patched it.
const probeSent, probeAnswered = "sent", "answered"

var probePatch = []overcommit.Operation{{Op: "add", Path: "/metadata/labels/" + strings.ReplaceAll(labelProbe, "/", "~1"), Value: probeAnswered}}

// probe makes the API server call the webhook, with a dry run. Nothing else proves that the API server can reach
// it, because a firewall or a NetworkPolicy may treat the API server differently from any pod.
func (rc *reconciler) probe(ctx context.Context) error {
	if rc.DaemonSet != "" {
		// Each API server calls the replica on its own node, and the dry run tests only one of them. So all must be ready.
		var set appsv1.DaemonSet
		if err := rc.clients.apps.Get().Namespace(rc.Namespace).Resource("daemonsets").Name(rc.DaemonSet).Do(ctx).Into(&set); err != nil {
			return err
		}
		if s := set.Status; s.NumberReady < max(1, s.DesiredNumberScheduled) {
			return fmt.Errorf("%d of %d control-plane nodes serve", s.NumberReady, s.DesiredNumberScheduled)
		}
	}
	var result corev1.ConfigMap
	err := rc.clients.core.Patch(types.MergePatchType).Namespace(rc.Namespace).Resource("configmaps").Name(rc.ConfigMap).Param("dryRun", metav1.DryRunAll).
		Body(fmt.Appendf(nil, `{"metadata": {"labels": {%q: %q}}}`, labelProbe, probeSent)).Do(ctx).Into(&result)
	if err == nil && result.Labels[labelProbe] != probeAnswered {
		return errors.New("the API server has not called the webhook")
	}
	return err
}
