package servingcert

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"k8s.io/client-go/util/cert"
)

// maxBundleSize limits the certificates that stopped replicas leave behind in a CA bundle.
const maxBundleSize = 64

// A Keeper has the certificate that one replica serves, and the one that it will serve next.
// GetCertificate is safe for concurrent use. The other methods must be called from one goroutine.
type Keeper struct {
	// SwitchAfter is how long the next certificate must be in the CA bundle before it is served.
	// That gives every API server time to load the bundle.
	SwitchAfter time.Duration

	serving atomic.Pointer[tls.Certificate]
	next    *tls.Certificate
	// trustedSince is when next was first seen in the CA bundle.
	trustedSince time.Time
}

// GetCertificate returns the certificate to serve, for tls.Config.
func (k *Keeper) GetCertificate(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	if serving := k.serving.Load(); serving != nil {
		return serving, nil
	}
	return nil, errors.New("the webhook has no certificate yet")
}

// Offer gives the keeper the newest certificate. The first one is served at once, and any later one after Rotate.
func (k *Keeper) Offer(c *tls.Certificate) {
	switch serving := k.serving.Load(); {
	case serving == nil:
		k.serving.Store(c)
	case serving.Leaf.Equal(c.Leaf):
		k.next = nil
	case k.next == nil || !k.next.Leaf.Equal(c.Leaf):
		k.next, k.trustedSince = c, time.Time{}
	}
}

// ValidUntil returns when the newest certificate expires, or the zero time if there is none.
func (k *Keeper) ValidUntil() time.Time {
	own := k.certificates()
	if len(own) == 0 {
		return time.Time{}
	}
	return own[len(own)-1].NotAfter
}

// Rotate starts to serve the next certificate, and reports true, once the CA bundle has had it for SwitchAfter.
// It does not wait that long if the current certificate has expired.
func (k *Keeper) Rotate(bundle []byte, now time.Time) bool {
	switch {
	case k.next == nil:
	case now.After(k.next.Leaf.NotAfter):
		k.next = nil
	case !slices.ContainsFunc(parseBundle(bundle), k.next.Leaf.Equal):
		k.trustedSince = time.Time{}
	case k.trustedSince.IsZero():
		k.trustedSince = now
	case now.Sub(k.trustedSince) >= k.SwitchAfter || now.After(k.serving.Load().Leaf.NotAfter):
		k.serving.Store(k.next)
		k.next = nil
		return true
	}
	return false
}

// TrustedBy reports whether a CA bundle has the certificate that is being served.
func (k *Keeper) TrustedBy(bundle []byte) bool {
	serving := k.serving.Load()
	return serving != nil && slices.ContainsFunc(parseBundle(bundle), serving.Leaf.Equal)
}

// AddTo returns a CA bundle with the keeper's certificates added, and the expired ones removed. It keeps
// those of other replicas, oldest first. A full bundle loses its oldest. A running replica moves its own
// to the end before that can happen, so only the certificates of stopped replicas are lost.
func (k *Keeper) AddTo(bundle []byte, now time.Time) ([]byte, error) {
	all := parseBundle(bundle)
	for _, c := range k.certificates() {
		if !slices.ContainsFunc(all[max(0, len(all)-maxBundleSize/2):], c.Equal) {
			all = append(slices.DeleteFunc(all, c.Equal), c)
		}
	}
	all = slices.DeleteFunc(all, func(c *x509.Certificate) bool { return now.After(c.NotAfter) })
	return cert.EncodeCertificates(all[max(0, len(all)-maxBundleSize):]...)
}

func (k *Keeper) certificates() (own []*x509.Certificate) {
	for _, c := range []*tls.Certificate{k.serving.Load(), k.next} {
		if c != nil {
			own = append(own, c.Leaf)
		}
	}
	return own
}

// parseBundle treats an invalid bundle as empty, so that each replica adds its certificates again.
func parseBundle(bundle []byte) []*x509.Certificate {
	certificates, err := cert.ParseCertsPEM(bundle)
	if err != nil {
		return nil
	}
	return certificates
}
