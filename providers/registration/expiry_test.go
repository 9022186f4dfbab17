package registration

import (
	"encoding/base64"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

func jwt(claims string) string {
	return "e30." + base64.RawURLEncoding.EncodeToString([]byte(claims)) + ".signature"
}

func TestChainExpiresWithItsEarliestCertificate(t *testing.T) {
	chain := slices.Concat(selfSigned(t, "127.0.0.1", 48*time.Hour).cert, selfSigned(t, "127.0.0.1", 24*time.Hour).cert)
	if got := (credentials{cert: chain}).expiry(); got == nil || time.Until(got.Time).Round(time.Hour) != 24*time.Hour {
		t.Errorf("want an end in 24 hours, got %v", got)
	}
}

func TestExpiryCondition(t *testing.T) {
	const fix = "; renew the kubeconfig in Secret default/edge"
	cases := map[string]struct {
		end  *metav1.Time
		want []string
	}{
		"Unknown":    {nil, []string{"False", "NoKnownExpiry", ""}},
		"JustBefore": {in(30*24*time.Hour + time.Second), []string{"False", "NotDue", ""}},
		"ThirtyDays": {in(30 * 24 * time.Hour), []string{"True", "ExpiresSoon", "the credentials expire at 2026-01-31T12:00:00Z" + fix}},
		"Over":       {in(0), []string{"True", "Expired", "the credentials expired at 2026-01-01T12:00:00Z" + fix}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			got := expiryCondition(tc.end, v1alpha1.KubeconfigSecretRef{Namespace: "default", Name: "edge"}, now)
			if diff := cmp.Diff(tc.want, []string{string(got.Status), string(got.Reason), got.Message}); diff != "" {
				t.Errorf("-want, +got:\n%s", diff)
			}
		})
	}
}
