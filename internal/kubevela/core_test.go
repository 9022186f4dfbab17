package kubevela

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/oam-dev/kubevela/pkg/oam"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

func TestCoreIsReadFromItsArguments(t *testing.T) {
	var deployment appsv1.Deployment
	deployment.Namespace = "vela-system"
	deployment.Spec.Template.Spec = corev1.PodSpec{ServiceAccountName: "vela", Containers: []corev1.Container{{Args: []string{
		"--enable-leader-election", "--allow-cross-namespace-resource=false", "--metrics-addr", ":8080",
		"--feature-gates=AuthenticateApplication=true", "--feature-gates=ApplyOnce=false",
		"--allow-resource-types", "whitelist:Job.v1.batch", "--authentication-default-user=nobody",
	}}}}
	got, err := coreOf(deployment)
	want := Core{User: "system:serviceaccount:vela-system:vela", Authentication: true, DefaultUser: "nobody", Limits: Limits{true, "whitelist:Job.v1.batch"}}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%v\n-want, +got:\n%s", err, diff)
	}
}

func TestLimitsOnKinds(t *testing.T) {
	job, secret := v1alpha1.ObjectReference{APIVersion: "batch/v1", Kind: "Job"}, v1alpha1.ObjectReference{APIVersion: "v1", Kind: "Secret"}
	for types, want := range map[string][2]bool{
		"":                                 {true, true},
		"whitelist:Job.v1.batch":           {true, false},
		"whitelist:Job.v1.batch,Secret.v1": {true, true},
		"blacklist:Secret.v1":              {true, false},
	} {
		limits := Limits{ResourceTypes: types}
		if got := [2]bool{limits.AdmitKind(job) == nil, limits.AdmitKind(secret) == nil}; got != want {
			t.Errorf("%q admits a Job and a Secret: %v, want %v", types, got, want)
		}
	}
}

func TestIdentity(t *testing.T) {
	cases := map[string]struct {
		reason         string
		authentication bool
		annotations    map[string]string
		want           Identity
		refused        bool
	}{
		"Nobody": {reason: "By default an Application has vela-core's rights.", want: Identity{User: "core"}},
		"ServiceAccount": {
			reason:      "A service account counts even with authentication off.",
			annotations: map[string]string{oam.AnnotationApplicationServiceAccountName: "deployer"},
			want:        Identity{User: "system:serviceaccount:shop:deployer", Own: true},
		},
		"User": {
			reason: "A user comes before a service account.", authentication: true,
			annotations: map[string]string{oam.AnnotationApplicationUsername: "tenant", oam.AnnotationApplicationGroup: "a,b", oam.AnnotationApplicationServiceAccountName: "deployer"},
			want:        Identity{User: "tenant", Groups: "a,b", Own: true, IsUser: true},
		},
		"GroupsAlone": {
			reason: "KubeVela can be set to record only groups.", authentication: true,
			annotations: map[string]string{oam.AnnotationApplicationGroup: "a"}, want: Identity{User: "default", Groups: "a", Own: true, IsUser: true},
		},
		"OlderThanAuthentication": {reason: "It must not fall back on vela-core's rights.", authentication: true, refused: true},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			var app v1beta1.Application
			app.Namespace, app.Annotations = "shop", tc.annotations
			got, err := Core{User: "core", DefaultUser: "default", Authentication: tc.authentication}.Identity(&app)
			if diff := cmp.Diff(tc.want, got); diff != "" || (err != nil) != tc.refused {
				t.Errorf("%s\nerror: %v\n-want, +got:\n%s", tc.reason, err, diff)
			}
		})
	}
}
