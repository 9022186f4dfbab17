package fleet

import (
	"strings"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// retryMarker starts the advice that ends the message of a failed join. It is also the only record of why
// a join-cluster step failed, because KubeVela keeps nothing of a provider's result except the message.
// Applications have it stored in their status, so it must not change.
const retryMarker = "; to retry, run: kubectl annotate --overwrite clusterregistration "

// WithRetryAdvice appends the command that retries a cluster's failed join to a message.
func WithRetryAdvice(message, cluster string) string {
	return message + retryMarker + cluster + " " + v1alpha1.AnnotationRetry + "=$(date +%s)"
}

// CutRetryAdvice returns the part of a message before the advice that WithRetryAdvice added, and whether there was any.
func CutRetryAdvice(message string) (before string, found bool) {
	before, _, found = strings.Cut(message, retryMarker)
	return before, found
}
