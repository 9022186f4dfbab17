package registration

import (
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

type progress = v1alpha1.ClusterRegistrationObservation

const (
	// pollJoining bounds how late a join notices that it can go on.
	pollJoining = 500 * time.Millisecond
	pollChecks  = time.Second
	pollSettled = 10 * time.Second

	firstBackoff = 2 * time.Second
	maxBackoff   = time.Minute
)

// begin starts the counts afresh if something else is being tried.
func begin(at progress, try string, now time.Time) progress {
	if at.Try == try {
		return at
	}
	return progress{Try: try, StartedAt: new(metav1.NewTime(now)), Stage: v1alpha1.StageCredentials}
}

// mayProbe reports whether the join has neither given up nor a backoff to wait out.
func mayProbe(at progress, now time.Time) bool {
	return !at.Failed && (at.NextAttemptAt == nil || !now.Before(at.NextAttemptAt.Time))
}

// record returns how far the join has come once it has met an obstacle.
func record(at progress, o *obstacle, limits v1alpha1.ClusterRegistrationParameters, now time.Time) progress {
	if at.Stage == v1alpha1.StageJoined {
		// The cluster's Secret was lost or edited. What the first join used up does not count.
		at.StartedAt, at.FailedAttempts = new(metav1.NewTime(now)), 0
	}
	at.Stage, at.Message, at.NextAttemptAt, at.PassedChecks = o.stage, o.message, nil, nil
	switch o.cause {
	case notYet:
	case notUp:
		if timeout := limits.DNSTimeout.Duration; now.Sub(at.StartedAt.Time) >= timeout {
			at.Failed, at.Message = true, fmt.Sprintf("%s after %s; check the address, or raise dnsTimeout", o.message, timeout)
		}
	case passing:
		at.FailedAttempts++
		at.Message = fmt.Sprintf("attempt %d of %d: %s", at.FailedAttempts, limits.Attempts, o.message)
		if at.Failed = at.FailedAttempts >= limits.Attempts; !at.Failed {
			backoff := min(maxBackoff, firstBackoff<<min(at.FailedAttempts-1, 8))
			at.NextAttemptAt = new(metav1.NewTime(now.Add(backoff)))
		}
	case lasting:
		at.Failed = true
	}
	return at
}

func pollInterval(r *v1alpha1.ClusterRegistration) time.Duration {
	switch at := r.Status.AtProvider; {
	case at.Failed || at.Stage == v1alpha1.StageJoined && at.Message == "":
		return pollSettled
	case at.Stage == v1alpha1.StageJoined:
		return pollChecks
	}
	return pollJoining
}
