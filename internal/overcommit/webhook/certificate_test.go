package webhook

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

func newIdentity(t *testing.T, now time.Time) identity {
	t.Helper()
	certificate, err := issue("localhost", now, lifetime)
	must(t, err)
	return identity{serving: certificate}
}

// TestWhatIsServedIsAlwaysTrusted gives the API server a bundle that is half an hour old.
func TestWhatIsServedIsAlwaysTrusted(t *testing.T) {
	id := newIdentity(t, start)
	bundles, renewals := slices.Repeat([][]*x509.Certificate{id.certificates()}, 4), 0
	for now := start; now.Before(start.Add(5 * lifetime)); now = now.Add(10 * time.Minute) {
		bundle, before := bundles[len(bundles)-1], id.serving
		if id = id.advanced(bundle, now, lifetime); id.due(now, lifetime) {
			id.next = newIdentity(t, now).serving
		}
		if id.serving != before {
			renewals++
		}
		bundles = append(bundles[1:], trust(bundle, id.certificates(), now))
		roots := x509.NewCertPool()
		for _, c := range bundles[0] {
			roots.AddCert(c)
		}
		_, err := id.serving.Leaf.Verify(x509.VerifyOptions{DNSName: "localhost", Roots: roots, CurrentTime: now})
		must(t, err)
	}
	if left := len(bundles[len(bundles)-1]); renewals != 9 || left != 2 {
		t.Errorf("%d renewals have left %d certificates, want 9 and 2", renewals, left)
	}
}

func TestACertificateThatCannotBePublishedIsNotServed(t *testing.T) {
	id := newIdentity(t, start)
	id.next = newIdentity(t, start.Add(lifetime/2)).serving
	bundle := []*x509.Certificate{id.serving.Leaf}
	if after := id.advanced(bundle, start.Add(lifetime/2), lifetime).advanced(bundle, start.Add(lifetime-time.Minute), lifetime); after.serving != id.serving {
		t.Error("it is served")
	}
}

func TestACrashingReplicaPushesNoOtherOut(t *testing.T) {
	steady := newIdentity(t, start).certificates()
	var bundle []*x509.Certificate
	for range 3 * maxTrusted {
		bundle = trust(trust(bundle, steady, start), newIdentity(t, start).certificates(), start)
		if !slices.Contains(bundle, steady[0]) || len(bundle) > maxTrusted {
			t.Fatalf("of %d certificates, the steady one is at %d", len(bundle), slices.Index(bundle, steady[0]))
		}
	}
}
