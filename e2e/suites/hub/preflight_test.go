package hub

import (
	"fmt"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/user"
	"github.com/flotilla-oam/flotilla/internal/fleet"
)

// An obstacle keeps member2 from accepting the next version.
type obstacle struct {
	// create creates the obstacle. It is called after the first version has shipped.
	create    func(*shop) (restore func())
	fragments []string
}

var obstacles = map[string]obstacle{
	"missing-kind": {
		func(s *shop) func() {
			s.create("member1", widgetKind, s.Edit(widget, "name: blue", "name: probe"))
			s.components.put(component("widget", widget))
			return func() { s.create("member2", widgetKind, s.Edit(widget, "name: blue", "name: probe")) }
		},
		[]string{"Widget NAME/blue", "install its CustomResourceDefinition there first"},
	},
	"immutable-field": {
		func(s *shop) func() {
			s.change("member2", theSettings, `{"immutable": true}`)
			return func() { s.delete("member2", theSettings) }
		},
		[]string{"ConfigMap NAME/settings", "immutable"},
	},
	"admission-policy": {
		func(s *shop) func() {
			s.components.put(component("settings", configMap("settings", `version: "VERSION", greeting: howdy`)))
			return s.forbidGreeting("member2", "howdy")
		},
		[]string{"ConfigMap NAME/settings", "that greeting is not allowed"},
	},
	"quota": {
		func(s *shop) func() {
			const quota = "ResourceQuota/no-secrets"
			s.create("member2", `{apiVersion: v1, kind: ResourceQuota, metadata: {name: no-secrets}, spec: {hard: {secrets: "0"}}}`)
			counted := client.RawPatch(types.MergePatchType, []byte(`{"status": {"hard": {"secrets": "0"}, "used": {"secrets": "0"}}}`))
			s.Must(s.clusters["member2"].Status().Patch(s.Context(), s.stub(quota), counted))
			s.awaitAdmission("member2", secret("probe", ""), true)
			s.components.put(component("login", secret("login", "user: shop")))
			return func() {
				s.delete("member2", quota)
				s.awaitAdmission("member2", secret("probe", ""), false)
			}
		},
		[]string{"Secret NAME/login", "exceeded quota"},
	},
	"missing-right": {
		func(s *shop) func() {
			s.annotations = "app.oam.dev/service-account-name: NAME"
			s.grant(fleet.Hub, "all", "*")
			s.grant("member1", "all", "*")
			s.grant("member2", "workloads", "configmaps", "deployments", "persistentvolumeclaims", "jobs")
			s.components.put(component("login", secret("login", "user: shop")))
			return func() { s.grant("member2", "secrets", "secrets") }
		},
		[]string{"Secret NAME/login", `User "system:serviceaccount:default:NAME" cannot`},
	},
}

// grant gives the service account default/NAME all verbs on the resources of a cluster, and waits until that takes
// effect.
func (s *shop) grant(cluster, role string, resources ...string) {
	s.Helper()
	c, named := s.clusters[cluster], metav1.ObjectMeta{Name: s.name + "-" + role}
	s.Must(c.Create(s.Context(), &rbacv1.ClusterRole{
		ObjectMeta: named, Rules: []rbacv1.PolicyRule{{APIGroups: []string{"*"}, Resources: resources, Verbs: []string{"*"}}},
	}))
	s.Must(c.Create(s.Context(), &rbacv1.ClusterRoleBinding{
		ObjectMeta: named, RoleRef: rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: named.Name},
		Subjects: []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: user.Namespace, Name: s.name}},
	}))
	s.awaitRight(cluster, "system:serviceaccount:default:"+s.name, authorizationv1.ResourceAttributes{Verb: "patch", Resource: resources[0]})
}

func (s *shop) awaitRight(cluster, who string, right authorizationv1.ResourceAttributes) {
	s.Helper()
	s.Eventually(func() error {
		review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{User: who, ResourceAttributes: &right}}
		err := s.clusters[cluster].Create(s.Context(), review)
		if err == nil && !review.Status.Allowed {
			return fmt.Errorf("%s may not %s %s on %s", who, right.Verb, right.Resource, cluster)
		}
		return err
	})
}

func TestARefusalInTheLastSetChangesNoCluster(t *testing.T) {
	for name, o := range obstacles {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, "preflight-"+name, "member2")
			s.oneStep("rolloutStrategy: {type: ProgressivePerGroup}")
			s.ship()
			restore := o.create(s)
			before := s.snapshot(firstTwo, shopObjects...)

			s.submit()
			s.expectTrue(s.RolloutStatus(s.rollout, v1alpha1.ReasonPreflightFailed, "no cluster was changed", "member2"), v1alpha1.ConditionStalled)
			s.expectRevision(s.entry("prod", "member2", v1alpha1.ClusterFailed, v1alpha1.ReasonPreflightFailed, o.fragments...), 1)
			s.waiting("member1", v1alpha1.ReasonHalted, 1)
			s.Fails(s.name, "member2")
			before.expectUnwritten()
			s.Must(s.missing(firstTwo, "Secret/login"))

			restore()
			s.runAction(v1alpha1.ActionRetry)
			s.Succeeds(s.name)
			s.complete("member1")
			s.complete("member2")
		})
	}
}
