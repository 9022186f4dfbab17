package preflight

import (
	"context"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/oam-dev/kubevela/pkg/oam"
	appsv1 "k8s.io/api/apps/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/internal/kubevela"
)

// A hub is a fake hub whose vela-core has the given arguments. If they are nil, the caller may not read vela-core.
type hub struct {
	client.Client
	args []string
	// allowed is the one right that the caller has.
	allowed authorizationv1.ResourceAttributes
}

func (h hub) List(_ context.Context, list client.ObjectList, _ ...client.ListOption) error {
	if h.args == nil {
		return apierrors.NewForbidden(appsv1.Resource("deployments"), "", os.ErrPermission)
	}
	var core appsv1.Deployment
	core.Spec.Template.Spec.Containers = []corev1.Container{{Args: h.args}}
	list.(*appsv1.DeploymentList).Items = []appsv1.Deployment{core}
	return nil
}

func (h hub) Create(_ context.Context, object client.Object, _ ...client.CreateOption) error {
	review := object.(*authorizationv1.SelfSubjectAccessReview)
	review.Status.Allowed = *review.Spec.ResourceAttributes == h.allowed
	return nil
}

func TestChooseTarget(t *testing.T) {
	off, on := []string{}, []string{"--feature-gates=AuthenticateApplication=true"}
	account := map[string]string{oam.AnnotationApplicationServiceAccountName: "deployer"}
	impersonate := authorizationv1.ResourceAttributes{Verb: "impersonate", Resource: "serviceaccounts", Namespace: "team", Name: "deployer"}
	cases := map[string]struct {
		reason      string
		hub         hub
		annotations map[string]string
		identity    kubevela.Identity
		limits      kubevela.Limits
		warning     string
	}{
		"Off":    {reason: "The caller stands in for vela-core.", hub: hub{args: off}},
		"Limits": {reason: "They hold for the caller too.", hub: hub{args: []string{"--allow-cross-namespace-resource=false"}}, limits: kubevela.Limits{OwnNamespaceOnly: true}},
		"Unread": {reason: "The caller learns what is not checked.", warning: "vela-core's limits"},
		"On": {
			reason: "Applying the file would make it the caller's, whoever it was exported from.", hub: hub{args: on},
			annotations: map[string]string{oam.AnnotationApplicationUsername: "other"}, identity: kubevela.Identity{Own: true},
		},
		"Account": {
			reason: "The controller would act as it.", hub: hub{args: off, allowed: impersonate}, annotations: account,
			identity: kubevela.Identity{User: "system:serviceaccount:team:deployer", Own: true},
		},
		"AccountForbidden": {reason: "A refused impersonation must not pass for a refused object.", hub: hub{args: off}, annotations: account, warning: "may not impersonate"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			r := run{Check: Check{Client: tc.hub}, app: &v1beta1.Application{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Annotations: tc.annotations}}}
			if err := r.chooseTarget(t.Context()); err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff([]any{tc.identity, tc.limits}, []any{r.target.Identity, r.target.Limits}); diff != "" {
				t.Errorf("%s\n-want +got:\n%s", tc.reason, diff)
			}
			if got := strings.Join(r.warnings, "\n"); !strings.Contains(got, tc.warning) || tc.warning == "" && got != "" {
				t.Errorf("%s\nwarnings: got %q, want %q", tc.reason, got, tc.warning)
			}
		})
	}
}
