package kubeconfig

import (
	"encoding/base64"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func jwt(claims string) string {
	return "e30." + base64.RawURLEncoding.EncodeToString([]byte(claims)) + ".signature"
}

func TestTokenExpiry(t *testing.T) {
	noon := new(metav1.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC))
	cases := map[string]struct {
		reason, token string
		want          *metav1.Time
	}{
		"JWT":       {"The claim is in seconds.", jwt(`{"exp": 1767268800}`), noon},
		"Fraction":  {"Status holds whole seconds, and must not differ at each poll.", jwt(`{"exp": 1767268800.5}`), noon},
		"NoClaim":   {"A service account's Secret has a token that never expires.", jwt(`{"sub": "me"}`), nil},
		"FarOff":    {"A year of five digits would make status unwritable.", jwt(`{"exp": 1767268800000}`), nil},
		"Text":      {"A claim that is not a number is ignored.", jwt(`{"exp": "soon"}`), nil},
		"Opaque":    {"A token need not be a JWT.", "abcdef.0123456789abcdef", nil},
		"NotBase64": {"A token with three parts need not be a JWT.", "a.!.c", nil},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			if got := Expiry(nil, tc.token); !tc.want.Equal(got) {
				t.Errorf("%s\nwant %v, got %v", tc.reason, tc.want, got)
			}
		})
	}
}
