package servingcert

import (
	"crypto/x509"
	"slices"
	"testing"
	"time"
)

const lifetime = 8 * time.Hour

var start = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func offerNew(t *testing.T, k *Keeper, now time.Time) {
	t.Helper()
	certificate, err := Issue("localhost", now, lifetime)
	must(t, err)
	k.Offer(certificate)
}

func newKeeper(t *testing.T) *Keeper {
	t.Helper()
	k := &Keeper{SwitchAfter: lifetime / 8}
	offerNew(t, k, start)
	return k
}

func addTo(t *testing.T, k *Keeper, bundle []byte, now time.Time) []byte {
	t.Helper()
	bundle, err := k.AddTo(bundle, now)
	must(t, err)
	return bundle
}

// The API server in this test always has a bundle that is half an hour old.
func TestTheServedCertificateIsAlwaysTrusted(t *testing.T) {
	k := newKeeper(t)
	bundles, renewals := slices.Repeat([][]byte{addTo(t, k, nil, start)}, 4), 0
	for now := start; now.Before(start.Add(5 * lifetime)); now = now.Add(10 * time.Minute) {
		bundle := bundles[len(bundles)-1]
		if k.Rotate(bundle, now) {
			renewals++
		}
		if k.ValidUntil().Sub(now) < lifetime/2 {
			offerNew(t, k, now)
		}
		bundles = append(bundles[1:], addTo(t, k, bundle, now))
		roots := x509.NewCertPool()
		roots.AppendCertsFromPEM(bundles[0])
		served, err := k.GetCertificate(nil)
		must(t, err)
		_, err = served.Leaf.Verify(x509.VerifyOptions{DNSName: "localhost", Roots: roots, CurrentTime: now})
		must(t, err)
	}
	if left := len(parseBundle(bundles[len(bundles)-1])); renewals != 9 || left != 2 {
		t.Errorf("%d renewals have left %d certificates, want 9 and 2", renewals, left)
	}
}

func TestAnUnpublishedCertificateIsNotServed(t *testing.T) {
	k := newKeeper(t)
	bundle := addTo(t, k, nil, start)
	offerNew(t, k, start.Add(lifetime/2))
	if k.Rotate(bundle, start.Add(lifetime/2)) || k.Rotate(bundle, start.Add(lifetime-time.Minute)) || !k.TrustedBy(bundle) {
		t.Error("the keeper serves a certificate that is not in the bundle")
	}
}

func TestACrashingReplicaDoesNotEvictOthersFromTheBundle(t *testing.T) {
	steady := newKeeper(t)
	var bundle []byte
	for range 3 * maxBundleSize {
		bundle = addTo(t, newKeeper(t), addTo(t, steady, bundle, start), start)
		if size := len(parseBundle(bundle)); !steady.TrustedBy(bundle) || size > maxBundleSize {
			t.Fatalf("the bundle has %d certificates, and that of the running replica: %t", size, steady.TrustedBy(bundle))
		}
	}
}
