package webhook

import (
	"context"
	"errors"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
)

// clients has a REST client for each API group that the server uses. A clientset would link every API group, and
// double the server's memory.
type clients struct{ core, apps, admission, authentication, authorization rest.Interface }

func newClients(config *rest.Config) (clients, error) {
	httpClient, err := rest.HTTPClientFor(config)
	if err != nil {
		return clients{}, err
	}
	scheme := runtime.NewScheme()
	var errs []error
	group := func(path string, version schema.GroupVersion, addTo func(*runtime.Scheme) error) rest.Interface {
		groupConfig := *config
		groupConfig.APIPath, groupConfig.GroupVersion, groupConfig.NegotiatedSerializer = path, &version, serializer.NewCodecFactory(scheme).WithoutConversion()
		client, err := rest.RESTClientForConfigAndClient(&groupConfig, httpClient)
		errs = append(errs, addTo(scheme), err)
		return client
	}
	c := clients{
		core:           group("/api", corev1.SchemeGroupVersion, corev1.AddToScheme),
		apps:           group("/apis", appsv1.SchemeGroupVersion, appsv1.AddToScheme),
		admission:      group("/apis", registrationv1.SchemeGroupVersion, registrationv1.AddToScheme),
		authentication: group("/apis", authenticationv1.SchemeGroupVersion, authenticationv1.AddToScheme),
		authorization:  group("/apis", authorizationv1.SchemeGroupVersion, authorizationv1.AddToScheme),
	}
	return c, errors.Join(errs...)
}

// watch starts an informer for a resource. With a name, it watches only that object.
func watch(ctx context.Context, client rest.Interface, resource, namespace, name string, example runtime.Object, changed func()) (cache.SharedIndexInformer, error) {
	selector := fields.Everything()
	if name != "" {
		selector = fields.OneTermEqualSelector(metav1.ObjectNameField, name)
	}
	informer := cache.NewSharedIndexInformer(cache.NewListWatchFromClient(client, resource, namespace, selector), example, 0,
		cache.Indexers{cache.NamespaceIndex: cache.MetaNamespaceIndexFunc})
	_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc: func(any) { changed() }, UpdateFunc: func(_, _ any) { changed() }, DeleteFunc: func(any) { changed() },
	})
	err = errors.Join(err, informer.SetTransform(func(object any) (any, error) {
		if meta, ok := object.(metav1.Object); ok {
			meta.SetManagedFields(nil)
		}
		return object, nil
	}))
	go informer.Run(ctx.Done())
	return informer, err
}

// watchedObject returns the object of an informer that watches one name, or nil if it does not exist.
func watchedObject[T any](informer cache.SharedIndexInformer) *T {
	for _, object := range informer.GetStore().List() {
		return object.(*T)
	}
	return nil
}
