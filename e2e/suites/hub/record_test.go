package hub

import (
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
	"github.com/flotilla-oam/flotilla/e2e/user"
	"github.com/flotilla-oam/flotilla/internal/fleet"
)

const unprotected = "flotilla.oam.dev/unprotected"

// record returns the name of the ledger Secret, which has the record of the shop's rollouts.
func (s *shop) record() *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "flotilla-system", Name: "ledger." + user.Namespace + "." + s.name}}
}

func (s *shop) unprotect(object client.Object) {
	s.Helper()
	s.Must(s.User.Hub.Patch(s.Context(), object, client.RawPatch(types.MergePatchType, []byte(`{"metadata": {"annotations": {"`+unprotected+`": "true"}}}`))))
}

func TestTheRecordAndTheInventoriesAreProtected(t *testing.T) {
	s := newShop(t, "protected", "member2")
	s.ship()
	inventory, err := s.Inventory(s.name, "member2")
	s.Must(err)

	// Every right in the Application's namespace is not enough to change what the controller will apply.
	s.Do("kubectl", "create", "rolebinding", s.name, "--clusterrole=cluster-admin", "--user="+s.name)
	s.awaitRight(fleet.Hub, s.name, authorizationv1.ResourceAttributes{
		Namespace: user.Namespace, Verb: "patch", Group: "flotilla.oam.dev", Resource: "clusterinventories",
	})
	out, err := s.User.Run(t.Context(), "kubectl", "--as="+s.name, "patch", "clusterinventory", inventory.Name, "--type=merge", `--patch={"spec": {"components": []}}`)
	s.expectExited(out, err, 1, "ValidatingAdmissionPolicy", "denied")

	for _, object := range []client.Object{s.record(), inventory} {
		err := s.User.Hub.Delete(t.Context(), object)
		if err == nil {
			t.Fatalf("%s was deleted", object.GetName())
		}
		s.Must(suite.Contains(err.Error(), "denied", unprotected))
		s.Eventually(func() error {
			s.unprotect(object) // The controller may write it meanwhile.
			return s.User.Hub.Delete(t.Context(), object, client.DryRunAll)
		})
	}
}

// TestALostRecordIsRebuiltAndWaitsForAPerson is not parallel, because it stops the controller.
func TestALostRecordIsRebuiltAndWaitsForAPerson(t *testing.T) {
	const login = "Secret/login"
	s := fixture{suite.New(t, limit), "forgotten"}.openShop("member2")
	s.bothSteps(rollsBack)
	s.components.put(component("login", secret("login", "user: shop")))
	s.ship()
	s.ship()
	s.runAction(v1alpha1.ActionPause)
	before := s.snapshot(firstTwo, append([]string{login}, shopObjects...)...)

	s.components.drop("web", "data")
	s.migrate(fails)
	func() {
		defer s.scaleController(2)
		s.scaleController(0)
		s.unprotect(s.record())
		s.Must(s.User.Hub.Delete(t.Context(), s.record()))
		s.apply()
	}()
	s.awaitRollout("prod")
	s.RolloutStatus("forgotten-staging", v1alpha1.ReasonRecordLost, "flotilla resume forgotten")
	s.expectRevision(s.entry("staging", "member1", v1alpha1.ClusterInProgress, v1alpha1.ReasonPaused), 2)
	s.outcome(1, v1alpha1.OutcomeCompleted)
	s.outcome(2, v1alpha1.OutcomeCompleted)
	s.expectRepairedTo(2, "member1")
	s.Must(s.missing(firstTwo, "Job/migration-3"))
	before.expectKept()

	s.runAction(v1alpha1.ActionResume)
	s.RolloutStatus("forgotten-staging", v1alpha1.ReasonRolledBack, s.revision(2), jobFailure)
	s.expectVersion(2, firstTwo...)
	before.expectKept()

	// The key that encrypts the Secret's values was lost with the record.
	for _, cluster := range firstTwo {
		s.change(cluster, login, `{"stringData": {"user": "spoilt"}}`)
	}
	for _, cluster := range firstTwo {
		s.awaitField(cluster, login, "data.user", encoded("shop"))
	}
}
