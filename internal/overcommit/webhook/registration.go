package webhook

import (
	"crypto/x509"
	"slices"
	"time"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/cert"

	"github.com/flotilla-oam/flotilla/internal/overcommit"
)

// The component owns the registration, so that it goes with the component. It leaves
// the webhooks to the servers, so that KubeVela's drift repair leaves them alone too.
type registration = registrationv1.MutatingWebhookConfiguration

const (
	// Registration names the MutatingWebhookConfiguration, and its webhook for pods.
	Registration = resource + "." + group
	// probeWebhook is there until the API server has called it. It matches only the servers' own dry runs.
	probeWebhook = "probe." + Registration
	labelProbe   = "flotilla.oam.dev/overcommit-probe"

	// annotationInstance is the component's. While an edit replaces the servers, it names the new ones.
	annotationInstance = "flotilla.oam.dev/instance"
)

// A replica is what one server wants of the registration.
type replica struct {
	instance, namespace string
	endpoint            registrationv1.WebhookClientConfig
	certificates        []*x509.Certificate
}

func trusted(r *registration) []*x509.Certificate {
	if len(r.Webhooks) == 0 {
		return nil
	}
	certificates, _ := cert.ParseCertsPEM(r.Webhooks[0].ClientConfig.CABundle) // Each replica mends a broken bundle.
	return certificates
}

func (me replica) inCharge(r *registration) bool {
	return r.Annotations[annotationInstance] == me.instance
}

// registered reports whether pods are sent to this replica's endpoint.
func (me replica) registered(r *registration) bool {
	return slices.ContainsFunc(r.Webhooks, func(w registrationv1.MutatingWebhook) bool {
		w.ClientConfig.CABundle = nil
		return w.Name == Registration && equality.Semantic.DeepEqual(w.ClientConfig, me.endpoint)
	})
}

// webhooks returns those that the registration should have. Until the API server
// is known to reach this endpoint, pods go where they went before, if anywhere.
func (me replica) webhooks(r *registration, reached bool, now time.Time) ([]registrationv1.MutatingWebhook, error) {
	webhooks := slices.Clone(r.Webhooks)
	switch {
	case !me.inCharge(r):
	case reached || me.registered(r):
		webhooks = []registrationv1.MutatingWebhook{me.webhook(Registration, registrationv1.Create, "pods", overcommit.Namespaces(me.namespace), nil)}
	default:
		own := &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: me.namespace}}
		webhooks = append(slices.DeleteFunc(webhooks, func(w registrationv1.MutatingWebhook) bool { return w.Name != Registration }),
			me.webhook(probeWebhook, registrationv1.Update, "configmaps", own, map[string]string{labelProbe: probeSent}))
	}
	bundle, err := cert.EncodeCertificates(trust(trusted(r), me.certificates, now)...)
	for i := range webhooks {
		w := &webhooks[i]
		w.ClientConfig.CABundle = bundle
		if j := slices.IndexFunc(r.Webhooks, func(live registrationv1.MutatingWebhook) bool { return live.Name == w.Name }); j >= 0 && me.inCharge(r) {
			w.NamespaceSelector = keeping(w.NamespaceSelector, r.Webhooks[j].NamespaceSelector)
			w.ObjectSelector = keeping(w.ObjectSelector, r.Webhooks[j].ObjectSelector)
		}
	}
	return webhooks, err
}

// webhook sets every field that has a default, so that it equals what the API server stores.
func (me replica) webhook(name string, on registrationv1.OperationType, of string, in *metav1.LabelSelector, labelled map[string]string) registrationv1.MutatingWebhook {
	return registrationv1.MutatingWebhook{
		Name:         name,
		ClientConfig: me.endpoint,
		Rules: []registrationv1.RuleWithOperations{{
			Operations: []registrationv1.OperationType{on},
			Rule:       registrationv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{of}, Scope: new(registrationv1.NamespacedScope)},
		}},
		NamespaceSelector:       in,
		ObjectSelector:          &metav1.LabelSelector{MatchLabels: labelled},
		FailurePolicy:           new(registrationv1.Fail),
		MatchPolicy:             new(registrationv1.Equivalent),
		SideEffects:             new(registrationv1.SideEffectClassNone),
		TimeoutSeconds:          new(int32(callTimeout.Seconds())),
		AdmissionReviewVersions: []string{"v1"},
		// A later webhook may add a container.
		ReinvocationPolicy: new(registrationv1.IfNeededReinvocationPolicy),
	}
}
