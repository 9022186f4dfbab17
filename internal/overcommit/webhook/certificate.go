package webhook

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"net"
	"slices"
	"time"
)

// An identity is a replica's own certificates. Their keys never leave its memory:
// each replica adds its certificates to those that the API server trusts.
type identity struct {
	serving *tls.Certificate
	// next replaces serving once every API server has had time to trust it.
	next *tls.Certificate
	// trustedSince is when next was first seen in the registration.
	trustedSince time.Time
}

// issue makes a self-signed certificate. It is valid from an hour ago, for clocks that lag.
func issue(host string, now time.Time, lifetime time.Duration) (*tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "flotilla-overcommit"}, DNSNames: []string{host}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore: now.Add(-time.Hour), NotAfter: now.Add(lifetime),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, err
	}
	leaf, err := x509.ParseCertificate(der)
	return &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key, Leaf: leaf}, err
}

// due reports whether to issue the next certificate, which is at half of the lifetime.
func (id identity) due(now time.Time, lifetime time.Duration) bool {
	return id.next == nil && id.serving.Leaf.NotAfter.Sub(now) < lifetime/2
}

// advanced moves on to the next certificate, if that has been trusted for an eighth of the lifetime.
func (id identity) advanced(trusted []*x509.Certificate, now time.Time, lifetime time.Duration) identity {
	switch {
	case id.next == nil:
	case now.After(id.next.Leaf.NotAfter):
		id.next, id.trustedSince = nil, time.Time{}
	case !slices.ContainsFunc(trusted, id.next.Leaf.Equal):
		id.trustedSince = time.Time{}
	case id.trustedSince.IsZero():
		id.trustedSince = now
	case now.Sub(id.trustedSince) >= lifetime/8 || now.After(id.serving.Leaf.NotAfter):
		return identity{serving: id.next}
	}
	return id
}

func (id identity) certificates() []*x509.Certificate {
	if id.next == nil {
		return []*x509.Certificate{id.serving.Leaf}
	}
	return []*x509.Certificate{id.serving.Leaf, id.next.Leaf}
}

// maxTrusted bounds the certificates that ended replicas leave behind.
const maxTrusted = 64

// trust adds a replica's certificates to the others, oldest first. One that nears the
// front of a full list goes to the back again, so only those of ended replicas fall out.
func trust(others, own []*x509.Certificate, now time.Time) []*x509.Certificate {
	all := slices.Clone(others)
	for _, c := range own {
		if !slices.ContainsFunc(all[max(0, len(all)-maxTrusted/2):], c.Equal) {
			all = append(slices.DeleteFunc(all, c.Equal), c)
		}
	}
	all = slices.DeleteFunc(all, func(c *x509.Certificate) bool { return now.After(c.NotAfter) })
	return all[max(0, len(all)-maxTrusted):]
}
