package synced

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"

	"gomodules.xyz/jsonpatch/v2"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

// pullSecret is the composition function's copy of the addon's, in a vCluster's namespace.
var pullSecret = corev1.LocalObjectReference{Name: "flotilla-pull"}

// addPullSecret gives the addon's pull Secret to a pod that has some of its own. Kubernetes gives it those of its service
// account only if it has none, which would leave it no login for a sidecar from the mirror, such as Knative's queue-proxy.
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
