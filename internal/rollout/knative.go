package rollout

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/flotilla-oam/flotilla/internal/gateway"
)

// nudgeKnative makes Knative look at the pods of a child's Services that have
// none available. Knative does not watch pods, so it may learn of a crash only
// at its own deadline of ten minutes. It does watch their Deployment, where an
// annotation restarts nothing.
func nudgeKnative(ctx context.Context, hub *rest.Config, cluster string, child *v1beta1.Application, now time.Time) error {
	member, err := gateway.Client(hub, cluster)
	if err != nil {
		return err
	}
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{"flotilla.oam.dev/nudged-at":%q}}}`, now.UTC().Format(time.RFC3339))
	var errs []error
	for _, applied := range child.Status.AppliedResources {
		if applied.APIVersion != "serving.knative.dev/v1" || applied.Kind != "Service" {
			continue
		}
		deployments := member.AppsV1().Deployments(applied.Namespace)
		revisions, err := deployments.List(ctx, metav1.ListOptions{LabelSelector: "serving.knative.dev/service=" + applied.Name})
		if err != nil {
			return err
		}
		for _, d := range revisions.Items {
			if hasNoPodUp(d) {
				_, err := deployments.Patch(ctx, d.Name, types.MergePatchType, patch, metav1.PatchOptions{})
				errs = append(errs, err)
			}
		}
	}
	return errors.Join(errs...)
}

func hasNoPodUp(d appsv1.Deployment) bool {
	return d.Status.Replicas > 0 && d.Status.AvailableReplicas == 0
}
