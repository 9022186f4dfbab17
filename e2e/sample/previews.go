package sample

import (
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/lab/fakepreviews"
	"github.com/flotilla-oam/flotilla/e2e/user"
)

// The previews, by the phase that they stay in. FailedPreview expires after 50 minutes, and the others after days.
var (
	ReadyPreview  = client.ObjectKey{Namespace: "shop", Name: "pr-482"}
	AsleepPreview = client.ObjectKey{Namespace: "shop", Name: "new-search"}
	FailedPreview = client.ObjectKey{Namespace: "payments", Name: "pr-97"}
)

// NewPreview returns a preview like staging, in which each component has an image whose tag is the preview's name.
func NewPreview(key client.ObjectKey, ttl time.Duration, components ...string) *v1alpha1.PreviewEnvironment {
	preview := &v1alpha1.PreviewEnvironment{
		ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name},
		Spec: v1alpha1.PreviewEnvironmentSpec{
			Application: runtime.RawExtension{Raw: []byte(`{"components": []}`)}, Like: "staging", TTL: &metav1.Duration{Duration: ttl}, Images: map[string]string{},
		},
	}
	for _, component := range components {
		preview.Spec.Images[component] = fmt.Sprintf("registry.example.com/%s/%s:%s", key.Namespace, component, key.Name)
	}
	return preview
}

// CreatePreview returns once a new preview has a status.
func CreatePreview(ctx context.Context, hub client.Client, preview *v1alpha1.PreviewEnvironment) error {
	if err := hub.Create(ctx, preview); err != nil {
		return err
	}
	return user.Await(ctx, limit, func() error {
		if err := hub.Get(ctx, client.ObjectKeyFromObject(preview), preview); err != nil || preview.Status.Phase != "" {
			return err
		}
		return fmt.Errorf("the preview %s has no phase", preview.Name)
	})
}

func (s *sample) createPreviews(ctx context.Context) error {
	ready := NewPreview(ReadyPreview, 48*time.Hour, "storefront", "catalog")
	asleep := NewPreview(AsleepPreview, 5*24*time.Hour, "storefront")
	asleep.Spec.Sleep = &v1alpha1.SleepRequest{Asleep: true, Time: metav1.Now()}
	failed := NewPreview(FailedPreview, 50*time.Minute, "billing")
	failed.Annotations = map[string]string{fakepreviews.AnnotationFailure: "Deployment payments/billing: container billing is in CrashLoopBackOff: the table invoices has no column due_at"}
	for _, preview := range []*v1alpha1.PreviewEnvironment{ready, asleep, failed} {
		if err := createNamespace(ctx, s.Hub, preview.Namespace); err != nil {
			return err
		}
		if err := CreatePreview(ctx, s.Hub, preview); err != nil {
			return err
		}
	}
	return nil
}
