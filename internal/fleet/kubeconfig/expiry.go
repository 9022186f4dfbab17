package kubeconfig

import (
	"encoding/base64"
	"encoding/json"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/cert"
)

// ExpiryNotice is how long before credentials expire Flotilla starts to warn.
const ExpiryNotice = 30 * 24 * time.Hour

// lastSecond is the end of the year 9999. A later time cannot be stored in a status.
const lastSecond = 253402300799

// Expiry returns when a token expires or, if the token is empty, when the first certificate of a PEM chain
// does. It returns nil if the expiry is unknown.
func Expiry(certificates []byte, token string) *metav1.Time {
	if token != "" {
		return tokenExpiry(token)
	}
	chain, _ := cert.ParseCertsPEM(certificates) // An invalid chain has no known expiry.
	var first *metav1.Time
	for _, link := range chain {
		if first == nil || link.NotAfter.Before(first.Time) {
			first = new(metav1.NewTime(link.NotAfter))
		}
	}
	return first
}

// tokenExpiry reads the exp claim of a JWT. It leaves verifying the signature to the cluster.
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
