package registration

import (
	"testing"

	"github.com/crossplane/crossplane-runtime/pkg/reconciler/managed"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

func TestDeletedRegistrationIsNotJoined(t *testing.T) {
	scheme := runtime.NewScheme()
	if err := v1alpha1.AddToScheme(scheme); err != nil {
		t.Fatal(err)
	}
	finalizers := newFinalizer(fake.NewClientBuilder().WithScheme(scheme).Build())
	gone := &v1alpha1.ClusterRegistration{ObjectMeta: metav1.ObjectMeta{Name: "shop", ResourceVersion: "1"}}
	if err := finalizers.AddFinalizer(t.Context(), gone); !apierrors.IsNotFound(err) {
		t.Errorf("adding the finalizer gives %v, which would let the join go on", err)
	}
	gone.Finalizers = []string{managed.FinalizerName}
	if err := finalizers.RemoveFinalizer(t.Context(), gone); err != nil {
		t.Errorf("removing it gives %v", err)
	}
}
