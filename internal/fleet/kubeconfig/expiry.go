// Package expiry reads from credentials when they end.
package kubeconfig

import (
	"encoding/base64"
	"encoding/json"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/cert"
)

// ExpiryNotice is how long before their end people are warned.
const ExpiryNotice = 30 * 24 * time.Hour

// lastSecond is the end of the year 9999, after which a time cannot be written in status.
const lastSecond = 253402300799

// Expiry returns when a token ends or, with none, a chain of certificates in PEM. It is nil if they do not tell.
func Expiry(certificates []byte, token string) *metav1.Time {
	if token != "" {
		return tokenExpiry(token)
	}
	chain, _ := cert.ParseCertsPEM(certificates) // What cannot be read tells nothing.
	var first *metav1.Time
	for _, link := range chain {
		if first == nil || link.NotAfter.Before(first.Time) {
			first = new(metav1.NewTime(link.NotAfter))
		}
	}
	return first
}

// tokenExpiry reads the claim exp of a JWT. The signature is for the cluster to judge.
func tokenExpiry(token string) *metav1.Time {
	parts := strings.Split(token, ".")
	if len(parts) != 3 {
		return nil
	}
	var claims struct {
		Expiry float64 `json:"exp"`
	}
	payload, err := base64.RawURLEncoding.DecodeString(parts[1])
	if err != nil || json.Unmarshal(payload, &claims) != nil || claims.Expiry <= 0 || claims.Expiry > lastSecond {
		return nil
	}
	return new(metav1.Unix(int64(claims.Expiry), 0))
}
