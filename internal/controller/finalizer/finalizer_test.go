package finalizer

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
)

const ours, theirs = "example.com/ours", "example.com/theirs"

func storedPod(t *testing.T, finalizers ...string) (client.Client, *corev1.Pod) {
	t.Helper()
	c := fake.NewClientBuilder().Build()
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web", Finalizers: finalizers}}
	if err := c.Create(t.Context(), pod); err != nil {
		t.Fatal(err)
	}
	return c, pod
}

func TestOnlyTheFinalizerChanges(t *testing.T) {
	c, pod := storedPod(t, theirs)
	pod.Status.Message = "not written yet"
	check := func(err error, want ...string) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		var stored corev1.Pod
		if err := c.Get(t.Context(), client.ObjectKeyFromObject(pod), &stored); err != nil {
			t.Fatal(err)
		}
		if !slices.Equal(stored.Finalizers, want) || !slices.Equal(pod.Finalizers, want) {
			t.Errorf("the finalizers are %q in the API and %q in memory, want %q", stored.Finalizers, pod.Finalizers, want)
		}
		if stored.Status.Message != "" || pod.Status.Message == "" {
			t.Errorf("the status is %q in the API and %q in memory, want it only in memory", stored.Status.Message, pod.Status.Message)
		}
	}
	check(Add(t.Context(), c, pod, ours), theirs, ours)
	check(Add(t.Context(), c, pod, ours), theirs, ours)
	check(Remove(t.Context(), c, pod, ours), theirs)
}

func TestStaleObjectConflicts(t *testing.T) {
	c, stale := storedPod(t)
	if err := Add(t.Context(), c, stale.DeepCopy(), theirs); err != nil {
		t.Fatal(err)
	}
	if err := Add(t.Context(), c, stale, ours); !apierrors.IsConflict(err) || len(stale.Finalizers) > 0 {
		t.Errorf("Add returned %v and left %q, want a conflict and no finalizer", err, stale.Finalizers)
	}
}

func TestDeletedObject(t *testing.T) {
	c, pod := storedPod(t)
	if err := c.Delete(t.Context(), pod); err != nil {
		t.Fatal(err)
	}
	if err := Add(t.Context(), c, pod, ours); !apierrors.IsNotFound(err) {
		t.Errorf("Add returned %v, want NotFound", err)
	}
	pod.Finalizers = []string{ours}
	if err := Remove(t.Context(), c, pod, ours); err != nil {
		t.Errorf("Remove returned %v, want nil", err)
	}
}
