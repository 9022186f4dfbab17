package delivery

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

func namespaceReference(name string, onHub bool) v1alpha1.ObjectReference {
	return v1alpha1.ObjectReference{APIVersion: "v1", Kind: "Namespace", Name: name, OnHub: onHub}
}

// createsNamespace reports whether delivery should create a missing namespace for a component. It creates the
// target namespace, and any that an override moves an object to. Any other is probably a typo.
func createsNamespace(c v1alpha1.InventoryComponent, content Content, name string) bool {
	return name == c.Namespace || slices.Contains(content.Namespaces, name)
}

// createNamespace creates a namespace that the Application does not own, and therefore never deletes.
func (s *Syncer) createNamespace(ctx context.Context, client *Client, name string, dryRun []string) error {
	if err := s.Limits.AdmitKind(namespaceReference(name, false)); err != nil {
		return refuse("its namespace does not exist, and %v", err)
	}
	namespace := &unstructured.Unstructured{}
	namespace.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("Namespace"))
	namespace.SetName(name)
	namespace.SetAnnotations(map[string]string{annotationCreatedFor: s.Application.String()})
	_, err := client.objects.Resource(corev1.SchemeGroupVersion.WithResource("namespaces")).
		Create(ctx, namespace, metav1.CreateOptions{FieldManager: FieldManager, DryRun: dryRun})
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return fmt.Errorf("cannot create namespace %s: %w", name, err)
	}
	return nil
}

// ensureNamespace creates a delegated component's namespace if it is missing. KubeVela
// applies those objects, so delivery never sees the error about the namespace.
func (s *Syncer) ensureNamespace(ctx context.Context, name string) error {
	_, err := s.cluster.objects.Resource(corev1.SchemeGroupVersion.WithResource("namespaces")).Get(ctx, name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		return s.createNamespace(ctx, s.cluster, name, nil)
	case apierrors.IsForbidden(err):
		return nil // A tenant may deploy to a namespace without the right to read it.
	}
	return err
}
