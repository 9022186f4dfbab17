package health

import (
	"context"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// pullErrorCauses are tried in order. Temporary causes come first, so that an ambiguous error means waiting.
var pullErrorCauses = []struct {
	pattern *regexp.Regexp
	state   State
	cause   string
}{
	{regexp.MustCompile(`(?i)too ?many ?requests|rate limit|qps exceeded`), Waiting, "the registry is limiting requests"},
	{regexp.MustCompile(`(?i)x509:|tls: |HTTP response to HTTPS`), Waiting, "the TLS connection to the registry failed"},
	{regexp.MustCompile(`(?i)dial tcp|no such host|timeout|deadline exceeded|connection re(set|fused)|\bEOF\b`), Waiting, "the registry cannot be reached"},
	{regexp.MustCompile(`(?i)internal server error|bad gateway|service unavailable`), Waiting, "the registry is failing"},
	{regexp.MustCompile(`(?i)no match for platform|no matching manifest`), Failed, "it is not built for the node's platform"},
	{regexp.MustCompile(`(?i)denied|unauthorized|forbidden|authentication required|authorization failed`), Failed, "it does not exist or access is denied; check its name and imagePullSecrets"},
	{regexp.MustCompile(`(?i)not ?found|(manifest|name)[ _]unknown`), Failed, "it does not exist; check its name and tag"},
	{regexp.MustCompile(`(?i)invalid reference format|(could not|failed to) parse`), Failed, "its name is invalid"},
}

// quotedOrURL matches the parts of an error that contain the image's name, which could match any of the patterns.
var quotedOrURL = regexp.MustCompile(`"[^" ]*"|https?://\S+`)

// classifyPullError classifies an error of a container runtime or of Knative, which is only available as
// text. It returns a fixed description, because the original text changes between attempts.
func classifyPullError(image, text string) (State, string) {
	text = strings.ReplaceAll(quotedOrURL.ReplaceAllString(text, ""), " "+image, " ")
	for _, known := range pullErrorCauses {
		if known.pattern.MatchString(text) {
			return known.state, known.cause
		}
	}
	return Waiting, "the pull failed and will be tried again"
}

// imageResult explains why a container cannot pull its image. The lastError comes from
// the pod's Events, and may be empty.
func imageResult(status corev1.ContainerStatus, lastError string) Result {
	var state State
	var cause string
	switch waitingReason(status) {
	case "InvalidImageName":
		state, cause = Failed, "its name is invalid"
	case "ErrImageNeverPull":
		state, cause = Failed, "it is not on the node, and imagePullPolicy is Never"
	case "ErrImagePull", "RegistryUnavailable":
		state, cause = classifyPullError(status.Image, status.State.Waiting.Message)
	case "ImagePullBackOff":
		state, cause = classifyPullError(status.Image, status.State.Waiting.Message+" "+lastError)
	default:
		return Result{}
	}
	return Result{State: state, Message: "container " + status.Name + " cannot pull image " + status.Image + ": " + cause}
}

// pullErrors returns the last error for each image whose pull is backing off. Before
// Kubernetes 1.32, that error is only in an Event.
func (c checker) pullErrors(ctx context.Context, pods []corev1.Pod) map[string]string {
	lastErrors := map[string]string{}
	for _, pod := range active(pods) {
		for _, status := range containerStatuses(&pod) {
			if _, asked := lastErrors[status.Image]; asked || waitingReason(status) != "ImagePullBackOff" {
				continue
			}
			lastErrors[status.Image] = ""
			for _, event := range c.listEvents(ctx, &pod, "Failed") {
				if isPullError(event, status.Name) {
					lastErrors[status.Image] = event.Message
				}
			}
		}
	}
	return lastErrors
}
