package rollout

import (
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// maxCompletedJobs is enough for ten revisions that each change a hundred Jobs.
const maxCompletedJobs = 1000

// rememberJobs moves or adds digests to the end of a list of completed Jobs. The list forgets its oldest entries first.
func rememberJobs(completed, digests []string) []string {
	if len(digests) == 0 {
		return completed
	}
	digests = slices.Compact(slices.Sorted(slices.Values(digests)))
	return lastN(append(without(completed, digests), digests...), maxCompletedJobs)
}

// isEmptied reports whether a cluster has no object left that could store the results of its Jobs.
func isEmptied(inventory v1alpha1.ClusterInventorySpec) bool {
	return len(inventory.Components) == 0 && !slices.ContainsFunc(inventory.Dropped, func(c v1alpha1.InventoryComponent) bool {
		return c.Delegated || slices.ContainsFunc(c.Objects, func(o v1alpha1.InventoryObject) bool {
			return !IsContainerKind(o.ObjectReference)
		})
	})
}

// finishedJobs returns the JobDigest of each object that has finished.
func finishedJobs(components ...v1alpha1.InventoryComponent) []string {
	var digests []string
	for _, c := range components {
		for _, o := range c.Objects {
			if o.Finished && o.JobDigest != "" {
				digests = append(digests, o.JobDigest)
			}
		}
	}
	return digests
}

// isUnfinishedJob reports whether an object is a Job, or a hook Pod, that has not completed yet.
func isUnfinishedJob(o v1alpha1.InventoryObject) bool {
	return o.JobDigest != "" && !o.Finished && !o.IsIdleHook()
}

// applyChange returns the inventory with a change applied, and with an attempt assigned to each Job that must run.
func (s *stepRollout) applyChange(cluster string, before v1alpha1.ClusterInventorySpec, ch change) v1alpha1.ClusterInventorySpec {
	rollingBack, obsolete := s.rollbackEffects(cluster, before, ch.put)
	inventory := putComponents(drop(before, ch.drop), ch.put, s.Now, rollingBack)
	now, retry := metav1.NewMicroTime(s.Now.Truncate(time.Microsecond)), s.retryAttempt(cluster)
	for i := len(inventory.Components) - len(ch.put); i < len(inventory.Components); i++ {
		c := &inventory.Components[i]
		for j, o := range c.Objects {
			switch {
			case !isUnfinishedJob(o):
				continue
			case slices.Contains(obsolete, c.Name) && len(o.Hooks) == 0 && !o.Applied && !o.WasApplied:
				o.Finished = true
			case retry != "" && o.Attempt != retry:
				// With a new ChangedAt, the observation of the old failure cannot fail the new turn.
				o.Attempt, o.Applied, o.WasApplied, c.ChangedAt = retry, false, false, &now
			case o.Attempt == "" && !o.Applied && !o.WasApplied:
				o.Attempt = now.UTC().Format(metav1.RFC3339Micro)
			}
			c.Objects = slices.Clone(c.Objects)
			c.Objects[j] = o
		}
	}
	return inventory
}

// retryAttempt returns the attempt name for a cluster's last retry of the latest revision, or "" if there was no retry.
func (s *stepRollout) retryAttempt(cluster string) string {
	n, retried := s.Record.Run.Retried[cluster]
	if !retried || s.isLastGood() {
		return ""
	}
	return fmt.Sprintf("retry-%d", n)
}

// needsRetry reports whether the components have an unfinished Job that has not run since the cluster's last retry.
func (s *stepRollout) needsRetry(cluster string, existing []v1alpha1.InventoryComponent) bool {
	retry := s.retryAttempt(cluster)
	return retry != "" && slices.ContainsFunc(existing, func(c v1alpha1.InventoryComponent) bool {
		return slices.ContainsFunc(c.Objects, func(o v1alpha1.InventoryObject) bool { return isUnfinishedJob(o) && o.Attempt != retry })
	})
}

// retryJobs makes the failed Jobs of the clusters run again in their next turns.
func (r *Run) retryJobs(clusters []string) {
	r.Retried = cloneMap(r.Retried)
	for _, cluster := range clusters {
		r.Retried[cluster] = r.Retries + 1 // Retries is incremented only after the request has been accepted.
	}
}
