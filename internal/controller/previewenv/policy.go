package previewenv

import (
	"cmp"
	"slices"
	"time"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// refusedTTL is the life of a preview in a namespace that has no policy. It never gets a vCluster.
const refusedTTL = time.Hour

// policyFor returns the policy that applies to a namespace, or nil.
func policyFor(namespace string, policies []v1alpha1.PreviewPolicy) *v1alpha1.PreviewPolicy {
	sorted := slices.SortedFunc(slices.Values(policies), func(a, b v1alpha1.PreviewPolicy) int { return cmp.Compare(a.Name, b.Name) })
	for _, wanted := range []string{namespace, "*"} {
		if i := slices.IndexFunc(sorted, func(p v1alpha1.PreviewPolicy) bool { return slices.Contains(p.Spec.Namespaces, wanted) }); i >= 0 {
			return &sorted[i]
		}
	}
	return nil
}

// expiryOf returns when a preview should expire, and how far it can be extended. Changing or deleting the policy never
// takes away time that a preview was given.
func expiryOf(preview *v1alpha1.PreviewEnvironment, policy *v1alpha1.PreviewPolicy) (at, latest time.Time) {
	created := preview.CreationTimestamp.Time
	var granted time.Duration
	if given := preview.Status.ExpiresAt; given != nil {
		granted = given.Sub(created)
	}
	longest := cmp.Or(granted, refusedTTL)
	ttl := longest
	if policy != nil {
		longest, ttl = max(granted, policy.Spec.MaxTTL.Duration), max(granted, policy.Spec.DefaultTTL.Duration)
	}
	if preview.Spec.TTL != nil {
		ttl = preview.Spec.TTL.Duration
	}
	return created.Add(min(ttl, longest)).Truncate(time.Second), created.Add(longest).Truncate(time.Second)
}
