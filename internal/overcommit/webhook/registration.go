package webhook

import (
	"slices"
	"time"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/internal/overcommit"
	"github.com/flotilla-oam/flotilla/internal/servingcert"
)

// The component creates the registration, so that it is deleted with the component. The servers add its webhooks,
// which the component does not render, so that KubeVela's drift repair does not change them.
type registration = registrationv1.MutatingWebhookConfiguration

const (
	// RegistrationName is the name of the MutatingWebhookConfiguration, and of its webhook for pods.
	RegistrationName = resource + "." + group
	// probeWebhook exists until the API server has called it. It matches only the servers' own dry runs.
	probeWebhook = "probe." + RegistrationName
	labelProbe   = "flotilla.oam.dev/overcommit-probe"

	// annotationInstance is set by the component. While an edit replaces the servers, it identifies the new ones.
	annotationInstance = "flotilla.oam.dev/instance"
)

// A replica has what one server needs in order to compute the registration's webhooks.
type replica struct {
	instance, namespace string
	endpoint            registrationv1.WebhookClientConfig
	certificates        *servingcert.Keeper
}

func caBundle(r *registration) []byte {
	if len(r.Webhooks) == 0 {
		return nil
	}
	return r.Webhooks[0].ClientConfig.CABundle
}

func (rep replica) isCurrentInstance(r *registration) bool {
	return r.Annotations[annotationInstance] == rep.instance
}

// registered reports whether pods are sent to this replica's endpoint.
func (rep replica) registered(r *registration) bool {
	return slices.ContainsFunc(r.Webhooks, func(w registrationv1.MutatingWebhook) bool {
		w.ClientConfig.CABundle = nil
		return w.Name == RegistrationName && equality.Semantic.DeepEqual(w.ClientConfig, rep.endpoint)
	})
}

// webhooks returns the webhooks that the registration should have. Until the API server is known to reach this
// endpoint, the webhook for pods stays as it is, or absent.
func (rep replica) webhooks(r *registration, reached bool, now time.Time) ([]registrationv1.MutatingWebhook, error) {
	webhooks := slices.Clone(r.Webhooks)
	switch {
	case !rep.isCurrentInstance(r):
	case reached || rep.registered(r):
		webhooks = []registrationv1.MutatingWebhook{rep.webhook(RegistrationName, registrationv1.Create, "pods", overcommit.NamespaceSelector(rep.namespace), nil)}
	default:
		own := &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: rep.namespace}}
		webhooks = append(slices.DeleteFunc(webhooks, func(w registrationv1.MutatingWebhook) bool { return w.Name != RegistrationName }),
			rep.webhook(probeWebhook, registrationv1.Update, "configmaps", own, map[string]string{labelProbe: probeSent}))
	}
	bundle, err := rep.certificates.AddTo(caBundle(r), now)
	for i := range webhooks {
		w := &webhooks[i]
		w.ClientConfig.CABundle = bundle
		if j := slices.IndexFunc(r.Webhooks, func(live registrationv1.MutatingWebhook) bool { return live.Name == w.Name }); j >= 0 && rep.isCurrentInstance(r) {
			w.NamespaceSelector = withForeignExpressions(w.NamespaceSelector, r.Webhooks[j].NamespaceSelector)
			w.ObjectSelector = withForeignExpressions(w.ObjectSelector, r.Webhooks[j].ObjectSelector)
		}
	}
	return webhooks, err
}

// webhook returns a webhook for this endpoint. It sets every field that has a default, so that the result equals
// what the API server stores.
func (rep replica) webhook(name string, operation registrationv1.OperationType, resourceName string, namespaces *metav1.LabelSelector, objectLabels map[string]string) registrationv1.MutatingWebhook {
	return registrationv1.MutatingWebhook{
		Name:         name,
		ClientConfig: rep.endpoint,
		Rules: []registrationv1.RuleWithOperations{{
			Operations: []registrationv1.OperationType{operation},
			Rule:       registrationv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{resourceName}, Scope: new(registrationv1.NamespacedScope)},
		}},
		NamespaceSelector:       namespaces,
		ObjectSelector:          &metav1.LabelSelector{MatchLabels: objectLabels},
		FailurePolicy:           new(registrationv1.Fail),
		MatchPolicy:             new(registrationv1.Equivalent),
		SideEffects:             new(registrationv1.SideEffectClassNone),
		TimeoutSeconds:          new(int32(callTimeout.Seconds())),
		AdmissionReviewVersions: []string{"v1"},
		// A later webhook may add a container.
		ReinvocationPolicy: new(registrationv1.IfNeededReinvocationPolicy),
	}
}
