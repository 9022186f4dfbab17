package hub

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
	"github.com/flotilla-oam/flotilla/e2e/user"
)

// ownApplication selects only the test's own Application, which shipLabelled labels.
const (
	ownApplication = "applicationSelector: {matchLabels: {notify: NAME}}"
	rolloutEvents  = "events: [Started, AwaitingApproval, Succeeded, Failed, RolledBack], " + ownApplication
)

// shipLabelled ships a first version with one ConfigMap, and labels the Application.
func (s *shop) shipLabelled() {
	s.Helper()
	s.components = parts{component("settings", configMap("settings", versionedSettings))}
	s.oneStep(rollsBack)
	s.ship()
	s.Do("kubectl", "label", "--namespace="+user.Namespace, "applications.core.oam.dev", s.name, "notify="+s.name)
}

// TestNoNotificationIsLost is not parallel, because it kills the controller.
func TestNoNotificationIsLost(t *testing.T) {
	s := fixture{suite.New(t, limit), "notified"}.openShop("member2")
	s.shipLabelled()
	r := s.newReceiver("flaky", hangs, rolloutEvents)

	// The controller is killed in the middle of an attempt, and of a rollout.
	s.migrate(fails.on("member2"))
	s.submit()
	interrupted := r.awaitAttempt(0)[0]
	r.status.Store(http.StatusServiceUnavailable)
	s.KillController()
	s.rolledBack()
	s.components.drop("migration")
	s.ship()
	r.awaitTarget(v1alpha1.ReasonDeliveryFailed)

	// It is killed again with messages pending.
	s.KillController()
	r.status.Store(http.StatusOK)
	r.setAddress(r.address + "/mended") // This ends the backoff.
	messages := r.await("Started v2", "Failed v2", "RolledBack v2", "Started v3", "Succeeded v3")
	if messages[0].ID != interrupted.ID {
		t.Errorf("the ID has changed from %s to %s", interrupted.ID, messages[0].ID)
	}
	s.Must(suite.Contains(messages[1].Cause, "member2", "migration-2"))
	r.awaitTarget(v1alpha1.ReasonDelivered)
}

// TestDriftIsReportedAlthoughTheControllerDiesAfterTheRepair is not parallel, because it kills the controller.
func TestDriftIsReportedAlthoughTheControllerDiesAfterTheRepair(t *testing.T) {
	s := fixture{suite.New(t, limit), "repaired"}.openShop("member2")
	s.shipLabelled()
	r := s.newReceiver("hook", http.StatusOK, "events: [DriftRepaired], "+ownApplication)
	s.awaitNextCheck("member2", theSettings)
	s.KillController() // It would have written the status a second after the repair.
	s.Must(suite.Contains(r.await("DriftRepaired")[0].Cause, "member2", "ConfigMap", "changed by "+colleague))
}

// TestTheLastEventsOfADeletedApplicationAreSent is not parallel, because it kills the controller.
func TestTheLastEventsOfADeletedApplicationAreSent(t *testing.T) {
	const events = "events: [Started, Succeeded, DriftRepaired], "
	const invalid = `{"spec": {"applicationSelector": {"matchLabels": {"not a key": "x"}}}}`
	for name, remove := range map[string]func(*shop){
		"buried": func(s *shop) {
			s.remove()
			s.KillController()
		},
		"torn-out": func(s *shop) {
			s.WithoutController(func() {
				app := &v1beta1.Application{ObjectMeta: metav1.ObjectMeta{Namespace: user.Namespace, Name: s.name}}
				s.Must(s.User.Hub.Delete(s.Context(), app))
				s.Must(s.User.Hub.Patch(s.Context(), app, client.RawPatch(types.MergePatchType, []byte(`{"metadata": {"finalizers": null}}`))))
			})
			s.awaitRolloutsOf()
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := fixture{suite.New(t, limit), name}.openShop("member2")
			s.shipLabelled()
			s.newReceiver("dead", hangs, events+ownApplication)
			// An invalid selector keeps this target from taking the events until the Application is gone.
			r := s.newReceiver("late", http.StatusOK, events+ownApplication)
			s.Do("kubectl", "patch", "notificationtarget", r.name, "--type=merge", "--patch="+invalid)
			r.awaitTarget(v1alpha1.ReasonInvalidSelector)
			s.ship()
			s.awaitNextCheck("member2", theSettings)
			remove(s)

			s.Do("kubectl", "patch", "notificationtarget", r.name, "--type=merge", "--patch="+strings.Replace(invalid, `"x"`, "null", 1))
			r.await("Started v2", "Succeeded v2", "DriftRepaired")
			s.Eventually(func() error {
				if left := s.Do("kubectl", "get", "secrets", "--namespace=flotilla-system", "--output=name"); strings.Contains(left, "."+s.name) {
					return fmt.Errorf("a Secret of the Application is left:\n%s", left)
				}
				return nil
			})
		})
	}
}

