package registration

import (
	"testing"
	"time"

	xpv1 "github.com/crossplane/crossplane-runtime/apis/common/v1"
	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

func TestDiagnosisIsRateLimitedAndWrittenOnce(t *testing.T) {
	hub := fake.NewSimpleClientset(&corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "vcluster-shop", Name: "shop-0", Labels: map[string]string{"app": "vcluster"}},
		Status:     corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodScheduled, Reason: corev1.PodReasonUnschedulable, Message: "no room"}}},
	})
	e := diagnosingExternal{&external{now: time.Now()}, &diagnoser{hub: hub, lastRead: map[string]time.Time{}}}
	r := &v1alpha1.ClusterRegistration{ObjectMeta: metav1.ObjectMeta{Name: "shop"}}
	r.SetConditions(xpv1.Creating())
	r.Status.AtProvider.Message = "waiting for the kubeconfig"

	var written []string
	for range 2 * diagnosisInterval / pollJoining {
		before := r.Status.DeepCopy()
		addDiagnosis(r, e.diagnose(t.Context(), r, removeDiagnosis(r)))
		if !equality.Semantic.DeepEqual(*before, r.Status) {
			written = append(written, r.Status.AtProvider.Message)
		}
		e.now = e.now.Add(pollJoining)
	}
	want := []string{"the control plane's pod vcluster-shop/shop-0 cannot be scheduled: no room; waiting for the kubeconfig"}
	if diff := cmp.Diff(want, written); diff != "" {
		t.Errorf("-want, +got:\n%s", diff)
	}
	reads := 0
	for _, action := range hub.Actions() {
		if action.Matches("list", "pods") {
			reads++
		}
	}
	if reads != 2 {
		t.Errorf("pods were listed %d times in two periods", reads)
	}
}
