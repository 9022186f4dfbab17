package rollout

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/flotilla-oam/flotilla/api/scheme"
	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

func TestNoURLIsShownForAnUnpublishedVCluster(t *testing.T) {
	hub := fake.NewClientBuilder().WithScheme(scheme.New()).WithObjects(&v1alpha1.ClusterRegistration{ObjectMeta: metav1.ObjectMeta{Name: "edge"}})
	for name, published := range map[string]*v1alpha1.PublishedStatus{"open": {Domain: "example.com"}, "closed": nil} {
		owner := metav1.OwnerReference{Kind: v1alpha1.KindVClusterEnvironment, Name: name, Controller: new(true)}
		hub.WithObjects(
			&v1alpha1.ClusterRegistration{ObjectMeta: metav1.ObjectMeta{Name: name, OwnerReferences: []metav1.OwnerReference{owner}}},
			&v1alpha1.VClusterEnvironment{ObjectMeta: metav1.ObjectMeta{Name: name}, Status: v1alpha1.VClusterEnvironmentStatus{Published: published}})
	}
	locate := (&Reconciler{cache: hub.Build()}).urlDescriber(t.Context())
	for cluster, want := range map[string]string{
		"local": "local at URL", "edge": "edge at URL", "open": "open at URL", "closed": "closed (not published; use flotilla port-forward)",
	} {
		if got := locate(cluster, "URL"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
