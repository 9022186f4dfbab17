package registration

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/fleet"
)

const indexSecrets = "secrets"

// watchSecrets returns a source that enqueues a registration when one of its Secrets on the hub changes.
// It has its own cache, which stores only the names and resource versions of Secrets.
func watchSecrets(mgr ctrl.Manager) (source.Source, error) {
	names, err := cache.New(mgr.GetConfig(), cache.Options{
		HTTPClient: mgr.GetHTTPClient(), Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper(), DefaultTransform: keepName,
	})
	if err != nil {
		return nil, err
	}
	users := func(ctx context.Context, secret client.Object) (requests []ctrl.Request) {
		var list v1alpha1.ClusterRegistrationList
		if err := mgr.GetCache().List(ctx, &list, client.MatchingFields{indexSecrets: client.ObjectKeyFromObject(secret).String()}); err != nil {
			mgr.GetLogger().Error(err, "Cannot find the registrations that use a Secret; they will see it when next polled")
		}
		for _, r := range list.Items {
			requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKey{Name: r.Name}})
		}
		return requests
	}
	secret := &metav1.PartialObjectMetadata{}
	secret.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("Secret"))
	return source.Kind[client.Object](names, secret, handler.EnqueueRequestsFromMapFunc(users)), errors.Join(
		mgr.Add(names),
		mgr.GetFieldIndexer().IndexField(context.Background(), &v1alpha1.ClusterRegistration{}, indexSecrets, secretsOf),
	)
}

// keepName drops the rest of a Secret's metadata, since kubectl apply leaves the
// content in an annotation.
func keepName(object any) (any, error) {
	if secret, ok := object.(*metav1.PartialObjectMetadata); ok {
		secret.ObjectMeta = metav1.ObjectMeta{Namespace: secret.Namespace, Name: secret.Name, ResourceVersion: secret.ResourceVersion}
	}
	return object, nil
}

// secretsOf returns the keys of a registration's kubeconfig Secret, its cluster Secret and the sources of its copies.
func secretsOf(object client.Object) []string {
	p := object.(*v1alpha1.ClusterRegistration).Spec.ForProvider
	keys := []string{p.KubeconfigSecretRef.Namespace + "/" + p.KubeconfigSecretRef.Name, fleet.SecretNamespace + "/" + object.GetName()}
	for _, s := range p.Secrets {
		keys = append(keys, s.Namespace+"/"+s.Name)
	}
	return keys
}
