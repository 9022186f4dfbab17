package main

import (
	"fmt"
	"time"
)

// After a failed first install, provider-helm uninstalls the release, counts a failure and tries again,
// until the count reaches rollbackLimit. Then it never tries again. From 1.x on, it also waits ten minutes
// after each uninstall, unless the Release changes.
const (
	// annotationRetriedAt is on a Release from its first failure until it is first ready.
	annotationRetriedAt = "flotilla.oam.dev/retried-at"
	// annotationSeenFailures changes with the failure count, which wakes provider-helm after an uninstall.
	annotationSeenFailures = "flotilla.oam.dev/seen-failures"

	// retryInterval is the time between attempts, after the first few. Without it, their writes would be
	// frequent enough to open Crossplane's circuit breaker.
	retryInterval = 30 * time.Second
)

// firstInstallFailed reports whether the release has failed, and has never been ready.
func (r release) firstInstallFailed() bool {
	_, retried := r.Metadata.Annotations[annotationRetriedAt]
	at := r.Status.AtProvider
	failed := at.Revision <= 1 && at.State != "deployed" && (r.helmError() != "" || r.Status.Failed > 0)
	return !r.Status.Conditions.ready() && (retried || failed)
}

// retry returns the annotations and the rollbackLimit that allow one more attempt in each interval.
func (r release) retry(now time.Time) (map[string]string, int32) {
	retriedAt, _ := time.Parse(time.RFC3339, r.Metadata.Annotations[annotationRetriedAt]) // Without the annotation, an attempt is due now.
	limit := r.Spec.RollbackLimit
	if now.Sub(retriedAt) >= retryInterval {
		retriedAt, limit = now, max(limit, r.Status.Failed+1)
	}
	return map[string]string{
		annotationRetriedAt:    retriedAt.UTC().Format(time.RFC3339),
		annotationSeenFailures: fmt.Sprint(r.Status.Failed),
	}, limit
}
