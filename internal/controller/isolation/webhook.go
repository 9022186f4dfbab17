package isolation

import (
	"context"
	"encoding/json"
	"net/http"

	"gomodules.xyz/jsonpatch/v2"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

// Deactivate is the webhook that makes a synced NetworkPolicy select no pod. The addon registers it only for
// isolated namespaces. It causes no write loop with vCluster: when vCluster writes its own version again, the
// patched result equals the stored object, so no event follows.
func Deactivate(_ context.Context, request admission.Request) admission.Response {
	var synced policy
	if err := json.Unmarshal(request.Object.Raw, &synced); err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	return admission.Patched("", jsonpatch.NewOperation("add", "/spec/podSelector", deactivated(synced).Spec.PodSelector))
}
