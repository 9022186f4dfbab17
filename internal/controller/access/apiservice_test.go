package access

import (
	"context"
	"errors"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	hubfake "sigs.k8s.io/controller-runtime/pkg/client/fake"
)

func TestTheAPIGoesWithTheLastReplica(t *testing.T) {
	scheme := runtime.NewScheme()
	must(t, errors.Join(appsv1.AddToScheme(scheme), apiregistrationv1.AddToScheme(scheme)))
	withReplicas := func(n int32) []client.Object {
		return []client.Object{&appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: "hub", Name: controllerDeployment}, Spec: appsv1.DeploymentSpec{Replicas: &n}}}
	}
	for name, c := range map[string]struct {
		controller []client.Object
		stays      bool
	}{
		"restarted":      {withReplicas(2), true},
		"scaled to zero": {withReplicas(0), false},
		"deleted":        {nil, false},
	} {
		t.Run(name, func(t *testing.T) {
			service := &apiregistrationv1.APIService{ObjectMeta: metav1.ObjectMeta{Name: apiServiceName()}}
			hub := hubfake.NewClientBuilder().WithScheme(scheme).WithObjects(service).WithObjects(c.controller...).Build()
			stopped, stop := context.WithCancel(t.Context())
			stop()
			must(t, registrar{hub: hub, live: hub, namespace: "hub"}.Start(stopped))
			err := hub.Get(t.Context(), client.ObjectKeyFromObject(service), service)
			must(t, client.IgnoreNotFound(err))
			if stays := err == nil; stays != c.stays {
				t.Errorf("the APIService stays: %t, want %t", stays, c.stays)
			}
		})
	}
}
