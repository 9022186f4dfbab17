package registration

import (
	"fmt"
	"time"

	xpv1 "github.com/crossplane/crossplane-runtime/apis/common/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/fleet"
)

type progress = v1alpha1.ClusterRegistrationObservation

const (
	// pollJoining limits how long a join takes to notice that it can continue.
	pollJoining = 250 * time.Millisecond
	// pollChecks is the interval during the startupPeriod. After that, a cluster that is not ready is
	// polled at pollUnhealthy.
	pollChecks    = 500 * time.Millisecond
	startupPeriod = 15 * time.Minute
	pollUnhealthy = 2 * time.Second
	pollIdle      = 10 * time.Second

	firstBackoff = 2 * time.Second
	maxBackoff   = time.Minute
)

// startTry resets the progress if the try has changed.
func startTry(at progress, try string, now time.Time) progress {
	if at.Try == try {
		return at
	}
	return progress{Try: try, StartedAt: new(metav1.NewTime(now)), Stage: v1alpha1.StageCredentials}
}

// mayProbe reports whether the join has not failed and is not in a backoff.
func mayProbe(at progress, now time.Time) bool {
	return !at.Failed && (at.NextAttemptAt == nil || !now.Before(at.NextAttemptAt.Time))
}

// recordProblem returns the progress of a join after it has met a problem.
func recordProblem(at progress, problem *joinProblem, limits v1alpha1.ClusterRegistrationParameters, now time.Time) progress {
	if at.Stage == v1alpha1.StageJoined {
		// The cluster's Secret was deleted or edited. The time and attempts of the first join do not count.
		at.StartedAt, at.FailedAttempts = new(metav1.NewTime(now)), 0
	}
	at.Stage, at.Message, at.NextAttemptAt, at.PassedChecks = problem.stage, problem.message, nil, nil
	switch problem.retry {
	case waitForever:
	case waitForEndpoint:
		if timeout := limits.DNSTimeout.Duration; now.Sub(at.StartedAt.Time) >= timeout {
			at.Failed, at.Message = true, fmt.Sprintf("%s after %s", problem.message, timeout)
		}
	case retryWithBackoff:
		at.FailedAttempts++
		at.Message = fmt.Sprintf("attempt %d of %d: %s", at.FailedAttempts, limits.Attempts, problem.message)
		if at.Failed = at.FailedAttempts >= limits.Attempts; !at.Failed {
			backoff := min(maxBackoff, firstBackoff<<min(at.FailedAttempts-1, 8))
			at.NextAttemptAt = new(metav1.NewTime(now.Add(backoff)))
		}
	case failAtOnce:
		at.Failed = true
	}
	if at.Failed && problem.fix != "" {
		at.Message += "; " + problem.fix
	}
	return at
}

// withAdvice returns the join's message, followed by what still works and how to retry.
func withAdvice(at progress, cluster string, joined bool) string {
	message := at.Message
	if joined {
		message += "; the cluster stays joined with its earlier credentials"
	}
	if at.Failed {
		message = fleet.WithRetryAdvice(message, cluster)
	}
	return message
}

func isReady(r *v1alpha1.ClusterRegistration) bool {
	return r.GetCondition(xpv1.TypeReady).Status == corev1.ConditionTrue
}

func pollInterval(r *v1alpha1.ClusterRegistration, now time.Time) time.Duration {
	switch at := r.Status.AtProvider; {
	case at.Failed || isReady(r) || isAsleep(r) || at.Stage == v1alpha1.StageCredentials: // A watch reports changes to the kubeconfig.
		return pollIdle
	case at.NextAttemptAt != nil: // With an earlier poll, a stale cache could allow an uncounted attempt.
		return max(pollJoining, at.NextAttemptAt.Sub(now))
	case at.Stage != v1alpha1.StageJoined:
		return pollJoining
	case now.Sub(at.StartedAt.Time) < startupPeriod || isWaking(r):
		return pollChecks
	}
	return pollUnhealthy
}
