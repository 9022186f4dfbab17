package admission

import (
	"bytes"
	"crypto/x509"
	"testing"
	"time"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
)

const webhookHost = "flotilla.system.svc"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func hubWithWebhooks(bundle []byte, objects ...client.Object) client.Client {
	config := registrationv1.WebhookClientConfig{CABundle: bundle}
	validating := []registrationv1.ValidatingWebhook{{Name: "a", ClientConfig: config}, {Name: "b", ClientConfig: config}}
	return fake.NewClientBuilder().WithObjects(objects...).WithObjects(
		&registrationv1.ValidatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: configurationName}, Webhooks: validating},
		&registrationv1.ValidatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: guardConfigurationName}, Webhooks: validating},
		&registrationv1.MutatingWebhookConfiguration{
			ObjectMeta: metav1.ObjectMeta{Name: mutatingConfigurationName}, Webhooks: []registrationv1.MutatingWebhook{{Name: "a", ClientConfig: config}},
		},
	).Build()
}

func bundlesOf(t *testing.T, p *certificatePublisher) (bundles [][]byte) {
	t.Helper()
	for _, named := range p.configurations {
		configuration := named.DeepCopyObject().(client.Object)
		must(t, p.hub.Get(t.Context(), client.ObjectKeyFromObject(configuration), configuration))
		for _, config := range clientConfigs(configuration) {
			bundles = append(bundles, config.CABundle)
		}
	}
	return bundles
}

// expectTrusted verifies a replica's certificate as an API server with each of the bundles would, and returns it.
func expectTrusted(t *testing.T, p *certificatePublisher, bundles [][]byte, now time.Time) *x509.Certificate {
	t.Helper()
	served, err := p.keeper.GetCertificate(nil)
	must(t, err)
	for _, bundle := range bundles {
		roots := x509.NewCertPool()
		roots.AppendCertsFromPEM(bundle)
		_, err := served.Leaf.Verify(x509.VerifyOptions{DNSName: webhookHost, Roots: roots, CurrentTime: now})
		must(t, err)
	}
	return served.Leaf
}

func TestReplicasShareOneNewCertificate(t *testing.T) {
	hub, now := hubWithWebhooks(nil), time.Now()
	first, second := newCertificatePublisher(hub, "system", true), newCertificatePublisher(hub, "system", true)
	if first.checkReady(nil) == nil {
		t.Error("the replica is ready before it has published a certificate")
	}
	must(t, first.refresh(t.Context(), now))
	must(t, first.checkReady(nil))
	must(t, second.refresh(t.Context(), now))
	if bundles := bundlesOf(t, first); !expectTrusted(t, first, bundles, now).Equal(expectTrusted(t, second, bundles, now)) {
		t.Error("the replicas serve different certificates")
	}
}

// Flotilla 0.3.0 stored an RSA certificate and its CA, and published both as the bundle.
func TestTheCertificateOfAnEarlierVersionIsKeptAndThenRenewedWithoutAnOutage(t *testing.T) {
	chain, key, err := cert.GenerateSelfSignedCertKey(webhookHost, nil, nil)
	must(t, err)
	hub, now := hubWithWebhooks(chain, &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: "system", Name: secretName},
		Data:       map[string][]byte{corev1.TLSCertKey: chain, corev1.TLSPrivateKeyKey: key},
	}), time.Now()
	replicas := []*certificatePublisher{newCertificatePublisher(hub, "system", true), newCertificatePublisher(hub, "system", true)}
	for _, p := range replicas {
		must(t, p.refresh(t.Context(), now))
	}
	bundles := bundlesOf(t, replicas[0])
	for _, bundle := range bundles {
		if !bytes.Equal(bundle, chain) {
			t.Fatal("the bundle has changed, so replicas of the two versions would overwrite each other")
		}
	}
	old := expectTrusted(t, replicas[0], bundles, now)

	renewal := old.NotAfter.AddDate(0, 0, -29)
	for now = renewal; now.Before(renewal.Add(2 * switchAfter)); now = now.Add(refreshInterval) {
		for _, p := range replicas {
			must(t, p.refresh(t.Context(), now))
			// An API server may still have the bundles from before this refresh.
			latest := bundlesOf(t, p)
			for _, serving := range replicas {
				expectTrusted(t, serving, append(bundles, latest...), now)
			}
			bundles = latest
		}
	}
	for _, p := range replicas {
		if expectTrusted(t, p, bundles, now).Equal(old) {
			t.Error("a certificate with 29 days left is not renewed")
		}
	}
}
