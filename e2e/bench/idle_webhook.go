package bench

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"

	admissionv1 "k8s.io/api/admission/v1"

	"github.com/flotilla-oam/flotilla/e2e/user"
)

// IdleWebhookCommand is the lab's command that runs ServeIdleWebhook.
const IdleWebhookCommand = "idle-webhook"

const (
	idleAddress = "127.0.0.1:9401"
	idleWebhook = `apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: idle}
webhooks:
  - name: idle.flotilla.oam.dev
    clientConfig: {url: "https://` + idleAddress + `", caBundle: %s}
    rules: [{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods]}]
    namespaceSelector: {matchLabels: {webhook: idle}}
    reinvocationPolicy: IfNeeded
    sideEffects: None
    admissionReviewVersions: [v1]
`
	// cannedPatch is what the overcommit webhook answers for the benchmark's pod. Sent with no
	// work behind it, it shows how much of the cost is the API server's own.
	cannedNamespace = "canned"
	cannedPatch     = `[{"op":"add","path":"/spec/containers/0/resources/requests","value":{"cpu":"250m","memory":"256Mi"}},` +
		`{"op":"add","path":"/spec/containers/0/resources/limits","value":{"cpu":"1","memory":"512Mi"}},` +
		`{"op":"add","path":"/metadata/annotations","value":{"flotilla.oam.dev/asked-resources":` +
		`"{\"main\":{\"requests\":{\"cpu\":\"500m\",\"memory\":\"512Mi\"},\"limits\":{\"cpu\":\"500m\",\"memory\":\"512Mi\"}}}"}}]`
)

// startIdleWebhook runs the idle webhook in its own process, like the webhook that it is compared with.
func startIdleWebhook(ctx context.Context, u *user.User) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	// If it cannot serve, no pod is admitted, and the benchmark fails.
	if err := exec.CommandContext(ctx, self, IdleWebhookCommand).Start(); err != nil {
		return err
	}
	ca, err := os.ReadFile(u.Path("pki", "ca.crt"))
	if err == nil {
		_, err = u.RunOn(ctx, fmt.Sprintf(idleWebhook, base64.StdEncoding.EncodeToString(ca)), "kubectl", "--context=member1", "apply")
	}
	return err
}

// ServeIdleWebhook admits every pod without looking at it, until its process is ended.
func ServeIdleWebhook(_ context.Context, u *user.User, _ io.Writer) error {
	admit := func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		if json.NewDecoder(r.Body).Decode(&review) != nil || review.Request == nil {
			return
		}
		response := &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true}
		if review.Request.Namespace == cannedNamespace {
			response.Patch, response.PatchType = []byte(cannedPatch), new(admissionv1.PatchTypeJSONPatch)
		}
		_ = json.NewEncoder(w).Encode(admissionv1.AdmissionReview{TypeMeta: review.TypeMeta, Response: response})
	}
	return http.ListenAndServeTLS(idleAddress, u.Path("pki", "serving.crt"), u.Path("pki", "serving.key"), http.HandlerFunc(admit))
}