func TestATargetIsToldWhatWaitsWhileAnotherHangs(t *testing.T) {
	s := newShop(t, "announced", "member2")
	s.Do("kubectl", "apply", "--dry-run=server", "--filename=examples/notifications.yaml")
	s.shipLabelled()
	hung := s.newReceiver("hung", hangs, rolloutEvents)
	s.oneStep(needsApproval)
	s.submit()
	s.RolloutStatus(s.rollout, v1alpha1.ReasonAwaitingApproval)
	hung.awaitAttempt(0)

	r := s.newReceiver("late", http.StatusOK, "events: [Started, AwaitingApproval, Succeeded, DriftRepaired], "+ownApplication)
	suggested := r.await("AwaitingApproval v2")[0].Command
	stale := strings.Fields(strings.Replace(suggested, s.revision(2), s.revision(1), 1))
	if out, err := s.User.Run(s.Context(), stale[0], stale[1:]...); err == nil || !strings.Contains(out, "the latest is "+s.revision(2)) {
		t.Fatalf("want %q to be refused, got %q", stale, out)
	}
	command := strings.Fields(suggested)
	s.Do(command[0], command[1:]...)
	s.shipped()
	s.awaitNextCheck("member2", theSettings)
	s.Must(suite.Contains(r.await("AwaitingApproval v2", "Succeeded v2", "DriftRepaired")[2].Cause, "member2", "ConfigMap"))
	s.Do("flotilla", "notify", "test", r.name)
	r.await("AwaitingApproval v2", "Succeeded v2", "DriftRepaired", "Test")

	outbox := "outbox." + string(hung.awaitTarget(v1alpha1.ReasonDeliveryFailed).UID)
	s.Must(suite.Contains(s.Do("kubectl", "get", "notificationtarget", hung.name), "False", v1alpha1.ReasonDeliveryFailed))
	s.Do("kubectl", "get", "secret", "--namespace=flotilla-system", outbox)
	s.Do("kubectl", "delete", "notificationtarget", hung.name)
	s.Eventually(func() error { return s.Absent(s.User.Hub, "flotilla-system", outbox, &corev1.Secret{}) })
}

func TestATargetIsToldOfExpiringCredentialsAndAnOutage(t *testing.T) {
	f := parallel(t, "alarming")
	f.deleteAtEnd(&v1alpha1.ClusterRegistration{ObjectMeta: metav1.ObjectMeta{Name: f.name}})
	f.register(f.as(f.certificateUntil(time.Now().Add(240*time.Hour))), "")
	f.registrationIs("Ready", "True")
	f.Do("kubectl", "label", "--namespace=vela-system", "secret", f.name, "notify="+f.name)
	const ownCluster = ", clusterSelector: {matchLabels: {notify: NAME}}"
	expiries := f.newReceiver("expiries", http.StatusOK, "events: [CredentialsExpiring]"+ownCluster)
	f.Must(suite.Contains(expiries.await("CredentialsExpiring")[0].Cause, f.name, "renew the kubeconfig"))

	outages := f.newReceiver("outages", http.StatusOK, "events: [ClusterUnreachable]"+ownCluster)
	f.expireCredentials()
	f.Must(suite.Contains(outages.await("ClusterUnreachable")[0].Summary, "cannot reach cluster "+f.name))
}
