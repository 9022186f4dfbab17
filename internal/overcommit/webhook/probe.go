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

// The values of labelProbe, before and after the webhook.
const probeSent, probeAnswered = "sent", "answered"

var probeAnswer = []overcommit.Operation{{Op: "add", Path: "/metadata/labels/" + strings.ReplaceAll(labelProbe, "/", "~1"), Value: probeAnswered}}

// probe has the API server call the webhook, on a dry run. Only that shows that its own
// way there is open: a firewall or a network policy may treat it unlike any pod.
func (k *keeper) probe(ctx context.Context) error {
	if k.DaemonSet != "" {
		// Each API server calls its own node's replica, and the dry run meets only one of them.
		var set appsv1.DaemonSet
		if err := k.api.apps.Get().Namespace(k.Namespace).Resource("daemonsets").Name(k.DaemonSet).Do(ctx).Into(&set); err != nil {
			return err
		}
		if s := set.Status; s.NumberReady < max(1, s.DesiredNumberScheduled) {
			return fmt.Errorf("%d of %d control-plane nodes serve", s.NumberReady, s.DesiredNumberScheduled)
		}
	}
	var result corev1.ConfigMap
	err := k.api.core.Patch(types.MergePatchType).Namespace(k.Namespace).Resource("configmaps").Name(k.ConfigMap).Param("dryRun", metav1.DryRunAll).
		Body(fmt.Appendf(nil, `{"metadata": {"labels": {%q: %q}}}`, labelProbe, probeSent)).Do(ctx).Into(&result)
	if err == nil && result.Labels[labelProbe] != probeAnswered {
		return errors.New("the API server has not called the webhook")
	}
	return err
}
