package registration

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clientset "k8s.io/client-go/kubernetes/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

func TestStatusFromBeforeASleepIsNotBelieved(t *testing.T) {
	for name, c := range map[string]struct {
		claimed int32
		pod     corev1.ConditionStatus
		fresh   bool
	}{
		"AsBeforeTheSleep": {1, corev1.ConditionFalse, false},
		"Starting":         {0, corev1.ConditionFalse, true},
		"Running":          {1, corev1.ConditionTrue, true},
	} {
		inside := clientset.NewClientset(&appsv1.Deployment{Status: appsv1.DeploymentStatus{ReadyReplicas: c.claimed}})
		hub := fake.NewClientBuilder().WithObjects(&corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: "vcluster-dev", Name: "web", Labels: map[string]string{v1alpha1.LabelSyncedBy: "dev"}},
			Status:     corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: c.pod}}},
		}).Build()
		if err := checkStatusIsFresh(t.Context(), hub, inside, "dev"); (err == nil) != c.fresh {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
