package providers

import (
	"errors"
	"testing"

	xpv1 "github.com/crossplane/crossplane-runtime/apis/common/v1"
	"github.com/google/go-cmp/cmp"
	"github.com/oam-dev/kubevela/pkg/oam"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

func vcluster(name string, status v1alpha1.VClusterEnvironmentStatus) *v1alpha1.VClusterEnvironment {
	return &v1alpha1.VClusterEnvironment{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{oam.LabelAppComponent: name}},
		Status:     status,
	}
}

func ready(name string) *v1alpha1.VClusterEnvironment {
	return vcluster(name, v1alpha1.VClusterEnvironmentStatus{Stage: v1alpha1.StageReady})
}

func installing(name string) *v1alpha1.VClusterEnvironment {
	return vcluster(name, v1alpha1.VClusterEnvironmentStatus{Stage: "AddOns", Message: "knative"})
}

func refused(name string) *v1alpha1.VClusterEnvironment {
	return vcluster(name, v1alpha1.VClusterEnvironmentStatus{Stage: v1alpha1.StageReady, Conditions: []metav1.Condition{
		{Type: "Synced", Status: metav1.ConditionFalse, Message: "fatal"},
		{Type: "Accepted", Status: metav1.ConditionFalse, Message: "no such add-on"},
	}})
}

func registered(at v1alpha1.ClusterRegistrationObservation, conditions ...xpv1.Condition) *v1alpha1.ClusterRegistration {
	r := &v1alpha1.ClusterRegistration{ObjectMeta: metav1.ObjectMeta{Name: "edge"}}
	r.Status.AtProvider = at
	r.SetConditions(conditions...)
	return r
}

func joined(conditions ...xpv1.Condition) *v1alpha1.ClusterRegistration {
	return registered(v1alpha1.ClusterRegistrationObservation{Stage: v1alpha1.StageJoined}, append(conditions, xpv1.Available())...)
}

func edited[T client.Object](object T) T {
	object.SetGeneration(object.GetGeneration() + 1)
	return object
}

func deleted[T client.Object](object T) T {
	object.SetDeletionTimestamp(&metav1.Time{})
	return object
}

func TestJoinVerdict(t *testing.T) {
	type objects = []client.Object
	gaveUp := v1alpha1.ClusterRegistrationObservation{Stage: v1alpha1.StageDNS, Message: "no such name", Failed: true}
	cases := map[string]struct {
		reason   string
		clusters objects
		want     Verdict
	}{
		"Asleep": {
			reason:   "A step need not wake a vCluster that has its spec.",
			clusters: objects{vcluster("a", v1alpha1.VClusterEnvironmentStatus{Stage: v1alpha1.StageAsleep})},
			want:     Verdict{Done: true, Message: "a: Asleep"},
		},
		"Refused": {
			reason:   "A problem in the spec fails the step at once.",
			clusters: objects{refused("a")},
			want:     Verdict{Failed: true, Message: "a: Refused (no such add-on)"},
		},
		"RefusedBefore": {
			reason:   "A problem in an earlier spec does not fail the step.",
			clusters: objects{edited(refused("a"))},
			want:     Verdict{Message: "a: Composing (fatal)"},
		},
		"AllUsable": {
			reason:   "The step ends when every cluster is usable.",
			clusters: objects{ready("a"), joined()},
			want:     Verdict{Done: true, Message: "a: Ready; edge: Joined"},
		},
		"OneWaiting": {
			reason:   "The message names each cluster's stage.",
			clusters: objects{installing("a"), ready("b")},
			want:     Verdict{Message: "a: AddOns (knative); b: Ready"},
		},
		"OneFailed": {
			reason:   "One failure fails the step without waiting for the rest.",
			clusters: objects{registered(gaveUp), installing("a")},
			want:     Verdict{Failed: true, Message: "edge: DNS (no such name); a: AddOns (knative)"},
		},
		"ReadyAndFailed": {
			reason:   "A step is never told both to go on and to fail.",
			clusters: objects{vcluster("a", v1alpha1.VClusterEnvironmentStatus{Stage: v1alpha1.StageReady, Failed: true})},
			want:     Verdict{Failed: true, Message: "a: Ready"},
		},
		"New": {
			reason:   "An environment with no status has a stage all the same.",
			clusters: objects{edited(vcluster("a", v1alpha1.VClusterEnvironmentStatus{}))},
			want:     Verdict{Message: "a: Composing (waiting for Crossplane)"},
		},
		"StaleEnvironment": {
			reason:   "Readiness from before an edit does not count.",
			clusters: objects{edited(ready("a"))},
			want:     Verdict{Message: "a: Ready (waiting for Crossplane)"},
		},
		"StaleRegistration": {
			reason:   "A registration's readiness from before an edit does not count.",
			clusters: objects{edited(joined())},
			want:     Verdict{Message: "edge: Credentials (waiting for the controller)"},
		},
		"StaleFailure": {
			reason:   "An edit may have fixed the failure.",
			clusters: objects{edited(registered(gaveUp))},
			want:     Verdict{Message: "edge: Credentials (waiting for the controller)"},
		},
		"CannotCompose": {
			reason: "Crossplane's own error is shown, and the old stage is not believed.",
			clusters: objects{vcluster("a", v1alpha1.VClusterEnvironmentStatus{
				Stage: v1alpha1.StageReady, Conditions: []metav1.Condition{{Type: "Synced", Status: "False", Message: "no function"}},
			})},
			want: Verdict{Message: "a: Composing (no function)"},
		},
		"SecretNotWritten": {
			reason:   "A registration whose last reconcile failed is not usable.",
			clusters: objects{joined(xpv1.ReconcileError(errors.New("forbidden")))},
			want:     Verdict{Message: "edge: Joined (forbidden)"},
		},
		"ChecksPending": {
			reason:   "Joined is not enough while a check fails.",
			clusters: objects{registered(v1alpha1.ClusterRegistrationObservation{Stage: v1alpha1.StageJoined, Message: "knative"}, xpv1.Unavailable())},
			want:     Verdict{Message: "edge: Joined (knative)"},
		},
		"EnvironmentDeleting": {
			reason:   "Nothing is deployed to a cluster that is being deleted.",
			clusters: objects{deleted(ready("a"))},
			want:     Verdict{Message: "a: Deleting"},
		},
		"RegistrationDeleting": {
			reason:   "Nothing is deployed to a cluster that is being detached.",
			clusters: objects{deleted(joined())},
			want:     Verdict{Message: "edge: Deleting"},
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(tc.want, joinVerdict(tc.clusters)); diff != "" {
				t.Errorf("%s\n-want, +got:\n%s", tc.reason, diff)
			}
		})
	}
}
