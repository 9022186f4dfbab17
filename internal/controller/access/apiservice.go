package access

import (
	"context"
	"errors"
	"slices"
	"time"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

const (
	// webhookConfiguration is the addon's ValidatingWebhookConfiguration, which has the controller's address and CA
	// bundle.
	webhookConfiguration = "flotilla"
	controllerDeployment = "flotilla"
)

func apiServiceName() string { return groupVersion.Version + "." + groupVersion.Group }

// A registrar keeps the APIService of the aggregated API, but only while some access can be used.
//
// That limits the harm of a controller that is down. The aggregator marks the group version of an unreachable
// APIService as stale, whatever its resources are, and the namespace controller finishes deleting no namespace
// while any group version is stale. An APIService cannot opt out of discovery.
type registrar struct {
	hub  client.Client
	live client.Reader
	// namespace is the controller's.
	namespace string
}

// Start waits until the leader stops. It then deletes the APIService, if the Deployment is deleted or scaled to
// zero.
func (r registrar) Start(ctx context.Context) error {
	<-ctx.Done()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), requestTimeout)
	defer cancel()
	var controller appsv1.Deployment
	if err := r.live.Get(ctx, client.ObjectKey{Namespace: r.namespace, Name: controllerDeployment}, &controller); client.IgnoreNotFound(err) != nil {
		return err
	}
	if replicas := controller.Spec.Replicas; replicas != nil && *replicas > 0 && controller.DeletionTimestamp == nil {
		return nil
	}
	return r.unregister(ctx)
}

func (r registrar) unregister(ctx context.Context) error {
	var service apiregistrationv1.APIService
	if err := r.live.Get(ctx, client.ObjectKey{Name: apiServiceName()}, &service); err != nil {
		return client.IgnoreNotFound(err)
	}
	return client.IgnoreNotFound(r.hub.Delete(ctx, &service))
}

func (r registrar) Reconcile(ctx context.Context, _ ctrl.Request) (ctrl.Result, error) {
	var accesses v1alpha1.ClusterAccessList
	if err := r.hub.List(ctx, &accesses); err != nil {
		return ctrl.Result{}, err
	}
	if !slices.ContainsFunc(accesses.Items, func(a v1alpha1.ClusterAccess) bool { return a.Usable(time.Now()) }) {
		return ctrl.Result{}, r.unregister(ctx)
	}
	var webhook registrationv1.ValidatingWebhookConfiguration
	if err := r.live.Get(ctx, client.ObjectKey{Name: webhookConfiguration}, &webhook); err != nil {
		return ctrl.Result{}, err
	}
	service, err := apiServiceFor(&webhook)
	if err == nil {
		err = r.hub.Patch(ctx, service, client.Apply, client.FieldOwner(fieldManager), client.ForceOwnership)
	}
	if err != nil {
		return ctrl.Result{}, err
	}
	return ctrl.Result{RequeueAfter: recheckInterval}, nil // To copy the CA bundle after a renewal.
}

// apiServiceFor returns an APIService with the webhook's address and CA bundle. The webhook configuration owns it,
// so it is deleted with the addon.
func apiServiceFor(webhook *registrationv1.ValidatingWebhookConfiguration) (*apiregistrationv1.APIService, error) {
	if len(webhook.Webhooks) == 0 || webhook.Webhooks[0].ClientConfig.Service == nil {
		return nil, errors.New("the ValidatingWebhookConfiguration " + webhook.Name + " names no Service; enable the addon again")
	}
	to := webhook.Webhooks[0].ClientConfig
	return &apiregistrationv1.APIService{
		TypeMeta: metav1.TypeMeta{APIVersion: apiregistrationv1.SchemeGroupVersion.String(), Kind: "APIService"},
		ObjectMeta: metav1.ObjectMeta{Name: apiServiceName(), OwnerReferences: []metav1.OwnerReference{{
			APIVersion: registrationv1.SchemeGroupVersion.String(), Kind: "ValidatingWebhookConfiguration", Name: webhook.Name, UID: webhook.UID,
		}}},
		Spec: apiregistrationv1.APIServiceSpec{
			Group: groupVersion.Group, Version: groupVersion.Version, GroupPriorityMinimum: 100, VersionPriority: 100, CABundle: to.CABundle,
			Service: &apiregistrationv1.ServiceReference{Namespace: to.Service.Namespace, Name: to.Service.Name, Port: to.Service.Port},
		},
	}, nil
}
