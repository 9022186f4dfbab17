package synced

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"

	"gomodules.xyz/jsonpatch/v2"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// pullSecret is the copy of the addon's pull Secret that the composition function puts in a vCluster's namespace.
var pullSecret = corev1.LocalObjectReference{Name: v1alpha1.PullSecretName}

// addPullSecret adds the addon's pull Secret to a pod that has its own. Kubernetes adds those of the service
// account only to a pod that has none. Such a pod could then not pull a sidecar from the mirror, such as Knative's
// queue-proxy.
func addPullSecret(_ context.Context, request admission.Request) admission.Response {
	var pod corev1.Pod
	if err := json.Unmarshal(request.Object.Raw, &pod); err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	if slices.Contains(pod.Spec.ImagePullSecrets, pullSecret) {
		return admission.Allowed("")
	}
	return admission.Patched("", jsonpatch.NewOperation("add", "/spec/imagePullSecrets", append(pod.Spec.ImagePullSecrets, pullSecret)))
}
