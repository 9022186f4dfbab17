package clustertemplate

import (
	"context"
	"errors"
	"testing"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/oam-dev/kubevela/pkg/oam"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
)

func TestAnObjectThatAppearsDuringItsDryRunIsCheckedAgain(t *testing.T) {
	for owner, admitted := range map[string]bool{"cluster-shop": true, "stranger": false} {
		object := &unstructured.Unstructured{}
		object.SetGroupVersionKind(schema.GroupVersionKind{Version: "v1", Kind: "ConfigMap"})
		object.SetNamespace("team")
		object.SetName("settings")
		hub := fake.NewClientBuilder().Build()
		racing := interceptor.NewClient(hub, interceptor.Funcs{
			Create: func(ctx context.Context, hub client.WithWatch, object client.Object, _ ...client.CreateOption) error {
				object.SetLabels(map[string]string{oam.LabelAppName: owner, oam.LabelAppNamespace: "team"})
				return errors.Join(hub.Create(ctx, object), apierrors.NewAlreadyExists(schema.GroupResource{}, object.GetName()))
			},
		})
		change := &Change{Cluster: Cluster{app: &v1beta1.Application{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "cluster-shop"}}}}
		if err := (Hub{Client: hub}).try(t.Context(), racing, change, object); (err == nil) != admitted || apierrors.IsAlreadyExists(err) {
			t.Errorf("made by %s: got %v", owner, err)
		}
	}
}
