package previewenv

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

var created = time.Date(2030, time.March, 4, 12, 0, 0, 0, time.UTC)

func hours(n int) *metav1.Duration { return &metav1.Duration{Duration: time.Duration(n) * time.Hour} }

func after(n int) time.Time { return created.Add(hours(n).Duration) }

func newPolicy(name string, namespaces ...string) v1alpha1.PreviewPolicy {
	return v1alpha1.PreviewPolicy{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: v1alpha1.PreviewPolicySpec{
		Namespaces: namespaces, MaxPerNamespace: 1, DefaultTTL: hours(24), MaxTTL: hours(100), Domain: "example.com", PublishVia: "Ingress",
	}}
}

func TestPolicyFor(t *testing.T) {
	policies := []v1alpha1.PreviewPolicy{newPolicy("z", "shop"), newPolicy("all", "*"), newPolicy("y", "shop")}
	for namespace, want := range map[string]string{"shop": "y", "other": "all"} {
		if got := policyFor(namespace, policies).Name; got != want {
			t.Errorf("%s gets %s, want %s", namespace, got, want)
		}
	}
	if got := policyFor("other", policies[:1]); got != nil {
		t.Errorf("a namespace that no policy names gets %s", got.Name)
	}
}

func TestExpiryOf(t *testing.T) {
	policy := new(newPolicy("p"))
	cases := map[string]struct {
		policy              *v1alpha1.PreviewPolicy
		ttl                 *metav1.Duration
		granted, at, latest int
	}{
		"Default":                    {policy: policy, at: 24, latest: 100},
		"Asked":                      {policy: policy, ttl: hours(48), at: 48, latest: 100},
		"TooLong":                    {policy: policy, ttl: hours(500), at: 100, latest: 100},
		"ShortenedByItsOwner":        {policy: policy, ttl: hours(2), granted: 48, at: 2, latest: 100},
		"ALowerLimitTakesNothing":    {policy: policy, ttl: hours(500), granted: 200, at: 200, latest: 200},
		"ALowerDefaultTakesNothing":  {policy: policy, granted: 48, at: 48, latest: 100},
		"ADeletedPolicyTakesNothing": {ttl: hours(500), granted: 48, at: 48, latest: 48},
		"NeverAllowed":               {ttl: hours(500), at: 1, latest: 1},
	}
	for name, tc := range cases {
		preview := &v1alpha1.PreviewEnvironment{ObjectMeta: metav1.ObjectMeta{CreationTimestamp: metav1.NewTime(created)}}
		if preview.Spec.TTL = tc.ttl; tc.granted > 0 {
			preview.Status.ExpiresAt = &metav1.Time{Time: after(tc.granted)}
		}
		if at, latest := expiryOf(preview, tc.policy); !at.Equal(after(tc.at)) || !latest.Equal(after(tc.latest)) {
			t.Errorf("%s: it expires after %s, and at most %s; want %d and %d hours", name, at.Sub(created), latest.Sub(created), tc.at, tc.latest)
		}
	}
}
