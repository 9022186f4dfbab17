package suite

import (
	"context"
	"errors"
	"fmt"
	"strings"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/e2e/user"
	"github.com/flotilla-oam/flotilla/internal/overcommit"
	"github.com/flotilla-oam/flotilla/internal/overcommit/webhook"
)

// The resources of a pod with limits of 500m and 512Mi: with no webhook, and with the ratios 200, 25 and 50.
const (
	Untouched  = "cpu 500m/500m, memory 512Mi/512Mi"
	Overridden = "cpu 250m/1, memory 256Mi/512Mi"
)

// OptedIn are the labels of a namespace that has opted in to overcommit.
func OptedIn() map[string]string { return map[string]string{overcommit.LabelEnabled: "true"} }

// Namespace sets a namespace's labels to exactly the given ones, creating it if needed, and waits until it can have
// pods.
func (t Test) Namespace(c client.Client, name string, labels map[string]string) {
	t.Helper()
	namespace := &corev1.Namespace{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"}, ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels}}
	t.Must(c.Patch(t.Context(), namespace, client.Apply, client.FieldOwner("test")))
	t.Eventually(func() error {
		return c.Get(t.Context(), client.ObjectKey{Namespace: name, Name: "default"}, &corev1.ServiceAccount{})
	})
}

// Admits returns an error unless a pod with limits of 500m and 512Mi would get the wanted resources.
func (t Test) Admits(c client.Client, namespace, want string) error {
	pod := user.LimitedPod(namespace, "500m", "512Mi")
	if err := c.Create(t.Context(), pod, client.DryRunAll); err != nil {
		return err
	}
	return user.CheckResources(pod.Spec.Containers[0], want)
}

// KeepAdmitting submits pods continuously. The returned function stops that, and expects that no pod was refused.
func (t Test) KeepAdmitting(c client.Client, namespace, want string) (finish func()) {
	ctx, stop := context.WithCancel(t.Context())
	ended, admitted := make(chan error, 1), 0
	go func() {
		var err error
		for ; err == nil && ctx.Err() == nil; admitted++ {
			err = t.Admits(c, namespace, want)
		}
		ended <- err
	}()
	return func() {
		t.Helper()
		stop()
		t.Must(<-ended)
		t.Logf("%d pods were admitted, and none failed", admitted)
	}
}

// Webhooks returns an error unless the overcommit registration has webhooks of just these names.
func (t Test) Webhooks(c client.Client, names ...string) error {
	var registration registrationv1.MutatingWebhookConfiguration
	err := c.Get(t.Context(), client.ObjectKey{Name: webhook.RegistrationName}, &registration)
	var got []string
	for _, w := range registration.Webhooks {
		got = append(got, w.Name)
	}
	if strings.Join(got, " ") != strings.Join(names, " ") {
		return errors.Join(err, fmt.Errorf("the webhooks are %q, want %q", got, names))
	}
	return err
}
