package admission

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"sync/atomic"
	"time"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/cert"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// These are the addon's names for the Service and the webhook configurations.
	serviceName, configurationName = "flotilla", "flotilla"
	guardConfigurationName         = "flotilla-vclusters"
	mutatingConfigurationName      = "flotilla-isolation"
	secretName                     = "flotilla-webhook"

	renewBefore   = 30 * 24 * time.Hour
	checkInterval = time.Minute
	retryInterval = time.Second
)

// A keeper keeps one self-signed certificate for all replicas, in a Secret, and
// has the API server trust it. It reads the Secret through the API, because a
// mounted one reaches a pod up to a minute after the addon reports success.
type keeper struct {
	hub       client.Client
	live      client.Reader
	namespace string
	// configurations name the ValidatingWebhookConfigurations that call the webhook.
	configurations []string
	current        atomic.Pointer[tls.Certificate]
}

func (*keeper) NeedLeaderElection() bool { return false }

func (k *keeper) Start(ctx context.Context) error {
	for {
		next := checkInterval
		if err := k.refresh(ctx, time.Now()); err != nil {
			next = retryInterval
			ctrl.Log.Info("The webhook's certificate is not in place", "error", err.Error())
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(next):
		}
	}
}

func (k *keeper) certificate(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	if current := k.current.Load(); current != nil {
		return current, nil
	}
	return nil, errors.New("the webhook has no certificate yet")
}

func (k *keeper) refresh(ctx context.Context, now time.Time) error {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: k.namespace, Name: secretName}, Type: corev1.SecretTypeTLS}
	if err := k.live.Get(ctx, client.ObjectKeyFromObject(secret), secret); client.IgnoreNotFound(err) != nil {
		return err
	}
	pair := usable(secret, now)
	if pair == nil {
		if err := k.renew(ctx, secret); err != nil {
			return err
		}
		pair = usable(secret, now)
	}
	for _, name := range k.configurations {
		if err := k.publish(ctx, name, secret.Data[corev1.TLSCertKey]); err != nil {
			return err
		}
	}
	if err := k.publishMutating(ctx, secret.Data[corev1.TLSCertKey]); err != nil {
		return err
	}
	k.current.Store(pair)
	return nil
}

// usable returns a Secret's certificate, unless it is broken or soon to expire.
func usable(secret *corev1.Secret, now time.Time) *tls.Certificate {
	pair, err := tls.X509KeyPair(secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey])
	if err != nil || pair.Leaf.NotAfter.Sub(now) < renewBefore {
		return nil
	}
	return &pair
}

// renew fails if another replica has got there first.
func (k *keeper) renew(ctx context.Context, secret *corev1.Secret) error {
	chain, key, err := cert.GenerateSelfSignedCertKey(serviceName+"."+k.namespace+".svc", nil, nil)
	if err != nil {
		return err
	}
	secret.Data = map[string][]byte{corev1.TLSCertKey: chain, corev1.TLSPrivateKeyKey: key}
	if secret.ResourceVersion == "" {
		return k.hub.Create(ctx, secret)
	}
	return k.hub.Update(ctx, secret)
}

// publish makes the API server trust a chain, which ends with its authority.
func (k *keeper) publish(ctx context.Context, name string, chain []byte) error {
	var configuration registrationv1.ValidatingWebhookConfiguration
	if err := k.live.Get(ctx, types.NamespacedName{Name: name}, &configuration); err != nil {
		return err
	}
	before, stale := configuration.DeepCopy(), false
	for i := range configuration.Webhooks {
		bundle := &configuration.Webhooks[i].ClientConfig.CABundle
		stale, *bundle = stale || !bytes.Equal(*bundle, chain), chain
	}
	if !stale {
		return nil
	}
	return k.hub.Patch(ctx, &configuration, client.StrategicMergeFrom(before))
}

// publishMutating is publish for the MutatingWebhookConfiguration.
func (k *keeper) publishMutating(ctx context.Context, chain []byte) error {
	var configuration registrationv1.MutatingWebhookConfiguration
	if err := k.live.Get(ctx, types.NamespacedName{Name: mutatingConfigurationName}, &configuration); err != nil {
		return err
	}
	before := configuration.DeepCopy()
	for i := range configuration.Webhooks {
		configuration.Webhooks[i].ClientConfig.CABundle = chain
	}
	if equality.Semantic.DeepEqual(before, &configuration) {
		return nil
	}
	return k.hub.Patch(ctx, &configuration, client.StrategicMergeFrom(before))
}
