package servingcert

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"net"
	"time"

	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// Issue returns a self-signed certificate for a host name and for 127.0.0.1. It is valid from an
// hour ago, for clocks that are behind. client-go's own generators have fixed lifetimes.
func Issue(host string, now time.Time, lifetime time.Duration) (*tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "flotilla"}, DNSNames: []string{host}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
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

// EncodePEM returns a certificate from Issue, and its key, as a TLS Secret stores them.
func EncodePEM(c *tls.Certificate) (certPEM, keyPEM []byte, err error) {
	certPEM, certErr := cert.EncodeCertificates(c.Leaf)
	keyPEM, keyErr := keyutil.MarshalPrivateKeyToPEM(c.PrivateKey)
	return certPEM, keyPEM, errors.Join(certErr, keyErr)
}
