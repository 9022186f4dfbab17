package admission

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/internal/servingcert"
)

const (
	// These are the addon's names for the Service and the webhook configurations.
	serviceName, configurationName = "flotilla", "flotilla"
	guardConfigurationName         = "flotilla-vclusters"
	mutatingConfigurationName      = "flotilla-isolation"

	secretName = "flotilla-webhook"

	certificateLifetime = 365 * 24 * time.Hour
	renewBefore         = 30 * 24 * time.Hour
	// switchAfter also leaves time for package access to copy the CA bundle to its APIService.
	switchAfter = 10 * time.Minute

	refreshInterval, retryInterval = time.Minute, time.Second
)

// A certificatePublisher stores one certificate for all replicas in a Secret, and adds it to the CA
// bundles of the webhook configurations. It reads the Secret through the API, because a mounted
// Secret reaches a pod up to a minute after the addon has reported success.
type certificatePublisher struct {
	// hub is uncached.
	hub       client.Client
	namespace string
	// configurations have only the type and the name of each webhook configuration that calls the server.
	configurations []client.Object

	keeper    servingcert.Keeper
	published atomic.Bool
}

func newCertificatePublisher(hub client.Client, namespace string, vclusters bool) *certificatePublisher {
	p := &certificatePublisher{hub: hub, namespace: namespace, keeper: servingcert.Keeper{SwitchAfter: switchAfter}, configurations: []client.Object{
		&registrationv1.ValidatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: configurationName}},
		&registrationv1.MutatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: mutatingConfigurationName}},
	}}
	if vclusters {
		p.configurations = append(p.configurations, &registrationv1.ValidatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: guardConfigurationName}})
	}
	return p
}

// NeedLeaderElection returns false, because every replica serves the webhooks.
func (*certificatePublisher) NeedLeaderElection() bool { return false }

// Start refreshes the certificate until the context ends.
func (p *certificatePublisher) Start(ctx context.Context) error {
	for {
		next := refreshInterval
		if err := p.refresh(ctx, time.Now()); err != nil {
			next = retryInterval
			ctrl.Log.Info("Cannot publish the webhook's certificate yet, and will try again", "error", err.Error())
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(next):
		}
	}
}

// checkReady is the readiness check.
func (p *certificatePublisher) checkReady(*http.Request) error {
	if !p.published.Load() {
		return errors.New("the webhook's certificate is not published yet; if that lasts, see the controller's log")
	}
	return nil
}

func (p *certificatePublisher) refresh(ctx context.Context, now time.Time) error {
	certificate, err := p.readOrRenew(ctx, now)
	if err != nil {
		return fmt.Errorf("cannot read or renew the Secret %s/%s: %w", p.namespace, secretName, err)
	}
	p.keeper.Offer(certificate)
	var bundle []byte
	for _, configuration := range p.configurations {
		if bundle, err = p.publish(ctx, configuration.DeepCopyObject().(client.Object), now); err != nil {
			return fmt.Errorf("cannot update the CA bundle of the webhook configuration %s: %w", configuration.GetName(), err)
		}
	}
	// Every bundle has the keeper's certificates by now, so the last one stands for all.
	p.keeper.Rotate(bundle, now)
	p.published.Store(true)
	return nil
}

// readOrRenew returns the Secret's certificate. It replaces one that is missing, invalid or
// about to expire, and fails if another replica has done so first.
func (p *certificatePublisher) readOrRenew(ctx context.Context, now time.Time) (*tls.Certificate, error) {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: p.namespace, Name: secretName}, Type: corev1.SecretTypeTLS}
	if err := p.hub.Get(ctx, client.ObjectKeyFromObject(secret), secret); client.IgnoreNotFound(err) != nil {
		return nil, err
	}
	stored, err := tls.X509KeyPair(secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey])
	if err == nil && stored.Leaf.NotAfter.Sub(now) >= renewBefore {
		return &stored, nil
	}
	issued, err := servingcert.Issue(serviceName+"."+p.namespace+".svc", now, certificateLifetime)
	if err != nil {
		return nil, err
	}
	certPEM, keyPEM, err := servingcert.EncodePEM(issued)
	if err != nil {
		return nil, err
	}
	secret.Data = map[string][]byte{corev1.TLSCertKey: certPEM, corev1.TLSPrivateKeyKey: keyPEM}
	if secret.ResourceVersion == "" {
		return issued, p.hub.Create(ctx, secret)
	}
	return issued, p.hub.Update(ctx, secret)
}

// publish adds the keeper's certificates to every webhook of a configuration, and returns the last one's bundle.
func (p *certificatePublisher) publish(ctx context.Context, configuration client.Object, now time.Time) (bundle []byte, err error) {
	if err := p.hub.Get(ctx, client.ObjectKeyFromObject(configuration), configuration); err != nil {
		return nil, err
	}
	before := configuration.DeepCopyObject().(client.Object)
	for _, config := range clientConfigs(configuration) {
		if bundle, err = p.keeper.AddTo(config.CABundle, now); err != nil {
			return nil, err
		}
		config.CABundle = bundle
	}
	if equality.Semantic.DeepEqual(before, configuration) {
		return bundle, nil
	}
	// Without the lock, the patch could remove a certificate that another replica has just added.
	return bundle, p.hub.Patch(ctx, configuration, client.StrategicMergeFrom(before, client.MergeFromWithOptimisticLock{}))
}

func clientConfigs(configuration client.Object) (configs []*registrationv1.WebhookClientConfig) {
	switch c := configuration.(type) {
	case *registrationv1.ValidatingWebhookConfiguration:
		for i := range c.Webhooks {
			configs = append(configs, &c.Webhooks[i].ClientConfig)
		}
	case *registrationv1.MutatingWebhookConfiguration:
		for i := range c.Webhooks {
			configs = append(configs, &c.Webhooks[i].ClientConfig)
		}
	}
	return configs
}
